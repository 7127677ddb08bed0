"""`pitwatch eval`"""

import dataclasses
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pitwatch.cli.dataset import FormatOption, Readable, read_aloud
from pitwatch.cli.options import MapOption, ModelsOption, require_toolkit
from pitwatch.cli.output import JsonOption, complain, say, say_json
from pitwatch.cli.toolkit import RECIPE_HELP, SHIPPED, DataOption, data_folder, names_a_recipe
from pitwatch.cli.versions import say_if_it_may_serve
from pitwatch.errors import BadInput

if TYPE_CHECKING:
    from pitwatch.models.repository import Repository
    from pitwatch_training.comparison import Comparison
    from pitwatch_training.scoring import Score, ScoredSet

commands = typer.Typer()


@commands.command("eval")
def evaluate(
    sources: Annotated[
        list[str] | None,
        typer.Argument(metavar="SET... | RECIPE", help=f"Labelled sets. Or: {RECIPE_HELP}"),
    ] = None,
    models: ModelsOption = None,
    candidate: Annotated[
        int | None, typer.Option(metavar="VERSION", help="By default, the newest.")
    ] = None,
    report: Annotated[
        Path | None, typer.Option(metavar="OUT.html", help="With a candidate, report.html.")
    ] = None,
    clip: Annotated[
        list[str] | None, typer.Option(help="A recording to compare alarms on. Repeatable.")
    ] = None,
    rule: Annotated[list[str] | None, typer.Option(help="For clips, as in analyze.")] = None,
    site: Annotated[Path | None, typer.Option(help="For clips, as in analyze.")] = None,
    camera: Annotated[str | None, typer.Option(help="For clips, as in analyze.")] = None,
    mapping: MapOption = None,
    form: FormatOption = None,
    data: DataOption = None,
    as_json: JsonOption = False,
) -> None:
    """Score a candidate beside the version that serves, through the serving path."""
    require_toolkit("faster_coco_eval")
    from pitwatch.cli.recorded_camera import choose_camera
    from pitwatch.models.repository import open_repository
    from pitwatch.models.versions import read_ledger
    from pitwatch_training.comparison import compare, compare_on_clip
    from pitwatch_training.recipe import load_recipe
    from pitwatch_training.releases import record_trial
    from pitwatch_training.report import write_report
    from pitwatch_training.scoring import Validation

    present = open_repository(models)
    newest = max(read_ledger(present.folder).versions)
    coming = open_repository(models, newest if candidate is None else candidate)
    cameras = [choose_camera(video, site, camera, rule or []) for video in clip or ()]
    sources = sources or ([] if clip else [SHIPPED])
    if sources and names_a_recipe(sources):
        sets = Validation(load_recipe(sources[0]), data_folder(data)).sets
    else:
        sets = [_site_set(Path(source), form, mapping or (), coming) for source in sources]
    comparison = compare(sets, present, coming)
    clips = [compare_on_clip(*chosen, present, coming) for chosen in cameras]
    if coming != present:
        record_trial(coming, comparison.trial)
        report = report or Path("report.html")
    if report:
        write_report(report, comparison, clips)
        complain(f"The report is in {report}")

    if as_json:
        for version, results in {
            present.name: comparison.before,
            coming.name: comparison.after,
        }.items():
            for score in results.scores():
                say_json(dataclasses.asdict(score) | {"version": version})
    elif coming == present:
        _print_scores(comparison.after.scores())
    else:
        print_comparison(comparison)
    for name, *groups in clips:
        kept, gained, lost = ([alarm.rule for alarm in alarms] for alarms in groups)
        if as_json:
            say_json({"clip": name, "kept": kept, "gained": gained, "lost": lost})
        else:
            kept_text, gained_text, lost_text = (
                ", ".join(r) or "none" for r in (kept, gained, lost)
            )
            say(f"{name}: alarms gained: {gained_text}; lost: {lost_text}; kept: {kept_text}")


def _site_set(
    folder: Path, form: Readable | None, mapping: Sequence[str], candidate: "Repository"
) -> "ScoredSet":
    """Its validation pictures; or, if it has no splits and was not trained on, all of them."""
    from pitwatch.models.versions import read_ledger
    from pitwatch_training import site_sets
    from pitwatch_training.sets.model import TEST, VAL
    from pitwatch_training.sets.names import read_mapping, relabelled

    found = relabelled(read_aloud(folder, form), read_mapping(mapping))
    labels = [label for label in found.classes if label in candidate.thresholds]
    if not labels:
        classes = ", ".join(found.classes) or "it has none"
        raise BadInput(f"{folder}: none of its classes ({classes}) is a label; see --map")
    if folder.resolve() in read_ledger(candidate.folder).versions[candidate.version].trained_on:
        found = site_sets.with_validation(found)
    splits = {item.split for item in found.items}
    split = VAL if VAL in splits else TEST if TEST in splits else ""
    scored = site_sets.scored_set(found, labels, split)
    if not scored.examples:
        complain(f"{folder}: is not scored: its pictures are for training, or still model-labelled")
    return scored


def _print_scores(scores: Sequence["Score"]) -> None:
    say(f"{'set':<20}{'label':<16}{'boxes':>6}{'AP50':>7}{'AP':>7}{'precision':>11}{'recall':>8}")
    for s in scores:
        figures = f"{s.ap50:>7.3f}{s.ap:>7.3f}{s.precision:>11.3f}{s.recall:>8.3f}"
        say(f"{s.set_name:<19} {s.label:<16}{s.boxes:>6}{figures}")


def print_comparison(comparison: "Comparison") -> None:
    from pitwatch.models.versions import read_ledger
    from pitwatch_training.releases import changed_labels

    present, candidate = comparison.present, comparison.candidate
    say(
        f"Version {candidate.version} changes only: {', '.join(changed_labels(present, candidate))}"
    )
    if comparison.trial.labels:
        say(f"{'label':<16}{'boxes':>6}{'AP50':>17}{'recall':>17}{'false boxes':>17}")
    for label, change in comparison.trial.labels.items():
        cells = (
            " -> ".join(
                format(getattr(s, key), form) for s in (change.present, change.candidate) if s
            )
            if change.boxes or key == "false_boxes"
            else "-"
            for key, form in (("ap50", ".3f"), ("recall", ".3f"), ("false_boxes", "d"))
        )
        say(f"{label:<16}{change.boxes:>6}{''.join(f'{cell:>17}' for cell in cells)}")
    for label, share in (
        read_ledger(candidate.folder).versions[candidate.version].remembered.items()
    ):
        say(f"{label}: of earlier objects that it did not rehearse, it still finds {share:.1%}")
    say_if_it_may_serve(present, candidate)
