"""Every service follows the model repository: inference to run it, the others for its labels."""

from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from pitwatch.bus.kafka.brokers import is_host_and_port
from pitwatch.bus.stage import Silent, Stage
from pitwatch.errors import BadInput
from pitwatch.models.detector import Detector, Runner
from pitwatch.models.embedded import OpenVinoRunner
from pitwatch.models.repository import MAX_BOXES, Repository, open_repository
from pitwatch.models.triton import Triton, TritonRunner
from pitwatch.models.watch import ModelWatcher
from pitwatch.site.model import CurrentSite
from pitwatch.wiring.cluster.settings import needed


class Models:
    def __init__(self, service: str, folder: Path | None, triton: str | None) -> None:
        repository = open_repository(folder)
        self._infers = service == "inference"
        self.triton: Triton | None = None
        if self._infers or (service == "preprocess" and triton):
            if not is_host_and_port(address := needed(triton, "--triton").strip()):
                raise BadInput("--triton: must be like host:8001")
            self.triton = Triton(address)
        self._make_runner: Callable[[Repository], Runner]
        if self.triton and self._infers:
            self._make_runner = self.triton.runner_once_loaded
            self.detector = Detector(repository, TritonRunner(self.triton, repository))
        else:
            # The gateway's Detect call is rare, and works with no Triton.
            self._make_runner = OpenVinoRunner if service == "gateway" else lambda _: _find_nothing
            self.detector = Detector(repository, self._make_runner(repository))

    def problem(self) -> str:
        return self.triton.problem(self.detector.repository) if self.triton else ""

    def watcher(self, site: CurrentSite) -> Stage:
        watcher = ModelWatcher(self.detector, site, self._make_runner)
        # Only the service that runs a version can say whether it was refused.
        return watcher if self._infers else Silent(watcher)


def _find_nothing(
    pictures: NDArray[np.uint8], wanted: Collection[str], curves: Sequence[bytes]
) -> Mapping[str, NDArray[np.float32]]:
    return dict.fromkeys(wanted, np.zeros((len(pictures), MAX_BOXES, 6), np.float32))
