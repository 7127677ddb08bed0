"""The shipped enhancement: a tone curve for each picture, learned with the detectors.

It spends the grey levels where the picture has them. It always rises from black to white, so that
a curve chosen for a dark scene cannot burn out a fire that starts a moment later.
"""

import math
from typing import Any

import torch
from torch import Tensor, nn

LEVELS = 256
BANDS = 16
LEAST_SLOPE = 0.125  # of the steepest
USED_SHARE = 0.012  # before anything is learned, a band with more of the picture is kept steep
PLAIN_EVERY = 4  # in training, one picture in so many gets no curve: serving may lack one too
TAUGHT_EVERY = 17  # of the pixels; gradients from all of them would queue for 256 numbers


class ToneTuner(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        last = nn.Linear(2 * BANDS, BANDS)
        nn.init.zeros_(last.weight)
        nn.init.zeros_(last.bias)
        self.adjust = nn.Sequential(nn.Linear(BANDS, 2 * BANDS), nn.ReLU(), last)
        self.starts: Tensor
        self.ramps: Tensor
        band = LEVELS // BANDS
        self.register_buffer("starts", torch.arange(0.0, LEVELS, band), persistent=False)
        ramps = (torch.arange(LEVELS)[:, None] - self.starts).clamp(0, band)
        self.register_buffer("ramps", ramps, persistent=False)

    def forward(self, thumbnails: Tensor) -> Tensor:
        """From small pictures to what each of the 256 levels becomes. Padding is not counted."""
        values = thumbnails.flatten(1).float()[:, None]
        from_each = (values - self.starts.clamp(min=1)[:, None] + 1).clamp(0, 1).sum(2)
        counts = from_each - nn.functional.pad(from_each[:, 1:], (0, 1))
        use = (counts / counts.sum(1, keepdim=True).clamp(min=1) + 1e-3).log()
        use = use - math.log(USED_SHARE)
        first, _, last = self.adjust
        adjustment = _linear(last, _linear(first, use / 3).relu())
        slopes = LEAST_SLOPE + (1 - LEAST_SLOPE) * (2 * use + adjustment).sigmoid()
        curves = (slopes[:, None] * self.ramps).sum(2)
        rising: Tensor = curves / curves[:, -1:] * (LEVELS - 1)
        return rising

    def toned(self, pictures: Tensor) -> Tensor:
        with torch.autocast(pictures.device.type, enabled=False):
            curves = self(pictures[:, ::8, ::8])
        if self.training:
            plain = torch.arange(len(curves), device=curves.device) % PLAIN_EVERY == PLAIN_EVERY - 1
            curves = torch.where(plain[:, None], self.ramps.sum(1), curves)
        levels = pictures.flatten(1).long()
        toned: Tensor = curves.detach().round().gather(1, levels)
        if curves.requires_grad:
            toned[:, ::TAUGHT_EVERY] = curves.gather(1, levels[:, ::TAUGHT_EVERY])
        return toned.view(pictures.shape)


def _linear(layer: Any, values: Tensor) -> Tensor:
    """As sums: on one thread, OpenVINO 2026.5 crashes when it fuses these two matrix products."""
    made: Tensor = (values[:, None] * layer.weight).sum(2) + layer.bias
    return made


class ServedTuner(nn.Module):
    def __init__(self, tuner: ToneTuner) -> None:
        super().__init__()
        self.tuner = tuner

    def forward(self, thumbnails: Tensor) -> Tensor:
        curves: Tensor = self.tuner(thumbnails).round().to(torch.uint8)
        return curves
