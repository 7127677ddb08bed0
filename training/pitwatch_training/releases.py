"""Add versions to a model repository, roll them out and roll them back. None of it needs torch."""

import re
import shutil
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import filelock

from pitwatch.errors import BadInput
from pitwatch.files import write_whole
from pitwatch.models.detector import embedded_detector
from pitwatch.models.repository import (
    DETECTOR_FILE,
    ENHANCER,
    MODEL_FILE,
    RESERVED,
    TRUNK,
    DetectorFile,
    Repository,
    open_repository,
    shipped_folder,
)
from pitwatch.models.triton_configs import write_configs
from pitwatch.models.versions import Ledger, Trial, Version, read_ledger, write_ledger
from pitwatch_training.sets.writing import new_folder

# What two equally good models differ by, on a few hundred boxes.
AP50_SLACK = 0.01
RECALL_SLACK = 0.02
ENOUGH_BOXES = 30  # with fewer, the site's own pictures cannot show that nothing was forgotten
LOCK_WAIT_S = 60

Files = Mapping[str, bytes]  # of one model, by name


def detector_files(
    model: bytes, thresholds: Mapping[str, float], standalone: bool = False
) -> dict[str, bytes]:
    described = DetectorFile(thresholds=dict(thresholds), standalone=standalone)
    text = described.model_dump_json(indent=2, exclude_defaults=True)
    return {MODEL_FILE: model, DETECTOR_FILE: f"{text}\n".encode()}


def model_name(wanted: str, present: Repository, replaces: Collection[str] = ()) -> str:
    """Fit for a folder and for Triton, and no other model's. Labels may be Chinese; this not."""
    stem = re.sub(r"[^a-z0-9]+", "_", wanted.lower()).strip("_")[:40] or "site"
    taken = RESERVED | {model.name for model in present.detectors}
    names = (f"{stem}_{number}" if number > 1 else stem for number in count(1))
    return next(name for name in names if name in replaces or name not in taken)


def holds_models(folder: Path) -> bool:
    return (folder / TRUNK).is_dir()


def init(folder: Path) -> None:
    """A site's own repository starts as a copy of the shipped one."""
    with new_folder(folder) as draft:
        shutil.copytree(shipped_folder(), draft, copy_function=shutil.copyfile, dirs_exist_ok=True)
        write_ledger(draft, read_ledger(draft))


def open_or_init(folder: Path) -> Repository:
    if not holds_models(folder):
        init(folder)
    return open_repository(folder)


def write_first_version(folder: Path, models: Mapping[str, Files]) -> Repository:
    try:
        _write_models(folder, 1, models)
        write_configs(folder)
    except OSError as error:
        raise BadInput(f"{folder}: cannot be written: {error.strerror}") from None
    return open_repository(folder)


def add_version(
    folder: Path,
    models: Mapping[str, Files],
    note: str,
    base: int | None = None,
    remembered: Mapping[str, float] = {},
    trained_on: Collection[Path] = (),
) -> Repository:
    """A candidate: these models, and the rest of the base. It does not serve yet."""
    with _editing(folder) as ledger:
        on_disk = (int(path.name) for path in folder.glob("*/*/") if path.name.isdecimal())
        number = max(*ledger.versions, *on_disk, 0) + 1
        before = open_repository(folder, base or ledger.serving)
        given = {
            label
            for files in models.values()
            if DETECTOR_FILE in files
            for label in DetectorFile.model_validate_json(files[DETECTOR_FILE]).thresholds
        }
        # A head reads only the trunk that it was trained on.
        kept = {TRUNK: before.trunk_version} | {
            model.name: model.version
            for model in before.detectors
            if (TRUNK not in models if not model.standalone else not given >= {*model.thresholds})
        }
        if before.enhancer and TRUNK not in models:
            kept[ENHANCER] = before.trunk_version
        ledger.versions[number] = Version(
            models=kept | dict.fromkeys(models, number),
            note=note,
            base=before.version,
            remembered=dict(remembered),
            trained_on=sorted(
                {*ledger.versions[before.version].trained_on, *(p.resolve() for p in trained_on)}
            ),
        )
        _write_models(folder, number, models)
    return open_repository(folder, number)


def record_trial(candidate: Repository, trial: Trial) -> None:
    with _editing(candidate.folder) as ledger:
        version = ledger.versions[candidate.version]
        old = version.trial
        if old and (old.present, old.candidate) == (trial.present, trial.candidate):
            trial = trial.model_copy(update={"labels": old.labels | trial.labels})
        version.trial = trial


def changed_labels(present: Repository, candidate: Repository) -> list[str]:
    """Those that other files give. The rest are bit for bit the same."""
    before = present.model_by_label
    return [
        label
        for label, model in candidate.model_by_label.items()
        if model != before.get(label) or (present.trunk != candidate.trunk and not model.standalone)
    ]


def objections(present: Repository, candidate: Repository) -> list[str]:
    """Why the candidate should not replace the present version."""
    version = read_ledger(candidate.folder).versions[candidate.version]
    trial = version.trial
    valid = trial and (trial.present, trial.candidate) == (present.digest, candidate.digest)
    scored = trial.labels if trial and valid else {}
    remembered = version.remembered if version.base == present.version else {}
    found = [
        f"{label}: is gone" for label in present.thresholds if label not in candidate.thresholds
    ]
    for label in changed_labels(present, candidate):
        if label not in present.thresholds:
            continue
        change = scored.get(label)
        boxes = change.boxes if change else 0
        if not boxes and label not in remembered:
            found.append(
                f"{label}: has changed, and `pitwatch eval` has not scored it beside "
                f"version {present.version} on pictures that show it"
            )
        if boxes < ENOUGH_BOXES and (share := remembered.get(label, 1)) < 1 - RECALL_SLACK:
            found.append(f"{label}: finds only {share:.0%} of the objects that it used to")
        if change and change.present:
            old, new = change.present, change.candidate
            if old.ap50 - new.ap50 > AP50_SLACK:
                found.append(f"{label}: AP50 falls from {old.ap50:.3f} to {new.ap50:.3f}")
            if round(old.recall - new.recall, 6) > RECALL_SLACK:
                found.append(f"{label}: recall falls from {old.recall:.3f} to {new.recall:.3f}")
            if new.false_boxes > old.false_boxes and new.recall <= old.recall:
                counts = f"from {old.false_boxes} to {new.false_boxes}"
                found.append(f"{label}: false boxes rise {counts}, and it finds no more")
    return found


def roll_out(folder: Path, number: int | None = None, force: bool = False) -> Repository:
    """By default the newest. Nothing forces out a version that does not run."""
    with _editing(folder) as ledger:
        candidate = _proved(folder, max(ledger.versions) if number is None else number)
        if candidate.version == ledger.serving:
            return candidate
        if not force and (against := objections(open_repository(folder), candidate)):
            raise BadInput(
                f"{folder}: version {candidate.version} is refused, and {ledger.serving} still "
                "serves. --force overrides this.\n" + "\n".join(f"  {one}" for one in against)
            )
        ledger.history.append(candidate.version)
    _describe_to_triton(folder)
    return candidate


def roll_back(folder: Path) -> Repository:
    with _editing(folder) as ledger:
        if len(ledger.history) < 2:
            raise BadInput(f"{folder}: no version served before {ledger.serving}")
        earlier = _proved(folder, ledger.history[-2])
        ledger.history.pop()
    _describe_to_triton(folder)
    return earlier


def _proved(folder: Path, number: int) -> Repository:
    detector = embedded_detector(folder, version=number)
    detector.warm_up()
    return detector.repository


def _describe_to_triton(folder: Path) -> None:
    with _editing(folder):
        write_configs(folder)


def _write_models(folder: Path, number: int, models: Mapping[str, Files]) -> None:
    for name, files in models.items():
        for file, data in files.items():
            write_whole(folder / name / str(number) / file, data)


@contextmanager
def _editing(folder: Path) -> Iterator[Ledger]:
    read_ledger(folder)
    try:
        with filelock.FileLock(folder / ".lock", timeout=LOCK_WAIT_S):
            ledger = read_ledger(folder)
            # First, or with no ledger a candidate's files would serve as soon as they were there.
            write_ledger(folder, ledger)
            yield ledger
            write_ledger(folder, ledger)
    except filelock.Timeout:
        raise BadInput(f"{folder}: another command is changing it; try again") from None
    except OSError as error:
        raise BadInput(f"{folder}: cannot be written: {error.strerror}") from None
