"""`pitwatch train` and `export`."""

import os
import signal
import time
from collections import defaultdict
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, Annotated

import typer

from pitwatch.cli.dataset import FormatOption, read_aloud
from pitwatch.cli.options import MapOption, OwnModelsOption, require_toolkit
from pitwatch.cli.output import complain, progress_bar, say
from pitwatch.cli.versions import say_if_it_may_serve
from pitwatch.errors import BadInput

if TYPE_CHECKING:
    from pitwatch_training.trainer import Trainer

REPORT_EVERY_S = 60.0
SHIPPED = "shipped"
RECIPE_HELP = (
    f"A recipe file, or {SHIPPED}, belt-fire, person-helmet, small-ppe or coal-lumps; "
    "then any of its variants, as in belt-fire+small."
)
FROM_SETS, FROM_RECIPE = "From labelled sets", "From a recipe"

DataOption = Annotated[
    Path | None,
    typer.Option(
        envvar="PITWATCH_DATA", help="The folder of the recipe's sets.", rich_help_panel=FROM_RECIPE
    ),
]
ThreadsOption = Annotated[int | None, typer.Option(min=1, help="By default, every core.")]
StepsOption = Annotated[
    int | None,
    typer.Option(min=1, help="By default a recipe's, or 1,500 for a new head, else 300."),
]

commands = typer.Typer()


def prepare_to_train(threads: int | None) -> None:
    require_toolkit("torch", "timm", "onnx", "faster_coco_eval")
    os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")  # a sixth faster on a CPU
    import cv2
    import torch

    cv2.setNumThreads(1)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that it saves, as on Ctrl-C
    torch.set_num_threads(threads or torch.get_num_threads())


def watch_steps(name: str, done: int, total: int, losses: Iterable[float]) -> None:
    """A bar on a terminal, and a line a minute for a log."""
    if done:
        complain(f"{name}: going on from step {done}")
    started = reported = time.monotonic()
    recent = []
    with progress_bar() as progress:
        task = progress.add_task("Training", total=total, completed=done)
        for count, loss in enumerate(losses, start=1):
            progress.advance(task)
            recent.append(loss)
            if (now := time.monotonic()) - reported >= REPORT_EVERY_S:
                left_min = (total - done - count) * (now - started) / count / 60
                step = f"step {done + count} of {total}"
                complain(f"{name}: {step}, loss {fmean(recent):.3f}, {left_min:.1f} min left")
                reported, recent = now, []


def names_a_recipe(given: list[str]) -> bool:
    from pitwatch_training.recipe import packaged, recipe_parts

    name, _ = recipe_parts(given[0])
    is_recipe = Path(name).suffix.lower() in (".yaml", ".yml") or name in packaged()
    return len(given) == 1 and is_recipe and not Path(given[0]).is_dir()


def data_folder(data: Path | None) -> Path:
    if data is None:
        raise BadInput("--data: is needed, to name the folder that holds the recipe's sets")
    return data


@commands.command()
def train(
    sources: Annotated[
        list[str],
        typer.Argument(metavar="SET... | RECIPE", help=f"Labelled sets. Or: {RECIPE_HELP}"),
    ],
    label: Annotated[
        list[str] | None,
        typer.Option(help="A label to teach or add. Repeatable.", rich_help_panel=FROM_SETS),
    ] = None,
    models: OwnModelsOption = Path("models"),
    mapping: MapOption = None,
    form: FormatOption = None,
    steps: StepsOption = None,
    anew: Annotated[
        bool,
        typer.Option("--anew", help="Give a known label a new head.", rich_help_panel=FROM_SETS),
    ] = False,
    data: DataOption = None,
    out: Annotated[
        Path | None, typer.Option(help="The run's folder.", rich_help_panel=FROM_RECIPE)
    ] = None,
    minutes: Annotated[
        float | None, typer.Option(help="Replace its budget.", rich_help_panel=FROM_RECIPE)
    ] = None,
    start_from: Annotated[
        str | None,
        typer.Option(help=f"A weights file, or '{SHIPPED}'.", rich_help_panel=FROM_RECIPE),
    ] = None,
    teacher: Annotated[
        Path | None,
        typer.Option(help="A larger network's weights, to imitate.", rich_help_panel=FROM_RECIPE),
    ] = None,
    seed: Annotated[
        int | None,
        typer.Option(min=0, max=2**31 - 1, help="Replace its seed.", rich_help_panel=FROM_RECIPE),
    ] = None,
    threads: ThreadsOption = None,
) -> None:
    """Teach labels from sets, or train a whole recipe. Stop it, and the same command goes on."""
    if names_a_recipe(sources):
        if label or anew or mapping or out is None:
            raise BadInput(f"{sources[0]}: is taken as a recipe, which needs --out and no --label")
        if minutes is not None and not 0 < minutes < float("inf"):
            raise BadInput("--minutes: should be above 0")
        prepare_to_train(threads)
        from pitwatch_training.recipe import load_recipe
        from pitwatch_training.trainer import Trainer

        changes = {"minutes": minutes, "steps": steps} if minutes or steps else {}
        recipe = load_recipe(sources[0], **changes, **({} if seed is None else {"seed": seed}))
        folder, start = data_folder(data), _weights(start_from) if start_from else None
        _watch_run(Trainer(recipe, out, start, teacher), folder)
        return
    if out or minutes or start_from or teacher or seed is not None:
        raise BadInput("--out, --minutes, --start-from, --teacher and --seed are for a recipe")
    from pitwatch_training.releases import open_or_init
    from pitwatch_training.sets.names import label_of, read_mapping, relabelled

    renames = read_mapping(mapping or ())
    sets = [relabelled(read_aloud(Path(source), form), renames) for source in sources]
    if not label:
        classes = dict.fromkeys(name for found in sets for name in found.classes)
        raise BadInput(f"--label: is needed, to choose what to teach: {', '.join(classes)}")
    prepare_to_train(threads)
    from pitwatch.cli.evaluate import print_comparison
    from pitwatch_training.adapting import adapt

    labels = list(dict.fromkeys(label_of(one, renames) for one in label))
    print_comparison(adapt(open_or_init(models), sets, labels, watch_steps, complain, steps, anew))


def _watch_run(trainer: "Trainer", data: Path) -> None:
    reported_s = trainer.progress.trained_s
    recent = defaultdict(list)
    with progress_bar() as progress, closing(trainer.train(data)) as steps:
        task = progress.add_task("Training", total=1)
        for step in steps:
            progress.update(task, completed=step.spent)
            for name, loss in step.losses.items():
                recent[name].append(loss)
            if step.trained_s - reported_s >= REPORT_EVERY_S:
                means = (f"{name} {fmean(map(float, own)):.3f}" for name, own in recent.items())
                say(f"minute {step.trained_s / 60:.0f}, step {step.number}: {', '.join(means)}")
                reported_s = step.trained_s
                recent.clear()
    ending = ", when the loss had stopped falling" * trainer.progress.converged
    say(f"Trained for {trainer.progress.steps} steps{ending}. The weights are in {trainer.weights}")


def _weights(given: str) -> Path:
    from pitwatch.models.repository import open_repository
    from pitwatch_training.weights import TRAINABLE_FILE

    return open_repository().trunk.with_name(TRAINABLE_FILE) if given == SHIPPED else Path(given)


@commands.command()
def export(
    weights: Annotated[str, typer.Argument(help=f"From `pitwatch train`, or '{SHIPPED}'.")],
    out: Annotated[Path, typer.Option(help="The model repository to write or add a version to.")],
    recipe: Annotated[str, typer.Option(help=RECIPE_HELP)] = SHIPPED,
    data: DataOption = None,
) -> None:
    """Write weights into a model repository. A trunk is int8, unless that costs 1.5 points."""
    require_toolkit("torch", "timm", "nncf", "faster_coco_eval")
    from pitwatch.models.repository import open_repository
    from pitwatch_training.export import export_repository
    from pitwatch_training.recipe import load_recipe

    report = export_repository(
        _weights(weights), load_recipe(recipe), data_folder(data), out, complain
    )
    say(f"{'label':<16}{'float':>7}{'int8':>7}{'threshold':>11}")
    for label, threshold in report.thresholds.items():
        quantised = f"{report.int8_ap50[label]:.3f}" if report.int8_ap50 else "-"
        say(f"{label:<16}{report.float_ap50[label]:>7.3f}{quantised:>7}{threshold:>11.2f}")
    say(f"Wrote version {report.version} to {out}, in {'int8' if report.int8 else 'float'}")
    if not report.serves:
        say_if_it_may_serve(open_repository(out), open_repository(out, report.version))
