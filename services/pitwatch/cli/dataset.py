"""`pitwatch dataset`: check, convert, split and collect labelled pictures, with no torch."""

from collections import Counter
from collections.abc import Iterable, Sequence
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from pitwatch.cli.options import MapOption
from pitwatch.cli.output import BAD_INPUT, JsonOption, complain, say, say_json
from pitwatch.errors import BadInput

if TYPE_CHECKING:
    from pitwatch_training.sets.model import Item, LabelledSet

MAX_LINES_SHOWN = 20


class Readable(StrEnum):
    YOLO = "yolo"
    VOC = "voc"
    COCO = "coco"
    LABELME = "labelme"


class Writable(StrEnum):
    YOLO = "yolo"
    VOC = "voc"
    COCO = "coco"
    LABELME = "labelme"
    LABEL_STUDIO = "label-studio"


SetArgument = Annotated[Path, typer.Argument(help="A folder of labelled pictures.")]
OutArgument = Annotated[Path, typer.Argument(help="A new folder.")]
FormatOption = Annotated[
    Readable | None, typer.Option("--format", help="Which labels to read, if it holds two kinds.")
]
ToOption = Annotated[Writable, typer.Option(help="The format to write.")]

commands = typer.Typer(name="dataset", no_args_is_help=True, help="Work with labelled pictures.")


def first_of(lines: Sequence[str]) -> Iterable[str]:
    yield from lines[:MAX_LINES_SHOWN]
    if len(lines) > MAX_LINES_SHOWN:
        yield f"and {len(lines) - MAX_LINES_SHOWN} more, which `dataset check --json` lists"


def read_aloud(folder: Path, form: Readable | None) -> "LabelledSet":
    """A broken file costs its own picture, and is named."""
    from pitwatch_training.sets.reading import read_labelled

    found = read_labelled(folder, form)
    for problem in first_of([*found.problems, *found.notes]):
        complain(problem)
    if not found.items:
        raise BadInput(f"{folder}: none of its pictures can be used")
    return found


@commands.command()
def check(
    folder: SetArgument,
    sheet: Annotated[
        Path | None, typer.Option(metavar="OUT.jpg", help="Draw samples of every class.")
    ] = None,
    form: FormatOption = None,
    strict: Annotated[bool, typer.Option("--strict", help="Exit with 2 on any problem.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Show what a set holds: counts, box sizes, broken and unlabelled files, and leaks."""
    from pitwatch_training.sets.checking import describe
    from pitwatch_training.sets.reading import read_labelled
    from pitwatch_training.sheets import sample_tiles, write_sheet

    found = read_labelled(folder, form)
    report = describe(found)
    if as_json:
        say_json(report)
    else:
        _print_report(report)
    if sheet and found.items:
        write_sheet(sample_tiles(found.items, found.classes), sheet)
    if strict and report["problems"]:
        raise typer.Exit(BAD_INPUT)


def _print_report(report: dict[str, Any]) -> None:
    def counts(by_name: dict[str, int]) -> str:
        return ", ".join(f"{name} {count}" for name, count in by_name.items())

    say(f"{report['images']} pictures, format {report['format']}")
    say(
        f"With no objects: {report['background']}. Still model-labelled: {report['model_labelled']}"
    )
    for key in ("splits", "cameras"):
        if report[key]:
            say(f"{key.capitalize()}: {counts(report[key])}")
    say("\n boxes  median px  small  medium  large  too small  class")
    for name, boxes in report["boxes"].items():
        label = report["labels"][name]
        sizes = zip(report["sizes"][name].values(), (11, 7, 8, 7, 11), strict=True)
        figures = "".join(f"{value:>{width}}" for value, width in sizes)
        say(f"{boxes:>6}{figures}  {name}{f', read as {label}' if label != name else ''}")
    for key in ("unlabelled", "notes", "problems"):
        if report[key]:
            say(f"\n{key.capitalize()}: {len(report[key])}")
            for line in first_of(report[key]):
                say(f"  {line}")
    if not report["problems"]:
        say("\nNo problems")


@commands.command()
def convert(
    folder: SetArgument,
    out: OutArgument,
    to: ToOption = Writable.YOLO,
    mapping: MapOption = None,
    form: FormatOption = None,
) -> None:
    """Write a set in another format, with its classes named as our labels."""
    from pitwatch_training.sets.names import read_mapping, relabelled

    found = relabelled(read_aloud(folder, form), read_mapping(mapping or ()))
    write_aloud(found.items, found.classes, out, to)


@commands.command()
def split(
    folder: SetArgument,
    out: OutArgument,
    val: Annotated[float, typer.Option(min=0.01, max=0.9, help="Validation's share.")] = 0.2,
    seed: Annotated[int, typer.Option(min=0)] = 0,
    to: Annotated[Writable | None, typer.Option(help="By default, the set's format.")] = None,
    form: FormatOption = None,
) -> None:
    """Copy a set into train and val. A camera's neighbouring frames stay together."""
    from pitwatch_training.sets import splitting
    from pitwatch_training.sets.model import VAL
    from pitwatch_training.sets.reading import NO_FORMAT

    found = read_aloud(folder, form)
    items = splitting.split(found.items, val, seed)
    if not any(item.split == VAL for item in items):
        raise BadInput(f"{folder}: has too few different scenes to keep any for validation")
    own = Writable.YOLO if found.format == NO_FORMAT else Writable(found.format)
    write_aloud(items, found.classes, out, to or own)


def write_aloud(items: Sequence["Item"], classes: Sequence[str], out: Path, to: Writable) -> None:
    from pitwatch_training.sets.writing import write_set

    write_set(items, classes, out, to)
    splits = Counter(item.split for item in items if item.split)
    shares = "".join(f", {count} in {name}" for name, count in sorted(splits.items()))
    say(f"Wrote {len(items)} pictures to {out}{shares}")
    difficult = sum(mark.difficult for item in items for mark in item.marks)
    if difficult and to not in ("voc", "coco"):
        say(f"{difficult} difficult or crowd boxes are now plain ones: only voc and coco keep that")
