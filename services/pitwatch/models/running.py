"""Run one ONNX model with OpenVINO, a picture at a time."""

import threading
import time
from pathlib import Path
from queue import SimpleQueue
from typing import Any

import numpy as np
import openvino as ov
from numpy.typing import NDArray

from pitwatch.cores import usable_cores
from pitwatch.errors import BadInput
from pitwatch.models.repository import read_file
from pitwatch.pictures import Picture

MAX_COMPILED_SHAPES = 48  # each with a set of heads
MAX_COPIES = 8  # of one shape; Python's lock would leave any more idle
STRETCHED_SHARE, STRETCHED_FOR_S = 0.5, 2.0

Outputs = tuple[NDArray[Any], ...]
Form = tuple[int, int, tuple[int, ...] | None]  # a height, a width, and the places of outputs


def read_model_bytes(data: bytes) -> Any:
    return ov.Core().read_model(data)


def read_model(path: Path) -> Any:
    try:
        return read_model_bytes(read_file(path))
    except RuntimeError:
        raise BadInput(f"{path}: is not an ONNX model that can be run") from None


class Copies:
    """A model compiled for one form. OpenVINO runs one picture at a time in each copy."""

    def __init__(self, first: Any) -> None:
        self.idle: SimpleQueue[Any] = SimpleQueue()
        self.count = 0
        self.used_at = time.monotonic()
        self.add(first)

    def add(self, request: Any) -> None:
        self.count += 1
        self.idle.put(request)


class PictureModel:
    """A model that takes one picture on one core. Any number of threads may call.

    A copy takes 30 MB, so another is made only when callers have kept those that there are busy.
    """

    def __init__(self, model: Any, exact: bool = False) -> None:
        self._exact = exact
        self._core = ov.Core()
        self._model = model
        self._compiling = threading.Lock()
        # A model compiled for one shape runs faster than one that takes any.
        self._compiled: dict[Form, Copies] = {}
        self._most_copies = min(usable_cores(), MAX_COPIES)
        self._busy_s, self._busy_since = 0.0, time.monotonic()

    def __call__(self, picture: Picture, outputs: tuple[int, ...] | None = None) -> Outputs:
        """Given the places of some outputs, it spends nothing on the others."""
        copies = self.compiled_for(picture, outputs)
        if copies.idle.empty() and copies.count < self._most_copies and self._is_stretched():
            form = picture.shape[0], picture.shape[1], outputs
            # No daemon: one that is killed inside OpenVINO at exit aborts the process.
            threading.Thread(target=self._copy, args=(form, copies), daemon=False).start()
        request = copies.idle.get()
        started = time.monotonic()
        try:
            given: Outputs = request.infer(picture[None], share_inputs=True).to_tuple()
        finally:
            copies.idle.put(request)
        copies.used_at = time.monotonic()
        self._busy_s += (copies.used_at - started) / copies.count
        return given

    def compiled_for(self, picture: Picture, outputs: tuple[int, ...] | None) -> Copies:
        form = picture.shape[0], picture.shape[1], outputs
        # Compiling takes most of a second, for which pictures of other shapes must not wait.
        return self._compiled.get(form) or self._add(form)

    def _is_stretched(self) -> bool:
        now = time.monotonic()
        if now - self._busy_since < STRETCHED_FOR_S or self._compiling.locked():
            return False
        share = self._busy_s / (now - self._busy_since)
        self._busy_s, self._busy_since = 0.0, now
        return share > STRETCHED_SHARE

    def _copy(self, form: Form, copies: Copies) -> None:
        with self._compiling:
            if copies.count < self._most_copies:
                copies.add(self._compile(*form))

    def _add(self, form: Form) -> Copies:
        with self._compiling:
            compiled = self._compiled
            if form not in compiled:
                if len(compiled) >= MAX_COMPILED_SHAPES:
                    del compiled[min(compiled, key=lambda one: compiled[one].used_at)]
                compiled[form] = Copies(self._compile(*form))
            return compiled[form]

    def _compile(self, height: int, width: int, outputs: tuple[int, ...] | None) -> Any:
        """A request, which has been run once."""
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
        return first
