"""Gather frames worth labelling: from alarms with a verdict, and from recordings."""

import errno
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from pitwatch.decoder.clips import BEFORE_S
from pitwatch.decoder.recording import Recording
from pitwatch.detections import Detections, Label
from pitwatch.errors import BadInput
from pitwatch.models.detector import Detector
from pitwatch.pictures import Photo, Picture, Size, decode_jpeg, encode_jpeg
from pitwatch.site.model import Camera
from pitwatch.site.source import file_source
from pitwatch.store.connections import StoreError, cause_of
from pitwatch.store.database import Store
from pitwatch.store.evidence import EvidenceStore, describe
from pitwatch.store.filters import AlarmFilter
from pitwatch.v1.alarms_pb2 import VERDICT_FALSE, VERDICT_TRUE, Alarm, Evidence
from pitwatch.yamlfile import nearest_hint
from pitwatch_training.sets.likeness import TIME_FORMAT, Twins, thumbnail_of
from pitwatch_training.sets.model import Item, Mark
from pitwatch_training.sets.names import plain

FALSE, TRUE, UNCERTAIN, RECORDED = "false", "true", "uncertain", "recorded"
SURE_FACTOR = 1.3  # of a label's threshold
MAX_ALARMS = 20_000
# An alarm about one of these is mostly false for its place or size, and the object real.
REAL_EVEN_IF_FALSE = {Label.PERSON, Label.HELMET, Label.COAL_LUMP}
# The subject of these rules is the person, and what was mistaken is on them.
MISTAKEN_BY_RULE: dict[str, set[str]] = {"no_helmet": {Label.HEAD}, "smoking": {Label.CIGARETTE}}


@dataclass(frozen=True)
class Shot:
    pixels: Picture
    camera: str
    unix_s: float
    reason: str
    absent: Collection[str] = ()
    present: Sequence[Mark] = ()  # what a true alarm saw, which today's model may miss


class Basket:
    """Keeps each new picture as a file, so that memory holds only thumbnails."""

    def __init__(self, detector: Detector, scratch: Path, limit: int) -> None:
        self.items: list[Item] = []
        self.reasons: Counter[str] = Counter()
        self.duplicates = 0
        self._detector = detector
        self._scratch = scratch
        self._limit = limit
        self._twins = Twins()

    @property
    def full(self) -> bool:
        return len(self.items) >= self._limit

    def known_labels(self, given: Iterable[str]) -> set[str]:
        labels, known = set(map(plain, given)), self._detector.detector_by_label
        for label in labels - known.keys():
            raise BadInput(f"--absent: no label '{label}'; {nearest_hint(label, known)}")
        return labels

    def offer(self, shot: Shot) -> None:
        thumbnail = thumbnail_of(shot.pixels)
        if self._twins.find(thumbnail) is not None:
            self.duplicates += 1
            return
        size = Size(*shot.pixels.shape[1::-1])
        [found] = self._detector.detect([Photo(shot.pixels, size)])
        if shot.reason == UNCERTAIN and not self._in_doubt(found):
            return
        # Where the doubt is the point, the doubtful boxes are shown for a person to judge.
        shown = found if shot.reason == UNCERTAIN else found.where(~found.weak)
        marks = [Mark(one.label, one.box) for one in shown if one.label not in shot.absent]
        marks += [seen for seen in shot.present if not any(_same(seen, mark) for mark in marks)]
        whole = (mark._replace(box=tuple(np.round(mark.box).tolist())) for mark in marks)
        sized = tuple(m for m in whole if m.box[2] > m.box[0] and m.box[3] > m.box[1])

        camera = re.sub(r"[^\w-]+|__+", "-", shot.camera).strip("_-")[:50] or "camera"
        when = datetime.fromtimestamp(shot.unix_s, UTC)
        name = f"{camera}__{when:{TIME_FORMAT}}{when.microsecond // 100_000}__{shot.reason}.jpg"
        path = self._scratch / str(len(self.items)) / name
        path.parent.mkdir()
        path.write_bytes(encode_jpeg(shot.pixels))
        self._twins.add(len(self.items), thumbnail)
        self.items.append(Item(path, size, thumbnail, sized, camera=camera, model_labelled=True))
        self.reasons[shot.reason] += 1

    def _in_doubt(self, found: Detections) -> bool:
        thresholds = self._detector.repository.thresholds
        return any(one.score < SURE_FACTOR * thresholds[one.label] for one in found)


def _same(one: Mark, other: Mark) -> bool:
    x, y = (other.box[0] + other.box[2]) / 2, (other.box[1] + other.box[3]) / 2
    return (
        one.name == other.name and one.box[0] <= x <= one.box[2] and one.box[1] <= y <= one.box[3]
    )


def from_recording(
    path: Path, every_s: float, absent: Collection[str], uncertain_only: bool
) -> Iterator[Shot]:
    try:
        camera = Camera(id="recording", source=file_source(path))
    except ValueError as error:
        raise BadInput(f"{path}: {error}") from None
    due_s = 0.0
    for decoded in Recording(camera):
        if decoded.sample and decoded.stream_s >= due_s:
            due_s = decoded.stream_s + every_s - 0.05
            reason = UNCERTAIN if uncertain_only else RECORDED
            yield Shot(decoded.sample.picture.pixels, path.stem, decoded.stream_s, reason, absent)


def from_alarms(
    store: Store,
    evidence: EvidenceStore,
    every_s: float,
    uncertain_too: bool,
    tell: Callable[[str], None],
) -> Iterator[Shot]:
    """Each alarm's own picture comes before any clip, so that a limit leaves out no alarm."""
    try:
        marked = AlarmFilter(shadow=None, verdicts=(VERDICT_FALSE, VERDICT_TRUE))
        stored = store.alarms.page(marked, MAX_ALARMS)
        if uncertain_too:
            newest = store.alarms.page(AlarmFilter(shadow=None), MAX_ALARMS)
            stored += [alarm for alarm in newest if not alarm.verdict]
    except StoreError as error:
        raise BadInput(f"The store cannot be read: {cause_of(error)}") from None
    alarms = [alarm for alarm in stored if alarm.subjects]
    for alarm in alarms:
        try:
            yield _shot(alarm, decode_jpeg(_verified(evidence, alarm.picture)))
        except OSError as error:
            tell(f"Alarm {alarm.id}: its unmarked picture is left out: {error.strerror}")
    for alarm in alarms:
        # Not a true alarm's: before its cause began, nobody knows what the clip shows.
        if alarm.verdict != VERDICT_TRUE and alarm.clip.key:
            try:
                for frame in _frames_of(_verified(evidence, alarm.clip), every_s):
                    shot = _shot(alarm, frame.pixels)
                    yield replace(shot, unix_s=shot.unix_s + frame.unix_s - BEFORE_S)
            except (OSError, BadInput):
                tell(f"Alarm {alarm.id}: its clip is left out, as it is gone or damaged")


def _verified(store: EvidenceStore, wanted: Evidence) -> bytes:
    data = store.get(wanted.key)
    if describe(wanted.key, data) != wanted:
        raise OSError(errno.EIO, "It has changed since it was stored")
    return data


def _frames_of(clip: bytes, every_s: float) -> Iterator[Shot]:
    with TemporaryDirectory() as folder:
        path = Path(folder, "clip.mp4")
        path.write_bytes(clip)
        yield from from_recording(path, every_s, (), False)


def _shot(alarm: Alarm, pixels: Picture) -> Shot:
    shot = Shot(pixels, alarm.camera_id, alarm.raised_at.ToMicroseconds() / 1e6, UNCERTAIN)
    if alarm.verdict == VERDICT_FALSE:
        seen_labels = {subject.label for subject in alarm.subjects} - REAL_EVEN_IF_FALSE
        absent = MISTAKEN_BY_RULE.get(alarm.rule, seen_labels)
        return replace(shot, reason=FALSE, absent=absent)
    if alarm.verdict == VERDICT_TRUE:
        height, width = pixels.shape[:2]
        x, y = width / (alarm.source_width or width), height / (alarm.source_height or height)
        boxes = ((one.label, one.box) for one in alarm.subjects)
        seen = [Mark(label, (b.x0 * x, b.y0 * y, b.x1 * x, b.y1 * y)) for label, b in boxes]
        return replace(shot, reason=TRUE, present=seen)
    return shot
