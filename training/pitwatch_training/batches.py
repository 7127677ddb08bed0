"""Canvases as tensors, drawn for a GPU by other processes while this one trains."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, Self

import numpy as np
import psutil
import torch
from torch import Tensor
from torch.utils.data import DataLoader, IterableDataset, get_worker_info

from pitwatch.errors import BadInput
from pitwatch_training.composites.pasting import keep_decoded
from pitwatch_training.mosaic import MAP_STRIDE, Canvas, Mosaics

DECODED_SHARE = 0.25  # of the free memory
NOWHERE = (-1000.0, -1000.0, -990.0, -990.0)


class Batch(NamedTuple):
    """Objects are in order of label, so that a head takes its own without waiting for a GPU."""

    pixels: Tensor
    known: Tensor  # picture, row, column, label
    boxes: Tensor
    labels: Tensor
    pictures: Tensor  # that each object is in
    firsts: Sequence[int]  # by label, the place of its first object; then the count of all

    @classmethod
    def of(cls, canvases: Sequence[Canvas]) -> Self:
        labels = np.concatenate([canvas.labels for canvas in canvases])
        order = labels.argsort(kind="stable")
        pictures = np.repeat(range(len(canvases)), [len(canvas.labels) for canvas in canvases])
        known = np.stack([canvas.known for canvas in canvases])
        return cls(
            torch.from_numpy(np.stack([canvas.pixels for canvas in canvases])),
            torch.from_numpy(known),
            torch.from_numpy(np.concatenate([canvas.boxes for canvas in canvases])[order]),
            torch.from_numpy(labels[order]),
            torch.from_numpy(pictures[order]),
            labels[order].searchsorted(range(known.shape[-1] + 1)).tolist(),
        )

    def to(self, device: torch.device) -> "Batch":
        pixels, known, boxes, labels, pictures = (t.to(device, non_blocking=True) for t in self[:5])
        return Batch(pixels, known, boxes, labels, pictures, self.firsts)

    def part(self, first_label: int, count: int) -> "Batch":
        """Only these labels, numbered from nought."""
        firsts = self.firsts[first_label : first_label + count + 1]
        own = slice(firsts[0], firsts[-1])
        return Batch(
            self.pixels,
            self.known[..., first_label : first_label + count],
            self.boxes[own],
            self.labels[own] - first_label,
            self.pictures[own],
            [first - firsts[0] for first in firsts],
        )

    def padded(self, rooms: Sequence[int]) -> "Batch":
        """With so many objects of each label. Those added lie off the canvas and teach nothing."""
        firsts = np.cumsum([0, *rooms])
        shifts = np.repeat(firsts[:-1] - self.firsts[:-1], np.diff(self.firsts))
        places = torch.from_numpy(shifts + np.arange(len(shifts)))
        boxes = torch.tensor(NOWHERE).repeat(firsts[-1], 1)
        labels = torch.from_numpy(np.repeat(range(len(rooms)), rooms))
        pictures = torch.zeros_like(labels)
        boxes[places], pictures[places] = self.boxes, self.pictures
        return Batch(self.pixels, self.known, boxes, labels, pictures, firsts.tolist())

    def known_at(self, centres: Tensor) -> Tensor:
        """By picture, point and label."""
        columns, rows = (centres / MAP_STRIDE).long().unbind(-1)
        return self.known[:, rows, columns]


class Feed(IterableDataset[Batch | BadInput]):
    def __init__(self, mosaics: Mosaics, size: int, device: torch.device) -> None:
        self._mosaics = mosaics
        self._size = size
        self._on_gpu = device.type == "cuda"
        self.settled = torch.zeros((), dtype=torch.bool).share_memory_()

    def batches(self) -> Iterator[Batch]:
        """A GPU needs every other core to keep it fed. A CPU has none to spare."""
        if self._on_gpu:
            keep_decoded(self._mosaics.paths, DECODED_SHARE * psutil.virtual_memory().available)
        workers = torch.get_num_threads() - 1 if self._on_gpu else 0
        for batch in DataLoader(self, None, num_workers=workers, pin_memory=self._on_gpu):
            if isinstance(batch, BadInput):
                raise batch
            yield batch

    def __iter__(self) -> Iterator[Batch | BadInput]:
        mosaics = self._mosaics
        if worker := get_worker_info():
            mosaics.rng = mosaics.rng.spawn(worker.num_workers)[worker.id]
        try:
            while True:
                mosaics.settled = bool(self.settled)
                yield Batch.of([mosaics.draw() for _ in range(self._size)])
        except BadInput as error:
            yield error  # raised here, it would reach the user inside a traceback
