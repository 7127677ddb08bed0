"""Record a step's forward and backward passes as a CUDA graph, and replay it.

These networks are so small that launching their thousands of kernels takes longer than running
them. A graph needs fixed shapes, so each label's objects are padded to a fixed number.
"""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from pitwatch_training.batches import Batch

SPARE = 1.6  # more objects than there is room for would mean recording again
LEAST_ROOM = 32
WARM_UP_PASSES = 2

# Leaves the gradients of a batch on the parameters, and gives its losses.
Passes = Callable[[Batch], dict[str, Tensor]]


class Replay:
    def __init__(self, passes: Passes, device: torch.device) -> None:
        self._passes = passes
        self._device = device
        self._rooms: list[int] = []

    def __call__(self, batch: Batch) -> dict[str, Tensor]:
        counts = np.diff(batch.firsts)
        if not self._rooms or (counts > self._rooms).any():
            wanted = (SPARE * counts).astype(int) + LEAST_ROOM
            self._rooms = np.maximum(wanted, self._rooms or 0).tolist()
            self._record(batch.padded(self._rooms).to(self._device))
        for fixed, given in zip(self._batch[:5], batch.padded(self._rooms)[:5], strict=True):
            fixed.copy_(given, non_blocking=True)
        self._graph.replay()
        return {name: loss.clone() for name, loss in self._losses.items()}

    def _record(self, batch: Batch) -> None:
        self._batch, self._graph = batch, torch.cuda.CUDAGraph()
        self._losses: dict[str, Tensor] = {}
        stream = torch.cuda.Stream()
        stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(stream):
            for _ in range(WARM_UP_PASSES):
                self._passes(batch)
        # Another thread pins the coming batches meanwhile.
        with torch.cuda.graph(self._graph, stream=stream, capture_error_mode="thread_local"):
            self._losses = self._passes(batch)
