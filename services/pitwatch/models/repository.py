"""A Triton model repository on disk: a trunk, heads that read it, and standalone detectors."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, Field, ValidationError

from pitwatch.errors import BadInput
from pitwatch.models.versions import first_cause, read_ledger

TRUNK = "trunk"
ENHANCER = "enhancer"  # it is trained with a trunk, and has that trunk's version
ENSEMBLE = "detectors"
MODEL_FILE = "model.onnx"
DETECTOR_FILE = "detector.json"
PICTURES = "pictures"  # the input of the trunk or a standalone: batch, height, width, BGR bytes
PAD_TO_PX = 64  # the trunk needs 32; a coarser step leaves fewer shapes to compile
DECODE = "decode"
RESERVED = frozenset({TRUNK, ENHANCER, ENSEMBLE, DECODE, PICTURES})  # no detector's name
MAX_BOXES = 100  # a detector's output: batch, MAX_BOXES, (x0, y0, x1, y1, score, label)


class DetectorFile(BaseModel):
    thresholds: dict[str, Annotated[float, Field(gt=0, le=1)]] = Field(
        min_length=1, description="By label, in output order"
    )
    standalone: bool = Field(default=False, description="It reads pictures, one at a time")


@dataclass(frozen=True)
class DetectorModel:
    name: str
    version: int
    path: Path
    thresholds: dict[str, float]
    standalone: bool = False


@dataclass(frozen=True)
class Repository:
    """One version of a repository."""

    folder: Path
    version: int
    trunk: Path
    detectors: tuple[DetectorModel, ...]
    digest: str  # of its files, since two repositories may each have a version 2
    enhancer: Path | None = None

    @property
    def name(self) -> str:
        """As an alarm records it."""
        return f"{self.version}-{self.digest}"

    @property
    def trunk_version(self) -> int:
        return int(self.trunk.parent.name)

    @property
    def heads(self) -> tuple[DetectorModel, ...]:
        return tuple(model for model in self.detectors if not model.standalone)

    @property
    def model_by_label(self) -> dict[str, DetectorModel]:
        """Of two models with one label, the newer gives it."""
        oldest_first = sorted(self.detectors, key=lambda model: model.version)
        return {label: model for model in oldest_first for label in model.thresholds}

    @property
    def detector_by_label(self) -> dict[str, str]:
        return {label: model.name for label, model in self.model_by_label.items()}

    @property
    def thresholds(self) -> dict[str, float]:
        return {label: model.thresholds[label] for label, model in self.model_by_label.items()}


def shipped_folder() -> Path:
    """Inside the package when installed from a wheel, beside services/ in a checkout."""
    package = Path(__file__).parents[1]
    packed = package / "triton_models"
    return packed if packed.is_dir() else package.parents[1] / "triton_models"


def open_repository(folder: Path | None = None, version: int | None = None) -> Repository:
    """By default, the version that serves."""
    folder = folder or shipped_folder()
    ledger = read_ledger(folder)
    version = ledger.serving if version is None else version
    if version not in ledger.versions:
        raise BadInput(f"{folder}: has no version {version}; `pitwatch models list` shows them")
    own = {name: folder / name / str(n) for name, n in ledger.versions[version].models.items()}
    detectors = tuple(_read_detector(own[name]) for name in sorted(own.keys() - {TRUNK, ENHANCER}))
    if TRUNK not in own or all(model.standalone for model in detectors):
        raise BadInput(f"{folder}: holds no trunk and detectors; `pitwatch export` writes them")
    trunk = own[TRUNK] / MODEL_FILE
    enhancer = own[ENHANCER] / MODEL_FILE if ENHANCER in own else None
    digest = hashlib.sha256(read_file(trunk) + (read_file(enhancer) if enhancer else b""))
    for model in detectors:
        digest.update(read_file(model.path))
        digest.update(repr(model.thresholds).encode())
    return Repository(folder, version, trunk, detectors, digest.hexdigest()[:8], enhancer)


def read_file(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise BadInput(f"{path}: {error.strerror}") from None


def _read_detector(folder: Path) -> DetectorModel:
    path = folder / DETECTOR_FILE
    try:
        described = DetectorFile.model_validate_json(read_file(path))
    except ValidationError as error:
        raise BadInput(f"{path}: {first_cause(error)}") from None
    return DetectorModel(
        folder.parent.name,
        int(folder.name),
        folder / MODEL_FILE,
        described.thresholds,
        described.standalone,
    )
