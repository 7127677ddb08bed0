"""The life of one service: start, say how it is, and drain."""

import importlib
import logging
import math
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack

from pitwatch.bus.kafka.bus import KafkaBus
from pitwatch.bus.kafka.group import Group
from pitwatch.bus.meter import metered
from pitwatch.bus.stage import Bus, Stage, StageThread
from pitwatch.wiring.cluster.models import Models
from pitwatch.wiring.cluster.probes import serve_probes
from pitwatch.wiring.cluster.settings import Settings, Surroundings

CHECK_EVERY_S = 0.5
REJOINED_WITHIN_S = 30.0  # of Kafka's return

log = logging.getLogger(__name__)


class Service(ExitStack):
    """What is added last stops first."""

    def __init__(
        self, name: str, settings: Settings, models: Models, surroundings: Surroundings
    ) -> None:
        super().__init__()
        self.settings = settings
        self.models = models
        self.surroundings = surroundings
        self.bus = KafkaBus(settings.brokers, name)
        self.checks: list[Callable[[], str]] = []  # each gives a reason to be unready, or none
        self.chores: list[Callable[[], None]] = []
        self.problems = ["It is starting"]
        self._vital: list[StageThread] = []
        self._kafka_missed_at = -math.inf

    def run(self, name: str, stage: Stage, bus: Bus | None = None, vital: bool = True) -> None:
        """A stage that may wait long for a server is not vital: a restart would not help it."""
        thread = StageThread(name, metered(name, stage), bus or self.bus)
        thread.start()
        self.callback(thread.stop)
        self._vital += [thread] * vital

    def run_share(self, name: str, stage: Stage, group: Group) -> None:
        self.run(name, stage, group)
        self.checks.append(
            lambda: self.bus.problem or ("" if group.holding else "It has not joined its group")
        )

    def stalled(self) -> list[str]:
        return [thread.name for thread in self._vital if not thread.healthy]

    def beyond_recovery(self) -> list[str]:
        """A stage that is waiting for Kafka can look stuck, and a restart would not help it."""
        rejoining = time.monotonic() - self._kafka_missed_at < REJOINED_WITHIN_S
        return [] if rejoining else self.stalled()

    def check(self) -> None:
        if self.bus.problem:
            self._kafka_missed_at = time.monotonic()
        problems = [problem for check in self.checks if (problem := check())]
        problems += [f"The {name} stage is stuck" for name in self.stalled()]
        if problems != self.problems:
            log.info("Not ready: %s" % "; ".join(problems) if problems else "Ready")  # noqa: UP031
        self.problems, self.bus.own_problem = problems, "; ".join(problems)
        for chore in self.chores:
            chore()


def run_service(
    name: str,
    settings: Settings,
    models: Models,
    surroundings: Surroundings,
    stopping: threading.Event,
) -> None:
    with Service(name, settings, models, surroundings) as service:
        probes = serve_probes(
            settings.host, settings.probe_port, service.beyond_recovery, lambda: service.problems
        )
        log.info("Probes and metrics are on port %d", service.enter_context(probes))
        service.callback(service.bus.close)
        service.run("models", models.watcher(surroundings.site), vital=False)
        for stage_name, stage in surroundings.stages.items():
            service.run(stage_name, stage, vital=False)
        # Only its own, so that no service pays for the libraries of the others.
        importlib.import_module(f"{__package__}.{name}").start(service)
        while not stopping.is_set():
            service.check()
            stopping.wait(CHECK_EVERY_S)
        service.problems = ["It is stopping"]
        log.info("Stopping")
    log.info("Stopped")
