"""Pretrained backbones. Each takes BGR from 0 to 255, and gives features at three strides."""

from typing import Any

import timm
import torch
from torch import Tensor, nn

from pitwatch.errors import BadInput
from pitwatch_training.designs import STRIDES, NetworkRecipe
from pitwatch_training.slimming import narrow, slim

DROP_PATH = 0.1
STEM_GAIN = 64


def fetch(name: str, pretrained: bool, **options: Any) -> Any:
    try:
        return timm.create_model(name, pretrained, **options)
    except (TypeError, AssertionError):
        raise BadInput(f"{name}: cannot be a backbone here; a ConvNeXt or a ResNet can") from None
    except (OSError, RuntimeError) as error:
        cause = str(error).splitlines()[0]
        raise BadInput(f"{name}: cannot be fetched from huggingface.co: {cause}") from None


class _FloatConv(nn.Conv2d):
    """In bf16, a CPU takes twenty times as long to go back through a strided depthwise layer."""

    def forward(self, input: Tensor) -> Tensor:
        if not input.is_cpu:
            return super().forward(input)
        with torch.autocast("cpu", enabled=False):
            return super().forward(input.to(self.weight.dtype)).to(input.dtype)


class MobileBackbone(nn.Module):
    """MobileNetV4 (Qin and others, 2024), slimmed. Serving spends nothing on normalising."""

    def __init__(self, recipe: NetworkRecipe, pretrained: bool) -> None:
        super().__init__()
        whole = fetch(recipe.backbone, pretrained)
        absorb_normalisation(whole)
        second = whole.blocks[0][0]
        narrow([(whole.conv_stem, whole.bn1)], (second.conv, second.bn1), recipe.stem_width)
        self.stem = nn.Sequential(whole.conv_stem, whole.bn1, whole.blocks[0])
        self.stages = nn.ModuleList(whole.blocks[1:4])
        for block in (*whole.blocks[2], *whole.blocks[3]):
            slim(block, recipe.expansion_kept)
        self._depthwise = [
            layer for layer in self.modules() if isinstance(layer, nn.Conv2d) and layer.groups > 1
        ]
        for layer in self._depthwise:
            if layer.stride != (1, 1):
                layer.__class__ = _FloatConv
        # Of two stages at one stride the first is ours; the last only feeds the classifier.
        fine, middle = (whole.feature_info[i]["num_chs"] for i in (2, 3))
        self.widths: list[int] = [fine, middle, whole.blocks[4][0].conv.in_channels]

    def freeze(self) -> None:
        """On a CPU the gradients of the depthwise layers cost more than all the rest."""
        for layer in self._depthwise:
            layer.requires_grad_(False)

    def forward(self, pixels: Tensor) -> list[Tensor]:
        features = [self.stem(pixels)]
        for stage in self.stages:
            features.append(stage(features[-1]))
        return features[1:]


@torch.no_grad()
def absorb_normalisation(backbone: Any) -> None:
    mean, spread = (torch.tensor(backbone.pretrained_cfg[key]) for key in ("mean", "std"))
    weight = backbone.conv_stem.weight / spread.view(1, 3, 1, 1)
    backbone.bn1.running_mean += (weight * mean.view(1, 3, 1, 1)).sum((1, 2, 3))
    # Batch norm undoes the gain. Without it, an optimiser's step would be as large as the weights.
    backbone.conv_stem.weight.copy_(weight.flip(1) * STEM_GAIN / 255)
    backbone.bn1.running_mean *= STEM_GAIN
    backbone.bn1.running_var.add_(backbone.bn1.eps).mul_(STEM_GAIN**2)


class WholeBackbone(nn.Module):
    """A larger network of timm, such as a ConvNeXt, for a teacher."""

    def __init__(self, recipe: NetworkRecipe, pretrained: bool) -> None:
        super().__init__()
        self.whole = fetch(
            recipe.backbone, pretrained, features_only=True, drop_path_rate=DROP_PATH
        )
        strides, widths = self.whole.feature_info.reduction(), self.whole.feature_info.channels()
        if strides[-3:] != list(STRIDES):
            raise BadInput(f"{recipe.backbone}: has no features at strides 8, 16 and 32")
        self.widths: list[int] = widths[-3:]
        self.mean: Tensor
        self.std: Tensor
        for key in ("mean", "std"):
            values = torch.tensor(self.whole.pretrained_cfg[key]).view(3, 1, 1) * 255
            self.register_buffer(key, values, persistent=False)

    def forward(self, pixels: Tensor) -> list[Tensor]:
        features: list[Tensor] = self.whole((pixels.flip(1) - self.mean) / self.std)
        return features[-3:]
