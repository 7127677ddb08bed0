"""Make a pretrained backbone cheaper, by dropping the channels that its blocks use least."""

import math
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

WIDTH_STEP = 64  # a CPU's int8 kernels work on this many channels at a time

Layer = tuple[Any, Any]  # a convolution and its batch norm


def slim(block: Any, share: float) -> None:
    """Keep this share, rounded up, of the wide middle of one of timm's inverted residual blocks."""
    wide = [part for part in (block.pw_exp, block.dw_mid) if not isinstance(part, nn.Identity)]
    width = block.pw_proj.conv.in_channels
    count = min(width, math.ceil(share * width / WIDTH_STEP) * WIDTH_STEP)
    narrow([(part.conv, part.bn) for part in wide], (block.pw_proj.conv, block.pw_proj.bn), count)


@torch.no_grad()
def narrow(makers: Sequence[Layer], reader: Layer, count: int) -> None:
    """Keep so many of the channels that pass from some layers to the next."""
    kept = _importance(makers[-1][1], reader).topk(count).indices.sort().values
    for conv, norm in makers:
        for tensor in (*conv.parameters(), *norm.parameters(), *norm.buffers()):
            tensor.data = tensor[kept] if tensor.ndim else tensor.data
        conv.out_channels = norm.num_features = count
        if conv.groups > 1:
            conv.in_channels = conv.groups = count
    reader[0].weight.data = reader[0].weight[:, kept]
    reader[0].in_channels = count


def _importance(norm: Any, reader: Layer) -> Tensor:
    """The variance that each channel adds to the reader's output, judged from batch norm alone."""
    normal = torch.special.ndtri(torch.linspace(0.005, 0.995, 100))[:, None]
    variance = (normal * norm.weight + norm.bias).relu().var(0)
    conv, after = reader
    gain = after.weight / (after.running_var + after.eps).sqrt()
    importance: Tensor = (conv.weight * gain.view(-1, 1, 1, 1)).square().sum((0, 2, 3)) * variance
    return importance
