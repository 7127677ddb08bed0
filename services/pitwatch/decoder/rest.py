"""On a still scene, decode only keyframes, and hold the packets between in case it stirs."""

import math
from collections.abc import Iterator

from pitwatch.decoder.connection import Arrival, Format
from pitwatch.decoder.sampler import Decoded, Sampler
from pitwatch.decoder.stillness import PictureWatch, SizeWatch
from pitwatch.pictures import Picture
from pitwatch.v1.control_pb2 import WantedRate

LONGEST_GROUP_S = 2.1  # from keyframe to keyframe: two seconds, and some jitter
SHORTEST_GROUP_S = 0.4  # with keyframes as frequent as samples there is nothing to save


class RestingSampler:
    """When it wakes it decodes all that it held, so the frames of the onset are not lost."""

    def __init__(self, sampler: Sampler, may_rest: bool = True) -> None:
        self.sampler = sampler
        self._awake_until_s = 0.0 if may_rest else math.inf
        self._pictures = PictureWatch()
        self._sizes = SizeWatch()
        self._keyframe: Arrival | None = None
        self._held: list[Arrival] = []  # from the keyframe on; none while awake
        self._stirred = True  # since the keyframe
        self._latest: Picture | None = None
        self._never_rests: Format | None = None

    def heed(self, wanted: WantedRate) -> None:
        """The rules are following something, however still it is."""
        if wanted.stream_id == self.sampler.stream_id:
            self._awake_until_s = max(self._awake_until_s, wanted.full_rate_until_s)
            self.sampler.wanted = wanted

    def decode(self, arrival: Arrival) -> Iterator[Decoded]:
        last, now_s = self._keyframe, arrival.stream_s
        in_group = last is not None and last.format is arrival.format
        group_s = now_s - last.stream_s if last and in_group else math.inf
        if now_s < self._awake_until_s or group_s > LONGEST_GROUP_S:
            self._stirred = True
        if arrival.packet.is_keyframe:
            yield from self._start_group(arrival, group_s)
            return
        rose = not self._stirred and self._sizes.rises(arrival.packet.size)
        if self._held and not (rose or self._stirred):
            self._held.append(arrival)
            return
        yield from self.wake()
        yield from self._decode_watching(arrival)

    def wake(self) -> Iterator[Decoded]:
        held, self._held = self._held, []
        for arrival in held:
            yield from self._decode_watching(arrival)

    def finish(self, unix_s: float) -> Iterator[Decoded]:
        yield from self.wake()
        yield from self.sampler.drain(unix_s)

    def _start_group(self, keyframe: Arrival, group_s: float) -> Iterator[Decoded]:
        self._keyframe = keyframe
        still = False
        if self._stirred:
            if self._latest is not None and group_s > SHORTEST_GROUP_S:
                self._pictures.differs_at_keyframe(self._latest)
        elif group_s > SHORTEST_GROUP_S and keyframe.format is not self._never_rests:
            yield from self.sampler.drain(keyframe.unix_s)
            look = self.sampler.peek(keyframe)
            if look is None:
                # It refreshes the picture a strip at a time, so no one frame stands alone.
                self._never_rests = keyframe.format
            elif still := not self._pictures.differs_at_keyframe(look.photo.pixels):
                self._held = [keyframe]
                yield self.sampler.take(look, keyframe)
        self._sizes.start_group(was_still=still)
        if not still:
            yield from self.wake()
            yield from self._decode_watching(keyframe)
        self._stirred = False

    def _decode_watching(self, arrival: Arrival) -> Iterator[Decoded]:
        for decoded in self.sampler.decode(arrival):
            if decoded.sample:
                self._latest = decoded.sample.picture.pixels
                self._stirred = self._stirred or self._pictures.differs(self._latest)
            yield decoded
