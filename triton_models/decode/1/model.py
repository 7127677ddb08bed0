"""The ensemble's first step: a JPEG or PNG file to the padded, enhanced picture.

It runs inside Triton's Python backend, which has no pitwatch to import.
"""

import io
import json
from typing import Any

import numpy as np
import triton_python_backend_utils as triton
from PIL import Image

MAX_PIXELS = 40_000_000
LARGE_BLOCK_BYTES = 30 * 2**20


class TritonPythonModel:
    def initialize(self, given: dict[str, str]) -> None:
        config = json.loads(given["model_config"])
        parameters = config["parameters"]
        self._plain_too = "pictures" in {output["name"] for output in config["output"]}
        self._step = int(parameters["pad_to_px"]["string_value"])
        self._least = int(parameters["min_side_px"]["string_value"])
        # Once it has freed a block this large, glibc keeps smaller ones. Faulting in new pages for
        # each picture took as long as decoding it.
        np.empty(LARGE_BLOCK_BYTES, np.uint8)

    def execute(self, requests: list[Any]) -> list[Any]:
        return [self._answer(request) for request in requests]

    def _answer(self, request: Any) -> Any:
        data = triton.get_input_tensor_by_name(request, "image.file").as_numpy().tobytes()
        try:
            with Image.open(io.BytesIO(data), formats=("JPEG", "PNG")) as image:
                width, height = image.size
                if width * height > MAX_PIXELS:
                    raise ValueError(f"it has more than {MAX_PIXELS:,} pixels")
                plain = image.convert("RGB")
        except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
            cause = f"The picture cannot be read: {error}"
            refusal = triton.TritonError(cause, triton.TritonError.INVALID_ARG)
            return triton.InferenceResponse(error=refusal)
        curve = triton.get_input_tensor_by_name(request, "image.curve")
        toned = plain if curve is None else plain.point(curve.as_numpy()[0].tolist() * 3)
        outputs = {
            "image.size": np.array([[width, height]], np.int32),
            "image.toned": self._padded(toned),
        }
        if self._plain_too:
            outputs["pictures"] = self._padded(plain)
        return triton.InferenceResponse([triton.Tensor(*output) for output in outputs.items()])

    def _padded(self, image: Image.Image) -> Any:
        width, height = image.size
        shape = (max(self._least, side + -side % self._step) for side in (height, width))
        padded = np.zeros((1, *shape, 3), np.uint8)
        pixels = np.frombuffer(image.tobytes("raw", "BGR"), np.uint8)
        padded[0, :height, :width] = pixels.reshape(height, width, 3)
        return padded
