"""The folder that a cluster's Triton polls: an ensemble for each recent version of the models."""

import logging
import shutil
from collections import deque
from collections.abc import Mapping
from pathlib import Path

from pitwatch.errors import BadInput
from pitwatch.models.repository import (
    ENHANCER,
    ENSEMBLE,
    Repository,
    open_repository,
    shipped_folder,
)
from pitwatch.models.triton_configs import (
    CONFIG_FILE,
    Profile,
    enhancer_config,
    enhancer_step,
    ensemble_config,
    steps_of,
)
from pitwatch.models.versions import read_ledger

KEPT_VERSIONS = 3  # an inference service may still be on one from before, or go back to it
MARKER_FILE = ".pitwatch"

log = logging.getLogger(__name__)


def ensemble_name(repository: Repository) -> str:
    return f"{ENSEMBLE}-{repository.digest}"


def enhancer_name(repository: Repository) -> str:
    return f"{ENHANCER}-for-{repository.digest}"


class TritonFolder:
    """Models are named by their content, so a roll-out only adds: none at work is reloaded."""

    def __init__(self, folder: Path, profile: Profile, instances: int = 1) -> None:
        self._folder = folder
        self._profile = profile
        self._instances = instances
        self._recent: deque[set[str]] = deque(maxlen=KEPT_VERSIONS)
        self._serving: int | None = None
        try:
            folder.mkdir(parents=True, exist_ok=True)
            if not (folder / MARKER_FILE).exists() and any(folder.iterdir()):
                raise BadInput(f"{folder}: holds other files; give an empty folder")
            (folder / MARKER_FILE).touch()
        except OSError as error:
            raise BadInput(f"{folder}: cannot be written: {error.strerror}") from None
        self._recent.append(self._models())

    def follow(self, source: Path | None) -> None:
        """Add the version that serves, if it is another than last time."""
        serving = read_ledger(source or shipped_folder()).serving
        if serving != self._serving:
            repository = open_repository(source, serving)
            try:
                self.add(repository)
            except OSError as error:
                raise BadInput(f"{self._folder}: cannot be written: {error.strerror}") from None
            self._serving = serving
            log.info("Version %d is the ensemble %s", serving, ensemble_name(repository))

    def add(self, repository: Repository) -> None:
        steps = steps_of(repository, self._profile, self._instances)
        served = {f"{step.name}-{step.digest}": step for step in steps}
        name = ensemble_name(repository)
        ensembles = {name: ensemble_config(name, served)}
        if enhancer := enhancer_step(repository, self._profile):
            name, own = enhancer_name(repository), f"{enhancer.name}-{enhancer.digest}"
            served[own], ensembles[name] = enhancer, enhancer_config(name, own, enhancer)
        for name, step in served.items():
            self._write(name, step.config(name), step.version, step.files)
        for name, config in ensembles.items():
            self._write(name, config, 1, {})
        self._recent.append({*ensembles, *served})
        for stale in self._models().difference(*self._recent):
            shutil.rmtree(self._folder / stale)

    def _models(self) -> set[str]:
        return {path.parent.name for path in self._folder.glob(f"[!.]*/{CONFIG_FILE}")}

    def _write(self, name: str, config: str, version: int, files: Mapping[str, bytes]) -> None:
        if (self._folder / name).exists():
            # An ensemble's steps change with the profile, and its name does not.
            if (present := self._folder / name / CONFIG_FILE).read_text() != config:
                present.write_text(config)
            return
        # Triton passes over a hidden folder, so it never sees half a model.
        partial = self._folder / f".{name}"
        (partial / str(version)).mkdir(parents=True, exist_ok=True)
        (partial / CONFIG_FILE).write_text(config)
        for file, data in files.items():
            (partial / str(version) / file).write_bytes(data)
        # A file in the way of Python's cache, which Triton would take for an edit, and reload.
        (partial / str(version) / "__pycache__").touch()
        partial.rename(self._folder / name)
