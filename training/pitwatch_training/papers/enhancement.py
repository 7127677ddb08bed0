"""What two of the papers do to a picture first. Values go from 0 to 1, and padding stays black."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional as F

MEAN, SPREAD = 0.45, 0.22
MAX_GAIN = 4.0

PATCH_PX = 15
THUMBNAIL_PX = 128
HAZIEST_PIXELS = 16  # a thousandth of the thumbnail
LEAST_TRANSMISSION = 0.1
MAX_DEHAZING, MAX_SHARPENING = 0.95, 2.0
BLUR_PX, BLUR_SIGMA = 5, 1.0


def _shown(pictures: Tensor) -> Tensor:
    return (pictures.amax(1, keepdim=True) > 0).to(pictures.dtype)


class Levels(nn.Module):
    """coal-lumps' correction of brightness and contrast. The paper gives no formula."""

    def forward(self, pictures: Tensor) -> Tensor:
        shown = _shown(pictures)
        weights = shown / (3 * shown.sum((2, 3), keepdim=True)).clamp(min=1)
        centred = pictures - (pictures * weights).sum((1, 2, 3), keepdim=True)
        spread = (centred.square() * weights).sum((1, 2, 3), keepdim=True).sqrt()
        return (centred * SPREAD / spread.clamp(min=SPREAD / MAX_GAIN) + MEAN).clamp(0, 1) * shown


def dark_channel(pictures: Tensor, patch_px: int = PATCH_PX) -> Tensor:
    """The least value of any colour near each pixel (He and others, 2009)."""
    lifted, reach = -pictures.amin(1, keepdim=True), patch_px // 2
    lifted = F.max_pool2d(lifted, (patch_px, 1), 1, (reach, 0))
    return -F.max_pool2d(lifted, (1, patch_px), 1, (0, reach))


def airlight(thumbnails: Tensor) -> Tensor:
    """The mean colour of the haziest pixels."""
    haziest = dark_channel(thumbnails, 3).flatten(2).topk(HAZIEST_PIXELS).indices
    colours = thumbnails.flatten(2).gather(2, haziest.expand(-1, 3, -1))
    return colours.mean(2)[..., None, None].clamp(min=0.05)


def dehazed(pictures: Tensor, light: Tensor, amount: Tensor) -> Tensor:
    transmission = (1 - amount * dark_channel(pictures / light)).clamp(min=LEAST_TRANSMISSION)
    return (pictures - light) / transmission + light


def sharpened(pictures: Tensor, amount: Tensor) -> Tensor:
    """By an unsharp mask. No gradient goes back through the blur, which would cost more than it."""
    offsets = torch.arange(BLUR_PX, device=pictures.device) - BLUR_PX // 2
    bell = (-offsets.square() / (2 * BLUR_SIGMA**2)).softmax(0)
    kernel = (bell[:, None] * bell).expand(3, 1, -1, -1)
    padded = F.pad(pictures.detach(), (BLUR_PX // 2,) * 4, "replicate")
    return pictures + amount * (pictures.detach() - F.conv2d(padded, kernel, groups=3))


class Dehazing(nn.Module):
    """small-ppe's: a small network looks at each picture and sets both amounts."""

    def __init__(self) -> None:
        super().__init__()
        widths = (3, 16, 32, 32, 32)
        layers = (
            layer
            for inputs, outputs in pairwise(widths)
            for layer in (nn.Conv2d(inputs, outputs, 3, 2, 1), nn.LeakyReLU(0.1))
        )
        self.look = nn.Sequential(*layers)
        self.choose = nn.Linear(widths[-1], 2)
        nn.init.constant_(self.choose.bias, -1.0)

    def forward(self, pictures: Tensor) -> Tensor:
        thumbnails = F.interpolate(pictures, (THUMBNAIL_PX,) * 2, mode="bilinear")
        amounts = self.choose(self.look(thumbnails).mean((2, 3))).float().sigmoid()
        haze, sharpness = amounts[..., None, None].split(1, 1)
        with torch.autocast(pictures.device.type, enabled=False):
            clear = dehazed(pictures, airlight(thumbnails), MAX_DEHAZING * haze)
            return sharpened(clear, MAX_SHARPENING * sharpness).clamp(0, 1)


ENHANCEMENTS = {"none": nn.Identity, "levels": Levels, "dehazing": Dehazing}
