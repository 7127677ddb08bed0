"""Read a set in any format, as people really save them."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PureWindowsPath

from PIL import Image

from pitwatch.cores import usable_cores
from pitwatch.errors import BadInput
from pitwatch.pictures import FORMATS, read_photo
from pitwatch_training.sets.folder import Folder, folded, read_text, split_named
from pitwatch_training.sets.formats import coco, labelme, voc, yolo
from pitwatch_training.sets.formats.entry import Entry, Reading
from pitwatch_training.sets.likeness import COLLECTED_NAME, thumbnail_of
from pitwatch_training.sets.model import Item, LabelledSet, Mark
from pitwatch_training.sets.provenance import fingerprint, read_fingerprints

READERS: dict[str, Callable[[Folder], Reading]] = {
    "voc": voc.read,
    "coco": coco.read,
    "labelme": labelme.read,
    "yolo": yolo.read,
}
NO_FORMAT = "none"
GLANCE_WIDTH = 160


def glance(paths: Sequence[Path]) -> tuple[dict[Path, Item], list[str]]:
    """Each picture that decodes, as yet unlabelled; and what is wrong with the rest."""

    def one(path: Path) -> Item | BadInput:
        try:
            pixels, size = read_photo(path, GLANCE_WIDTH)
        except BadInput as error:
            return error
        return Item(path, size, thumbnail_of(pixels), labelled=False)

    with ThreadPoolExecutor(usable_cores()) as pool:
        results = list(pool.map(one, paths))
    items = {found.path: found for found in results if isinstance(found, Item)}
    return items, [str(found) for found in results if isinstance(found, BadInput)]


def read_labelled(root: Path, wanted_format: str | None = None) -> LabelledSet:
    folder = Folder(root)
    if not folder.pictures:
        raise BadInput(f"{root}: holds no pictures")
    name, reading = _read_labels(folder, wanted_format)
    items, problems = glance(folder.pictures)
    pictures = len(items)
    notes = _leave_out_second_folders(reading, folder)
    problems += reading.problems + _orphans(reading.entries)
    speaker: dict[Path, Path] = {}
    for entry in reading.entries:
        problems += [entry.problem] if entry.problem else []
        if entry.problem and entry.picture is None:
            # Whichever picture it meant must not pass for one with no objects.
            named = folder.named(PureWindowsPath(entry.named).stem or entry.file.stem)
            beside = [path for path in named if folder.place(path) == folder.place(entry.file)]
            for path in beside or named:
                items.pop(path, None)
        if entry.picture is None or (item := items.pop(entry.picture, None)) is None:
            continue
        try:
            marks = _fitted(entry, item, problems, notes)
            if item.labelled and fingerprint(marks) != fingerprint(item.marks):
                cause = f"gives {item.path.name} other boxes than {speaker[item.path]} does"
                raise BadInput(f"{entry.file}: {cause}")
        except BadInput as error:
            problems.append(str(error))
            continue
        if item.labelled and entry.split and item.split not in ("", entry.split):
            problems.append(f"{item.path}: is listed in both {item.split} and {entry.split}")
        if not entry.problem:
            speaker[item.path] = entry.file
            split = item.split or entry.split
            items[item.path] = replace(item, marks=marks, labelled=True, split=split)

    listed, by_model = _listed_splits(folder, problems), read_fingerprints(folder)
    placed = tuple(
        replace(
            item,
            split=split_named(folder.place(path)) or listed.get(path) or item.split,
            camera=_camera(folder, path),
            model_labelled=by_model.get(path.stem) == fingerprint(item.marks),
        )
        for path, item in sorted(items.items())
    )
    used = (mark.name for item in placed for mark in item.marks)
    classes = tuple(dict.fromkeys([*(reading.classes or _listed_classes(folder)), *used]))
    problems = list(dict.fromkeys(problems))
    return LabelledSet(root, name, classes, placed, tuple(problems), tuple(notes), pictures)


def _leave_out_second_folders(reading: Reading, folder: Folder) -> list[str]:
    """Beside `labels/`, a set may keep other boxes of the same pictures, such as a model's."""
    pairs = [
        (e, folder.place(e.file), folder.place(e.picture)) for e in reading.entries if e.picture
    ]
    labelled = {place for _, place, pictures in pairs if place == pictures}
    second = {
        entry.file.parent
        for entry, place, pictures in pairs
        if place not in folder.places and pictures in labelled and entry.in_fractions
    }
    reading.entries = [entry for entry in reading.entries if entry.file.parent not in second]
    return [
        f"{one}: is left out, as its pictures have labels of their own" for one in sorted(second)
    ]


def _read_labels(folder: Folder, wanted: str | None) -> tuple[str, Reading]:
    readings = {name: read(folder) for name, read in READERS.items() if wanted in (None, name)}
    problems = [problem for reading in readings.values() for problem in reading.problems]
    found = {name: reading for name, reading in readings.items() if reading.entries}
    # A stray file of another format, which speaks of no picture here, is not a second opinion.
    found = {n: r for n, r in found.items() if any(e.picture for e in r.entries)} or found
    if not found:
        kinds = wanted or "YOLO, VOC, COCO or LabelMe"
        return NO_FORMAT, Reading(problems=[*problems, f"{folder.root}: holds no {kinds} labels"])
    (name, first), *others = found.items()
    for other, reading in others:
        if _tally(reading) != _tally(first):
            raise BadInput(
                f"{folder.root}: holds both {name} and {other} labels, which differ; "
                "choose one with --format"
            )
    return name, replace(first, problems=problems)


def _tally(reading: Reading) -> Counter[tuple[Path | None, str]]:
    return Counter((entry.picture, mark.name) for entry in reading.entries for mark in entry.marks)


def _orphans(entries: Iterable[Entry]) -> list[str]:
    missing = defaultdict(list)
    for entry in entries:
        if entry.picture is None and not entry.problem:
            missing[entry.file].append(entry.named or entry.file.stem)
    return [
        f"{file}: its picture is missing: {names[0]}"
        if len(names) == 1
        else f"{file}: {len(names)} of its pictures are missing, such as {names[0]}"
        for file, names in missing.items()
    ]


def _fitted(entry: Entry, item: Item, problems: list[str], notes: list[str]) -> tuple[Mark, ...]:
    """In the picture's pixels. The size that a file states counts only where it shows a doubt."""
    width, height = item.size
    scale = (width, height) * 2 if entry.in_fractions else (1,) * 4
    boxes = [[v * k for v, k in zip(mark.box, scale, strict=True)] for mark in entry.marks]

    def fit(size: tuple[float, float]) -> bool:
        room = [side * (1 + yolo.ROUNDING_SLACK) for side in size]
        return all(x1 <= room[0] and y1 <= room[1] for _, _, x1, y1 in boxes)

    place, stated = f"{entry.file}: {item.path.name}", entry.stated_size
    if boxes and stated and stated != item.size:
        sizes = f"is {width}x{height}, not {stated[0]:g}x{stated[1]:g} as stated"
        if fit(stated) and stated == (height, width) and _stored_size(item.path) == stated:
            raise BadInput(f"{place} is turned by its EXIF, which the label tool may have ignored")
        if fit(stated) and not fit(item.size):
            raise BadInput(f"{place} {sizes}, and its boxes fit only that: was it resized?")
        notes.append(f"{place} {sizes}. Its boxes were taken as they stand")
    if boxes and min(item.size) > 2 and max(map(max, boxes)) <= 1 and not entry.in_fractions:
        raise BadInput(f"{place}: its boxes are in fractions, and should be in pixels")
    marks: dict[Mark, None] = {}
    for mark, box in zip(entry.marks, boxes, strict=True):
        x0, y0, x1, y1 = (min(max(v, 0.0), k) for v, k in zip(box, item.size * 2, strict=True))
        if x1 > x0 and y1 > y0:
            marks[mark._replace(box=(x0, y0, x1, y1))] = None
        elif box[2] > box[0] and box[3] > box[1]:
            raise BadInput(f"{place}: a box of '{mark.name}' lies outside the picture")
        else:
            problems.append(f"{place}: a box of '{mark.name}' has no area, and was left out")
    return tuple(marks)


def _stored_size(path: Path) -> tuple[int, int]:
    with Image.open(path, formats=FORMATS) as image:
        return image.size


def _listed_splits(folder: Folder, problems: list[str]) -> dict[Path, str]:
    """From VOC's ImageSets/Main/train.txt, or the lists of paths that Darknet and CVAT keep."""
    splits: dict[Path, str] = {}
    for file in folder.ending(".txt"):
        split = "" if folder.has_picture(file.stem) else split_named([file.stem])
        if not split or folded(file.parent.name) in ("segmentation", "layout", "action"):
            continue
        for line in read_text(file).splitlines():
            # A bare stem may have a full stop of its own.
            named = f"{line.strip()}.jpg" if folder.has_picture(line.strip()) else line
            with suppress(BadInput):
                picture = folder.picture_for(file, named, own_name=False)
                if picture and splits.setdefault(picture, split) != split:
                    problems.append(f"{picture}: is listed in both {splits[picture]} and {split}")
    return splits


def _listed_classes(folder: Folder) -> list[str]:
    listing = folder.root / "classes.txt"
    lines = read_text(listing).splitlines() if listing.is_file() else []
    return [line.strip() for line in lines if line.strip()]


def _camera(folder: Folder, path: Path) -> str:
    camera, marked, _ = path.stem.partition("__")
    if camera and marked:
        return named["camera"] if (named := COLLECTED_NAME.match(path.stem)) else camera
    return "/".join(n for n in folder.place(path) if not split_named([n]) and n != "default")
