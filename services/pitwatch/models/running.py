"""Run one ONNX model with OpenVINO, a picture at a time."""

import math
import os
import threading
import time
from pathlib import Path
from typing import Any

import numpy as np
import openvino as ov
from numpy.typing import NDArray

from pitwatch.errors import BadInput
from pitwatch.models.repository import read_file
from pitwatch.pictures import Picture

MAX_COMPILED_SHAPES = 48  # each with a set of heads

Outputs = tuple[NDArray[Any], ...]


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def read_model_bytes(data: bytes) -> Any:
    return ov.Core().read_model(data)


def read_model(path: Path) -> Any:
    try:
        return read_model_bytes(read_file(path))
    except RuntimeError:
        raise BadInput(f"{path}: is not an ONNX model that can be run") from None


class PictureModel:
    """A model that takes one picture on one core. Any number of threads may call."""

    def __init__(self, model: Any, exact: bool = False) -> None:
        self._exact = exact
        self._core = ov.Core()
        self._model = model
        self._compiling = threading.Lock()
        # A model compiled for one shape runs faster than one that takes any.
        self._compiled: dict[tuple[object, ...], tuple[Any, list[Any]]] = {}
        self._used_at: dict[tuple[object, ...], float] = {}

    def __call__(self, picture: Picture, outputs: tuple[int, ...] | None = None) -> Outputs:
        """Given the places of some outputs, it spends nothing on the others."""
        compiled, idle = self.compiled_for(picture, outputs)
        try:
            request = idle.pop()
        except IndexError:
            request = compiled.create_infer_request()
        given: Outputs = request.infer(picture[None], share_inputs=True).to_tuple()
        idle.append(request)
        return given

    def compiled_for(
        self, picture: Picture, outputs: tuple[int, ...] | None
    ) -> tuple[Any, list[Any]]:
        key = picture.shape[0], picture.shape[1], outputs
        # Compiling takes most of a second, for which pictures of other shapes must not wait.
        entry = self._compiled.get(key) or self._add(*key)
        self._used_at[key] = time.monotonic()
        return entry

    def _add(
        self, height: int, width: int, outputs: tuple[int, ...] | None
    ) -> tuple[Any, list[Any]]:
        key = height, width, outputs
        with self._compiling:
            if key not in self._compiled:
                if len(self._compiled) >= MAX_COMPILED_SHAPES:
                    stalest = min(self._compiled, key=lambda one: self._used_at.get(one, math.inf))
                    del self._compiled[stalest]
                    self._used_at.pop(stalest, None)
                self._compiled[key] = self._compile(*key)
            return self._compiled[key]

    def _compile(
        self, height: int, width: int, outputs: tuple[int, ...] | None
    ) -> tuple[Any, list[Any]]:
        model = self._model.clone()
        if outputs:
            results = model.get_results()
            model = ov.Model([results[place] for place in outputs], model.get_parameters()).clone()
        model.reshape([1, height, width, 3])
        settings: dict[str, Any] = {
            "INFERENCE_NUM_THREADS": 1,
            "NUM_STREAMS": 1,
            "ENABLE_CPU_PINNING": False,
        }
        # A float model runs in bf16 where the processor has it. In an int8 one that gains nothing.
        if self._exact or any(node.get_type_name() == "FakeQuantize" for node in model.get_ops()):
            settings["INFERENCE_PRECISION_HINT"] = "f32"
        compiled = self._core.compile_model(model, "CPU", settings)
        # Under the lock: OpenVINO's bindings deadlock if two threads make their first call at once.
        first = compiled.create_infer_request()
        first.infer(np.zeros((1, height, width, 3), np.uint8), share_inputs=True).to_tuple()
        return compiled, [first]
