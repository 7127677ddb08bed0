"""Frames a second on one GPU at 640x384: PyTorch in half precision, replayed as a CUDA graph.

Weights are untrained, which changes no timing. Ours include suppression, and the peer's does not.
"""

from collections.abc import Callable
from itertools import pairwise

import pitwatch  # noqa: F401 - it switches telemetry off, so it comes before the peer's imports

# isort: split
import torch
from torch import Tensor, nn
from torch.nn.utils import fuse_conv_bn_eval

import peer
from pitwatch.models.detector import USUAL_SHAPE
from pitwatch_training.network import Network
from pitwatch_training.recipe import load_recipe
from pitwatch_training.suppression import BestBoxes
from pitwatch_training.weights import build

BATCHES = (1, 16)
REPLAYS = 50

Detect = Callable[[Tensor], object]


def fused(network: nn.Module) -> nn.Module:
    """Each batch norm goes into the convolution before it, as in any export."""
    for parent in list(network.eval().modules()):
        for (first, conv), (second, norm) in pairwise(list(parent.named_children())):
            if isinstance(conv, nn.Conv2d) and isinstance(norm, nn.BatchNorm2d):
                setattr(parent, first, fuse_conv_bn_eval(conv, norm))
                setattr(parent, second, getattr(norm, "act", nn.Identity()))
    return network.to("cuda", memory_format=torch.channels_last)


def ours(name: str) -> Detect:
    network = fused(build(load_recipe(name).network))
    if not isinstance(network, Network):
        return network
    best = {name: BestBoxes(head).cuda() for name, head in network.recipe.heads.items()}
    return lambda pictures: [best[name](*grids) for name, grids in network(pictures).items()]


def yolo11n() -> Detect:
    peer.keep_offline()
    from ultralytics.nn.tasks import DetectionModel

    network = DetectionModel("yolo11n.yaml", nc=peer.CLASSES, verbose=False).eval()
    network.fuse(verbose=False).to("cuda", memory_format=torch.channels_last)
    return lambda pictures: network(pictures.permute(0, 3, 1, 2).half() / 255)


def frames_a_second(detect: Detect, batch: int) -> float:
    pictures = torch.randint(256, (batch, *USUAL_SHAPE, 3), dtype=torch.uint8, device="cuda")
    graph = torch.cuda.CUDAGraph()
    with torch.no_grad(), torch.autocast("cuda", torch.float16):
        for _ in range(3):
            detect(pictures)
        with torch.cuda.graph(graph):
            detect(pictures)
        graph.replay()
        start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        start.record()
        for _ in range(REPLAYS):
            graph.replay()
        end.record()
        end.synchronize()
    return 1000 * REPLAYS * batch / start.elapsed_time(end)


def main() -> None:
    print(torch.cuda.get_device_name(), "at batches of", *BATCHES)
    contenders = {name: ours(name) for name in ("shipped", "small-ppe", "small-ppe+baseline")}
    for name, detect in (contenders | {"YOLO11n": yolo11n()}).items():
        print(f"{name:<20}", *(f"{frames_a_second(detect, batch):8.0f}" for batch in BATCHES))


if __name__ == "__main__":
    main()
