"""Even out the backbone's channels before quantising (after Nagel and others, 2019).

A tensor gets one step size, so a few loud channels would leave the quiet ones two or three levels.
Scaling a channel where it is made, and back where it is read, changes no result in float.
"""

import copy
from collections.abc import Iterator, Sequence

import numpy as np
import onnx
import openvino as ov
from numpy.typing import NDArray
from onnx import numpy_helper

# The pyramid's features stay as they are: a head that is trained later relies on them.
BACKBONE = "backbone."
MAX_GAIN = 64.0  # a channel that the samples hardly stir may still be loud elsewhere
INTO_DENSE_LAYER = 0.7  # the power of the gain; the rest would coarsen that layer's kernel

Floats = NDArray[np.float32]


def equalise(model: onnx.ModelProto, samples: Sequence[NDArray[np.uint8]]) -> onnx.ModelProto:
    model = copy.deepcopy(model)
    graph = model.graph
    constants = {one.name: one for one in graph.initializer}
    convolutions = [node for node in graph.node if node.op_type == "Conv"]

    def scale(name: str, factors: Floats, axis: int) -> None:
        values = numpy_helper.to_array(constants[name])
        shape = [-1 if place == axis else 1 for place in range(values.ndim)]
        constants[name].CopyFrom(numpy_helper.from_array(values * factors.reshape(shape), name))

    def is_depthwise(node: onnx.NodeProto) -> bool:
        return constants[node.input[1]].dims[1] == 1

    peaks = _peaks(model, [node.input[0] for node in convolutions[1:]], samples)
    for tensors in _sharing_channels(graph):
        makers = [node for node in convolutions if node.output[0] in tensors]
        readers = [node for node in convolutions if node.input[0] in tensors]
        if not readers or not all(node.input[1].startswith(BACKBONE) for node in makers):
            continue
        peak = np.max([peaks[node.input[0]] for node in readers], axis=0)
        gain = peak.max() / np.maximum(peak, peak.max() / MAX_GAIN)
        gain **= 1.0 if all(map(is_depthwise, readers)) else INTO_DENSE_LAYER
        for name in (name for node in makers for name in node.input[1:]):
            scale(name, gain, 0)
        for node in readers:
            scale(node.input[1], 1 / gain, 0 if is_depthwise(node) else 1)
    return model


def _sharing_channels(graph: onnx.GraphProto) -> list[set[str]]:
    """A convolution's output, with all that comes of it through ReLU and residual sums."""
    groups: list[set[str]] = []
    for node in graph.node:
        if node.op_type == "Conv":
            groups.append({node.output[0]})
        elif node.op_type in ("Relu", "Add"):
            joined = [group for group in groups if group & set(node.input)]
            groups = [group for group in groups if group not in joined]
            groups += [set(node.output).union(*joined)] if joined else []
    return groups


def probe(
    model: onnx.ModelProto, tensors: Sequence[str], samples: Sequence[NDArray[np.uint8]]
) -> Iterator[dict[str, Floats]]:
    """The values of some inner tensors, for each sample."""
    names, opened = list(dict.fromkeys(tensors)), copy.deepcopy(model)
    del opened.graph.output[:]
    opened.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    core = ov.Core()
    run = core.compile_model(core.read_model(opened.SerializeToString()), "CPU")
    return (dict(zip(names, run(sample).to_tuple(), strict=True)) for sample in samples)


def _peaks(
    model: onnx.ModelProto, tensors: Sequence[str], samples: Sequence[NDArray[np.uint8]]
) -> dict[str, Floats]:
    """The largest magnitude in each channel."""
    by_sample = [
        {name: np.abs(values).max((0, 2, 3)) for name, values in found.items()}
        for found in probe(model, tensors, samples)
    ]
    return {name: np.max([one[name] for one in by_sample], axis=0) for name in tensors}
