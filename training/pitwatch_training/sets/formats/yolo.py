"""YOLO: a text file for each picture, in the layouts of Ultralytics, Roboflow and Darknet."""

import re
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import yaml
from pydantic import BaseModel

from pitwatch.detections import Box
from pitwatch.errors import BadInput
from pitwatch.yamlfile import parse_yaml
from pitwatch_training.sets.folder import Folder, folded, read_text, split_named
from pitwatch_training.sets.formats.entry import (
    Entry,
    PutPicture,
    Reading,
    around,
    number,
    write_text,
)
from pitwatch_training.sets.model import Item, Mark

ROUNDING_SLACK = 0.05  # label tools let a box overhang the picture a little
LISTS = re.compile(r"(predefined_)?class(es)?\.txt|labels\.txt|.*\.names|_darknet\.labels")


class Row(NamedTuple):
    class_number: int
    box: Box  # in fractions
    score: float


class DataFile(BaseModel):
    names: list[str] | dict[int, str]
    kpt_shape: Any = None


class Names(NamedTuple):
    file: Path
    by_number: dict[int, str]
    keypoints: bool = False


def parse_row(line: str, classes: Collection[int] | None = None, keypoints: bool = False) -> Row:
    """A box, with a model's score or without; or an outline, of which the box is taken."""
    words = re.split(r"[,;]?\s+|;", line.strip().strip(",;"))
    values = [number(word) for word in (words if len(words) > 1 else words[0].split(","))]
    index, *rest = values[:5] if keypoints else values
    if len(rest) in (4, 5):
        x, y, width, height = fractions = rest[:4]
        if min(width, height) < 0:
            raise ValueError("a width or height is below zero")
        box = x - width / 2, y - height / 2, x + width / 2, y + height / 2
    elif len(rest) >= 6 and len(rest) % 2 == 0:
        fractions, box = rest, around(zip(rest[::2], rest[1::2], strict=True))
    else:
        raise ValueError("expected 'class x y width height'")
    if not index.is_integer() or index < 0:
        raise ValueError(f"{index:g} is not a class's number")
    if classes is not None and int(index) not in classes:
        raise ValueError(f"class {index:g} is not one of the {len(classes)} named")
    if not all(-ROUNDING_SLACK <= value <= 1 + ROUNDING_SLACK for value in fractions):
        raise ValueError("coordinates should be fractions of the picture, from 0 to 1")
    return Row(int(index), box, rest[4] if len(rest) == 5 else 1.0)


def rows_in(text: str) -> list[tuple[int, str]]:
    lines = enumerate(text.splitlines(), start=1)
    return [(n, line) for n, line in lines if line.strip(" \t\x1a,;") and line.strip()[:1] != "#"]


def read_names(path: Path) -> Names:
    if path.suffix.lower() in (".yaml", ".yml"):
        described = parse_yaml(read_text(path).encode(), path, DataFile)
        names = described.names
        by_number = names if isinstance(names, dict) else dict(enumerate(names))
        return Names(path, dict(sorted(by_number.items())), described.kpt_shape is not None)
    listed = [line.strip() for line in read_text(path).rstrip().splitlines()]
    if "" in listed:
        cause = "is blank, so the numbers of the classes after it are in doubt"
        raise BadInput(f"{path}:{listed.index('') + 1}: {cause}")
    return Names(path, dict(enumerate(listed)))


def read(folder: Folder) -> Reading:
    files = [path for path in folder.ending(".txt") if _is_labels(folder, path)]
    if not any(folder.has_picture(path.stem) for path in files):
        return Reading()
    lists = _class_lists(folder)
    reading = Reading(classes=[n for names in lists.values() for n in names.by_number.values()])
    if not lists:
        cause = "has no data.yaml or classes.txt, so its classes go by their numbers"
        reading.problems.append(f"{folder.root}: {cause}")
    for file in files:
        # labelImg writes a list into each folder that it saves to, and they may differ.
        near = (lists[parent] for parent in file.parents if parent in lists)
        entry = Entry(file, None, in_fractions=True)
        reading.entries.append(entry)
        try:
            entry.picture = folder.picture_for(file)
            entry.marks = _marks(file, next(near, None) or _only(lists, file))
        except BadInput as error:
            entry.problem = str(error)
    return reading


def _is_labels(folder: Folder, path: Path) -> bool:
    if LISTS.fullmatch(folded(path.name)):
        return False
    in_labels = "labels" in map(folded, path.relative_to(folder.root).parts[:-1])
    return folder.has_picture(path.stem) or (in_labels and not split_named([path.stem]))


def _class_lists(folder: Folder) -> dict[Path, Names]:
    lists: dict[Path, Names] = {}
    for path in folder.files:
        is_yaml = path.suffix.lower() in (".yaml", ".yml")
        if LISTS.fullmatch(folded(path.name)) or (
            is_yaml and re.search(r"\bnames[\"']?\s*:", read_text(path))
        ):
            names = read_names(path)
            other = lists.setdefault(path.parent, names)
            if other.by_number != names.by_number:
                raise BadInput(f"{path}: names the classes otherwise than {other.file}")
            lists[path.parent] = names if names.keypoints else other
    return lists


def _only(lists: dict[Path, Names], file: Path) -> Names | None:
    first = next(iter(lists.values()), None)
    for other in lists.values():
        if first and other.by_number != first.by_number:
            raise BadInput(f"{file}: its classes may be those of {first.file} or {other.file}")
    return first


def _marks(file: Path, names: Names | None) -> list[Mark]:
    marks = []
    for line_number, line in rows_in(read_text(file)):
        try:
            row = parse_row(line, names.by_number, names.keypoints) if names else parse_row(line)
        except ValueError as error:
            raise BadInput(f"{file}:{line_number}: {error}") from None
        name = names.by_number[row.class_number] if names else str(row.class_number)
        marks.append(Mark(name, row.box))
    return marks


def write(items: Sequence[Item], classes: Sequence[str], out: Path, put: PutPicture) -> None:
    numbers = {name: index for index, name in enumerate(classes)}
    for item in items:
        picture = put(item, out / "images" / item.split)
        width, height = item.size
        rows = [
            f"{numbers[name]} {(x0 + x1) / 2 / width:.6f} {(y0 + y1) / 2 / height:.6f} "
            f"{(x1 - x0) / width:.6f} {(y1 - y0) / height:.6f}\n"
            for name, (x0, y0, x1, y1), _ in item.marks
        ]
        if item.labelled:
            write_text(out / "labels" / item.split / f"{picture.stem}.txt", "".join(rows))
    write_text(out / "classes.txt", "".join(f"{name}\n" for name in classes))
    splits = sorted({item.split for item in items})
    described = {split or "train": f"images/{split}" for split in splits}
    text = yaml.safe_dump(described | {"names": dict(enumerate(classes))}, allow_unicode=True)
    write_text(out / "data.yaml", text)
