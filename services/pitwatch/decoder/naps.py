"""Let a reader sleep through the packets between two samples, which wait in its socket.

Waking for a packet costs more than reading it.
"""

import math

from pitwatch.decoder.sampler import EARLY_S, SAMPLE_EVERY_S, turn_of

SPARE_S = 0.015  # it is awake this long before the next sample is due
SHORTEST_S = 0.08
CREEP_S = 0.001  # added to the least lag at each sample: more than any camera's clock drifts


class Naps:
    """Of one connection. It naps only when it has caught up, so a sample never waits for long."""

    def __init__(self) -> None:
        self._turn = -1
        self._least_lag_s = math.inf  # from stream time to the clock

    def after(self, stream_s: float, now: float) -> float:
        """How long to sleep, having read this packet."""
        before, self._turn = self._turn, turn_of(stream_s)
        if self._turn == before:
            return 0.0
        expected_s, lag_s = self._least_lag_s + CREEP_S, now - stream_s
        self._least_lag_s = min(expected_s, lag_s)
        if lag_s < expected_s - SPARE_S / 2:
            return 0.0  # it did not have to wait for this one, so more may be there
        due_s = (self._turn + 1) * SAMPLE_EVERY_S - EARLY_S
        nap_s = due_s + self._least_lag_s - SPARE_S - now
        return nap_s if nap_s >= SHORTEST_S else 0.0
