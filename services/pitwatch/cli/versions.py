"""`pitwatch models`: the versions in a site's model repository."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pitwatch.cli.options import MapOption, OwnModelsOption, require_toolkit
from pitwatch.cli.output import JsonOption, say, say_json

if TYPE_CHECKING:
    from pitwatch.models.repository import Repository

commands = typer.Typer(name="models", no_args_is_help=True, help="Roll models out and back.")


def say_if_it_may_serve(present: "Repository", candidate: "Repository") -> None:
    from pitwatch_training.releases import objections

    if against := objections(present, candidate):
        say("A roll-out would be refused:\n" + "\n".join(f"  {one}" for one in against))
    else:
        say(f"To serve it: pitwatch models rollout {candidate.version} --models {candidate.folder}")


@commands.command()
def init(models: OwnModelsOption = Path("models")) -> None:
    """Start a site's own repository, as a copy of the shipped models."""
    from pitwatch_training import releases

    releases.init(models)
    say(f"Made {models}. Serve it with --models {models}, and it follows each roll-out")


@commands.command("list")
def list_versions(models: OwnModelsOption = Path("models"), as_json: JsonOption = False) -> None:
    """Show the versions, and which one serves."""
    from pitwatch.models.versions import read_ledger

    ledger = read_ledger(models)
    for number, version in ledger.versions.items():
        serving = number == ledger.serving
        if as_json:
            say_json({"version": number, "serving": serving, **version.model_dump(mode="json")})
        else:
            own = ", ".join(name for name, made in version.models.items() if made == number)
            say(f"{number:>3} {'serves' if serving else '':<7} {own}  {version.note}".rstrip())


@commands.command()
def rollout(
    version: Annotated[int | None, typer.Argument(help="By default, the newest.")] = None,
    models: OwnModelsOption = Path("models"),
    force: Annotated[bool, typer.Option("--force", help="Even if it is worse.")] = False,
) -> None:
    """Make a version serve, with no restart. One that is worse on any label is refused."""
    from pitwatch_training.releases import roll_out

    say(f"Version {roll_out(models, version, force).name} serves")


@commands.command()
def rollback(models: OwnModelsOption = Path("models")) -> None:
    """Go back to the version that served before this one."""
    from pitwatch_training.releases import roll_back

    say(f"Version {roll_back(models).name} serves")


@commands.command()
def add(
    file: Annotated[Path, typer.Argument(help="A YOLO-style ONNX detector.")],
    models: OwnModelsOption = Path("models"),
    name: Annotated[str | None, typer.Option(help="By default, the file's.")] = None,
    classes: Annotated[
        Path | None, typer.Option(help="A classes.txt or data.yaml, if the file names none.")
    ] = None,
    label: Annotated[
        list[str] | None, typer.Option(help="Take only this label of it. Repeatable.")
    ] = None,
    mapping: MapOption = None,
    threshold: Annotated[float, typer.Option(min=0.01, max=1)] = 0.4,
    size: Annotated[
        int, typer.Option(min=64, max=2048, help="Its input's side, if the file leaves that open.")
    ] = 640,
) -> None:
    """Add a detector that the site already has, as a candidate."""
    require_toolkit("onnx")
    from pitwatch.models.repository import open_repository
    from pitwatch_training.foreign import add_detector
    from pitwatch_training.releases import changed_labels
    from pitwatch_training.sets.names import read_mapping

    candidate = add_detector(
        file, models, name, classes, label or (), read_mapping(mapping or ()), threshold, size
    )
    present = open_repository(models)
    changed = changed_labels(present, candidate)
    say(f"Added version {candidate.version}, in which it gives: {', '.join(changed)}")
    if replaced := [label for label in changed if label in present.thresholds]:
        say(f"It replaces {', '.join(replaced)}, so `pitwatch eval` must score it first")
    say(f"To serve it: pitwatch models rollout {candidate.version} --models {models}")
