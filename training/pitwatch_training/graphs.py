"""The network as ONNX graphs: exported whole, quantised whole, then cut into trunk and heads."""

import logging
import warnings
from collections.abc import Sequence
from typing import Any

import onnx
import onnx.compose
import onnx.utils
import torch
from torch import Tensor, nn

from pitwatch.models.enhancer import THUMBNAIL
from pitwatch.models.repository import PAD_TO_PX, PICTURES, TRUNK
from pitwatch_training.designs import STRIDES, HeadRecipe, NetworkRecipe
from pitwatch_training.network import Network
from pitwatch_training.papers.network import PaperNetwork
from pitwatch_training.suppression import BestBoxes
from pitwatch_training.toning import ServedTuner, ToneTuner

OPSET = 18
TRACED_SIZE = (256, 320)


def grid_names(name: str, head: HeadRecipe) -> list[str]:
    return [f"{name}_grid_{stride}" for stride in head.strides]


def export_convolutions(network: Network) -> onnx.ModelProto:
    """Pictures to every head's grids: the part that is quantised."""
    outputs = [g for name, head in network.recipe.heads.items() for g in grid_names(name, head)]
    pictures = torch.zeros(2, *TRACED_SIZE, 3, dtype=torch.uint8)
    return export_module(network, [pictures], [PICTURES], outputs, free_axes=(0, 1, 2))


def export_enhancer(tuner: ToneTuner) -> bytes:
    thumbnails = torch.zeros(2, THUMBNAIL.height, THUMBNAIL.width, 3, dtype=torch.uint8)
    model = export_module(ServedTuner(tuner), [thumbnails], ["thumbnails"], ["curves"], (0,))
    tidy(model)
    return bytes(model.SerializeToString())


def export_standalone(network: PaperNetwork, name: str) -> bytes:
    pictures = torch.zeros(1, *TRACED_SIZE, 3, dtype=torch.uint8)
    sides = {axis: PAD_TO_PX * torch.export.Dim(f"side_{axis}", min=2) for axis in (1, 2)}
    model = export_module(network, [pictures], [PICTURES], [name], sides)
    tidy(model)
    return bytes(model.SerializeToString())


def cut(
    models: Sequence[onnx.ModelProto], recipe: NetworkRecipe
) -> list[dict[str, onnx.ModelProto]]:
    """For each model: the trunk, and each head with its post-processing, by name."""
    endings = {name: _export_best_boxes(name, head) for name, head in recipe.heads.items()}
    return [_cut(model, recipe, endings) for model in models]


def _cut(
    model: onnx.ModelProto, recipe: NetworkRecipe, endings: dict[str, onnx.ModelProto]
) -> dict[str, onnx.ModelProto]:
    model = onnx.shape_inference.infer_shapes(model)
    makers = {output: node for node in model.graph.node for output in node.output}
    features = {}
    for name, head in recipe.heads.items():
        for stride, grid in zip(head.strides, grid_names(name, head), strict=True):
            features[stride] = _tower_input(grid, makers)
    outputs = {tensor: f"features_{stride}" for stride, tensor in sorted(features.items())}
    outputs |= _stage_outputs(model)
    _rename(model, outputs)

    extract = onnx.utils.Extractor(model).extract_model
    parts = {TRUNK: extract([PICTURES], list(outputs.values()))}
    for name, head in recipe.heads.items():
        grids = grid_names(name, head)
        towers = extract([f"features_{stride}" for stride in head.strides], grids)
        boxes = onnx.compose.add_prefix(endings[name], "boxes/")
        boxes.ir_version = towers.ir_version
        links = [(grid, f"boxes/{grid}") for grid in grids]
        parts[name] = onnx.compose.merge_models(towers, boxes, links)
        _rename(parts[name], {f"boxes/{name}": name})
    for part in parts.values():
        tidy(part)
    return parts


def _stage_outputs(model: onnx.ModelProto) -> dict[str, str]:
    """For a site's new labels. The narrow pyramid keeps only what the shipped heads need."""
    return {
        node.input[0]: f"backbone_{stride}"
        for level, stride in enumerate(STRIDES)
        for node in model.graph.node
        if node.op_type == "Conv" and f"pyramid.lateral.{level}." in node.input[1]
    }


def _tower_input(grid: str, makers: dict[str, onnx.NodeProto]) -> str:
    """Back through a tower's two convolutions. Quantised features are handed over as bytes."""
    tensor, convolutions = grid, 0
    while convolutions < 2 or makers[tensor].op_type == "DequantizeLinear":
        convolutions += makers[tensor].op_type == "Conv"
        tensor = makers[tensor].input[0]
    return tensor


def _export_best_boxes(name: str, head: HeadRecipe) -> onnx.ModelProto:
    grids = [
        torch.zeros(2, len(head.labels) + 4, *(side // stride for side in TRACED_SIZE))
        for stride in head.strides
    ]
    return export_module(
        BestBoxes(head), grids, grid_names(name, head), [name], free_axes=(0, 2, 3)
    )


def export_module(
    module: nn.Module,
    inputs: Sequence[Tensor],
    input_names: Sequence[str],
    output_names: Sequence[str],
    free_axes: Sequence[int] | dict[int, Any],
) -> onnx.ModelProto:
    shapes = torch.export.ShapesCollection()
    for tensor in inputs:
        any_size = dict.fromkeys(free_axes, torch.export.Dim.DYNAMIC)
        shapes[tensor] = free_axes if isinstance(free_axes, dict) else any_size
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program: Any = torch.onnx.export(
            module.eval(),
            tuple(inputs),
            input_names=input_names,
            output_names=output_names,
            dynamic_shapes=shapes.dynamic_shapes(module, tuple(inputs)),
            opset_version=OPSET,
            external_data=False,
            verbose=False,
        )
    model: onnx.ModelProto = program.model_proto
    return model


def _rename(model: onnx.ModelProto, names: dict[str, str]) -> None:
    graph = model.graph
    for node in graph.node:
        node.input[:] = [names.get(name, name) for name in node.input]
        node.output[:] = [names.get(name, name) for name in node.output]
    for value in (*graph.value_info, *graph.output):
        value.name = names.get(value.name, value.name)


def tidy(model: onnx.ModelProto) -> None:
    """The exporter notes stack traces, with this machine's paths, on every node."""
    graph = model.graph
    del graph.value_info[:]
    parts: list[Any] = [model, graph, *graph.node, *graph.input, *graph.output, *graph.initializer]
    for part in parts:
        del part.metadata_props[:]
        part.ClearField("doc_string")
    for value in (*graph.input, *graph.output):
        for axis, size in enumerate(value.type.tensor_type.shape.dim):
            if not size.HasField("dim_value"):
                size.dim_param = f"{value.name}_{axis}" if axis else "batch"
