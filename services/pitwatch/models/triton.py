"""Run one version of the models on a Triton server."""

import logging
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import cv2
import numpy as np
import tritonclient.grpc as triton
from numpy.typing import NDArray

from pitwatch.errors import BadInput
from pitwatch.metrics import TRITON_FAILURES
from pitwatch.models.detector import Answer
from pitwatch.models.enhancer import CURVE_LEVELS, thumbnail_of
from pitwatch.models.repository import Repository
from pitwatch.models.triton_configs import (
    IMAGE_CURVE,
    IMAGE_FILE,
    IMAGE_SIZE,
    IMAGE_THUMBNAIL,
    TONE_CURVE,
)
from pitwatch.models.triton_folder import enhancer_name, ensemble_name
from pitwatch.pictures import Picture, Size

IN_FLIGHT = 16
ANSWER_WITHIN_S = 5.0  # a frame any older is of no use, and the stage must not hang
FIRST_ANSWER_WITHIN_S = 120.0  # TensorRT builds an engine for each new shape
LOADED_WITHIN_S = 120.0
CHANNEL = [
    ("grpc.max_send_message_length", -1),
    ("grpc.enable_http_proxy", 0),
    # gRPC would wait up to two minutes between tries, and for ever on a link that was cut.
    ("grpc.max_reconnect_backoff_ms", 1000),
    ("grpc.min_reconnect_backoff_ms", 2000),
    ("grpc.keepalive_time_ms", 300_000),
    ("grpc.keepalive_timeout_ms", 5000),
    # With a headless service, every replica of Triton gets its share.
    ("grpc.lb_policy_name", "round_robin"),
]

log = logging.getLogger(__name__)


class Triton:
    """One connection, shared by the runners of every version."""

    def __init__(self, address: str) -> None:
        self.address = address
        self.client = triton.InferenceServerClient(address, channel_args=CHANNEL)
        self.pool = ThreadPoolExecutor(IN_FLIGHT, "triton")
        self._failing = False

    def note(self, error: Any = None) -> None:
        """How a request ended. Every failure is counted, and the first of a run is logged."""
        if error:
            TRITON_FAILURES.labels(str(error.status()).removeprefix("StatusCode.")).inc()
            if not self._failing:
                log.warning("Triton gave no result: %s", error.message())
        self._failing = bool(error)

    def problem(self, repository: Repository) -> str:
        """Empty if this version can be run."""
        try:
            ready = self.client.is_model_ready(ensemble_name(repository), client_timeout=2)
        except triton.InferenceServerException:
            return f"Triton does not answer at {self.address}"
        return "" if ready else f"Triton has not loaded {ensemble_name(repository)}"

    def runner_once_loaded(self, repository: Repository) -> "TritonRunner":
        deadline = time.monotonic() + LOADED_WITHIN_S
        while problem := self.problem(repository):
            if time.monotonic() > deadline:
                raise BadInput(problem)
            time.sleep(0.2)
        return TritonRunner(self, repository)


class TritonEnhancer:
    """The small model that picks a tone curve, of whichever version is current."""

    def __init__(self, server: Triton, repository: Callable[[], Repository]) -> None:
        self._server = server
        self._repository = repository

    def ask(self, picture: Picture, answer: Callable[[bytes | None], None]) -> None:
        """Without waiting. The answer is None if Triton gave none in time."""
        repository = self._repository()
        if repository.enhancer is None:
            answer(b"")
            return

        def done(result: Any, error: Any) -> None:
            self._server.note(error)
            answer(None if error else result.as_numpy(TONE_CURVE).tobytes())

        thumbnails = thumbnail_of(picture)[None]
        given = triton.InferInput(IMAGE_THUMBNAIL, list(thumbnails.shape), "UINT8")
        self._server.client.async_infer(
            enhancer_name(repository),
            [given.set_data_from_numpy(thumbnails)],
            done,
            client_timeout=ANSWER_WITHIN_S,
        )


class TritonRunner:
    """Each picture is a request of its own, and Triton batches those of all cameras."""

    def __init__(self, server: Triton, repository: Repository) -> None:
        self._server = server
        self._ensemble = ensemble_name(repository)

    def __call__(
        self, pictures: NDArray[np.uint8], wanted: Collection[str], curves: Sequence[bytes]
    ) -> Mapping[str, NDArray[np.float32]]:
        def ask(picture: NDArray[np.uint8], curve: bytes) -> Answer:
            lossless = cv2.imencode(".png", picture)[1].tobytes()
            return self._ask(lossless, wanted, curve, FIRST_ANSWER_WITHIN_S)

        try:
            answers = list(self._server.pool.map(ask, pictures, curves))
        except triton.InferenceServerException as error:
            raise RuntimeError(error.message()) from None
        return {name: np.stack([answer.rows[name] for answer in answers]) for name in wanted}

    def from_jpegs(
        self, jpegs: Sequence[bytes], plans: Sequence[Collection[str]], curves: Sequence[bytes]
    ) -> list[Answer | None]:
        return list(self._server.pool.map(self._try, jpegs, plans, curves))

    def _try(self, jpeg: bytes, wanted: Collection[str], curve: bytes) -> Answer | None:
        try:
            answer = self._ask(jpeg, wanted, curve, ANSWER_WITHIN_S)
        except triton.InferenceServerException as error:
            self._server.note(error)
            return None
        self._server.note()
        return answer

    def _ask(self, file: bytes, wanted: Collection[str], curve: bytes, timeout_s: float) -> Answer:
        parts = {IMAGE_FILE: file} | ({IMAGE_CURVE: curve} if len(curve) == CURVE_LEVELS else {})
        given = [
            triton.InferInput(name, [1, len(data)], "UINT8").set_data_from_numpy(
                np.frombuffer(data, np.uint8)[None]
            )
            for name, data in parts.items()
        ]
        # Triton leaves out the steps whose outputs are not asked for.
        outputs = [triton.InferRequestedOutput(name) for name in (IMAGE_SIZE, *wanted)]
        result = self._server.client.infer(
            self._ensemble, given, outputs=outputs, client_timeout=timeout_s
        )
        size = Size(*result.as_numpy(IMAGE_SIZE)[0].tolist())
        return Answer(size, {name: result.as_numpy(name)[0] for name in wanted})
