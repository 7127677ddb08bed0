"""Run one ONNX model with OpenVINO, a picture at a time."""

import functools
import os
import threading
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
        self._compiled = functools.lru_cache(MAX_COMPILED_SHAPES)(self._compile)

    def __call__(self, picture: Picture, outputs: tuple[int, ...] | None = None) -> Outputs:
        """Given the places of some outputs, it spends nothing on the others."""
        with self._compiling:
            compiled, idle = self._compiled(*picture.shape[:2], outputs)
            request = idle.pop() if idle else compiled.create_infer_request()
        given: Outputs = request.infer(picture[None], share_inputs=True).to_tuple()
        idle.append(request)
        return given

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
