"""The trunk's features exactly as a head will get them in serving."""

import hashlib
from collections.abc import Mapping

import onnx
import torch
from torch import Tensor

from pitwatch.models.enhancer import Enhancer, toned
from pitwatch.models.running import PictureModel, read_model_bytes
from pitwatch.pictures import Picture

Features = Mapping[str, Tensor]  # by the trunk's output: batch, channel, row, column


class ServedTrunk:
    """Runs the served file, which is several times as fast as torch and needs no gradient."""

    def __init__(self, model: onnx.ModelProto, enhancer: Enhancer | None = None) -> None:
        self._enhancer = enhancer
        graph = model.graph
        self.widths = {
            out.name: out.type.tensor_type.shape.dim[1].dim_value for out in graph.output
        }
        data = model.SerializeToString()
        self.digest = hashlib.sha256(data).hexdigest()
        self._run = PictureModel(read_model_bytes(data))
        constants = {tensor.name: tensor for tensor in graph.initializer}
        self.steps = {
            node.output[0]: tuple(
                float(onnx.numpy_helper.to_array(constants[name]).item()) for name in node.input[1:]
            )
            for node in graph.node
            if node.op_type == "QuantizeLinear" and node.output[0] in self.widths
        }

    def __call__(self, padded: Picture) -> dict[str, Tensor]:
        curve = self._enhancer(padded) if self._enhancer else b""
        outputs = map(torch.from_numpy, self._run(toned(padded, curve)))
        return dict(zip(self.widths, outputs, strict=True))

    def real(self, features: Features) -> dict[str, Tensor]:
        """Quantised features come as bytes."""
        values = {name: feature.float() for name, feature in features.items()}
        for name in values.keys() & self.steps.keys():
            scale, zero = self.steps[name]
            values[name] = (values[name] - zero if zero else values[name]) * scale
        return values


def compact(feature: Tensor) -> Tensor:
    """For a cache: half the bytes, in the layout that convolutions are fastest in."""
    kind = torch.bfloat16 if feature.is_floating_point() else feature.dtype
    return feature.to(kind, memory_format=torch.channels_last)
