"""From trained weights to a served model repository, with int8 checked against float."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

import onnx

from pitwatch.errors import BadInput
from pitwatch.models.enhancer import Enhancer, toned
from pitwatch.models.repository import ENHANCER, MODEL_FILE, TRUNK, Repository, open_repository
from pitwatch_training import graphs, releases
from pitwatch_training.comparison import compare
from pitwatch_training.designs import NetworkRecipe
from pitwatch_training.heads.networks import PyramidHead
from pitwatch_training.heads.rehearsal import REHEARSAL_FILE, Memory
from pitwatch_training.heads.trunk import ServedTrunk
from pitwatch_training.mosaic import Mosaics
from pitwatch_training.network import Network
from pitwatch_training.papers.network import PaperNetwork
from pitwatch_training.quantising import quantise
from pitwatch_training.recipe import Recipe
from pitwatch_training.scoring import UNSCORED_THRESHOLD, Results, Validation, count_boxes
from pitwatch_training.trying import score_network
from pitwatch_training.weights import TRAINABLE_FILE, load_network, network_bytes

MAX_INT8_LOSS = 0.015  # of AP50
STEADY_BOXES = 300
CALIBRATION_CANVASES = 128
LEAST_THRESHOLD = 0.3  # most validation pictures show their label, and most frames show nothing
REHEARSED_CANVASES = 1000


@dataclass(frozen=True)
class Report:
    version: int
    serves: bool
    int8: bool
    float_ap50: dict[str, float]
    int8_ap50: dict[str, float]  # none for a standalone detector
    thresholds: dict[str, float]


Models = dict[str, dict[str, bytes]]
Tell = Callable[[str], None]


def export_repository(weights: Path, recipe: Recipe, data: Path, out: Path, tell: Tell) -> Report:
    """In a folder that has models already, the new version is a candidate, scored beside them."""
    network = load_network(weights)
    if network.recipe.labels != recipe.network.labels:
        raise BadInput(f"{weights}: has other labels than the recipe; name its own with --recipe")
    validation = Validation(recipe, data)
    tell("Exporting")
    if isinstance(network, PaperNetwork):
        models, report = _standalone(network, validation, recipe, releases.open_or_init(out))
    elif network.recipe.is_mobile:
        models, report = _trunk_and_heads(network, validation, recipe, data, tell)
    else:
        raise BadInput(f"{weights}: is a teacher; give it to `pitwatch train --teacher`")
    if not releases.holds_models(out):
        releases.write_first_version(out, models)
        return report
    written = releases.add_version(out, models, f"from {weights.name}")
    releases.record_trial(written, compare(validation.sets, open_repository(out), written).trial)
    return replace(report, version=written.version, serves=False)


def _standalone(
    network: PaperNetwork, validation: Validation, recipe: Recipe, present: Repository
) -> tuple[Models, Report]:
    results, labels = score_network(network, validation), network.recipe.labels
    thresholds = _thresholds(results, recipe)
    others = {model.name for model in present.detectors if model.standalone}
    name = releases.model_name(network.recipe.name, present, replaces=others)
    files = releases.detector_files(graphs.export_standalone(network, name), thresholds, True)
    return {name: files}, Report(1, True, False, _ap50(results, labels), {}, thresholds)


def _trunk_and_heads(
    network: Network, validation: Validation, recipe: Recipe, data: Path, tell: Tell
) -> tuple[Models, Report]:
    design, labels = network.recipe, network.recipe.labels
    exact = graphs.export_convolutions(network)
    tuner = graphs.export_enhancer(network.tuner) if network.tuner else None
    beside = {ENHANCER: {MODEL_FILE: tuner}} if tuner else {}
    enhancer = Enhancer(tuner) if tuner else None
    tell("Quantising")
    # Training canvases, so that the ranges cover dark and glaring pictures too.
    mosaics = Mosaics.of(recipe, data, recipe.schedule.seed)
    canvases = (mosaics.draw().pixels for _ in range(CALIBRATION_CANVASES))
    samples = [toned(one, enhancer(one) if enhancer else b"")[None] for one in canvases]
    parts = graphs.cut((exact, quantise(exact, samples)), design)
    tell("Scoring both")
    results = [_score(beside | _files(part, design, {}), validation) for part in parts]
    ap50 = [_ap50(own, labels) for own in results]
    int8 = int8_is_good_enough(ap50[0], ap50[1], {k: count_boxes(results[0].of(k)) for k in labels})
    thresholds = _thresholds(results[int8], recipe)
    models = beside | _files(parts[int8], design, thresholds)
    models[TRUNK][TRAINABLE_FILE] = network_bytes(network)
    tell("Keeping examples to rehearse")
    served = ServedTrunk(parts[int8][TRUNK], enhancer)
    for name, memory in _memories(network, served, mosaics).items():
        models[name][REHEARSAL_FILE] = memory.to_bytes()
    return models, Report(1, True, int8, ap50[0], ap50[1], thresholds)


def _ap50(results: Results, labels: Sequence[str]) -> dict[str, float]:
    return {label: results.pooled(label).ap50 for label in labels}


def _thresholds(results: Results, recipe: Recipe) -> dict[str, float]:
    least = dict.fromkeys(recipe.network.labels, LEAST_THRESHOLD) | recipe.least_thresholds
    return {k: max(results.pooled(k).best_threshold(), least[k]) for k in recipe.network.labels}


def int8_is_good_enough(
    exact: Mapping[str, float], quantised: Mapping[str, float], boxes: Mapping[str, int]
) -> bool:
    """A label with few boxes moves by several points either way, so it counts only in the mean."""
    losses = {label: exact[label] - quantised[label] for label in exact if boxes[label]}
    steady = [loss for label, loss in losses.items() if boxes[label] >= STEADY_BOXES]
    return max([fmean(losses.values() or [0]), *steady]) <= MAX_INT8_LOSS


def _files(
    parts: dict[str, onnx.ModelProto], network: NetworkRecipe, thresholds: Mapping[str, float]
) -> Models:
    return {TRUNK: {MODEL_FILE: parts[TRUNK].SerializeToString()}} | {
        name: releases.detector_files(
            parts[name].SerializeToString(),
            {label: thresholds.get(label, UNSCORED_THRESHOLD) for label in head.labels},
        )
        for name, head in network.heads.items()
    }


def _score(models: Models, validation: Validation) -> Results:
    with TemporaryDirectory() as folder:
        return validation.run(releases.write_first_version(Path(folder), models))


def _memories(network: Network, served: ServedTrunk, mosaics: Mosaics) -> dict[str, Memory]:
    recipe = network.recipe
    heads = {name: PyramidHead.of(network, name) for name in recipe.heads}
    memories = {name: Memory() for name in heads}
    for _ in range(REHEARSED_CANVASES):
        canvas = mosaics.draw()
        features = served(canvas.pixels)
        for name, head in heads.items():
            first_label = recipe.labels.index(head.recipe.labels[0])
            memories[name].note(head, served, features, canvas, first_label)
    return memories
