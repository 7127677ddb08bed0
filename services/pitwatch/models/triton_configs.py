"""Describe one version of a repository to Triton: each model, and the ensemble that joins them."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path
from typing import Any, NamedTuple

from pitwatch.errors import BadInput
from pitwatch.files import write_whole
from pitwatch.models.detector import MIN_SIDE_PX, USUAL_SHAPE
from pitwatch.models.enhancer import CURVE_LEVELS
from pitwatch.models.repository import (
    DECODE,
    ENHANCER,
    ENSEMBLE,
    MAX_BOXES,
    MODEL_FILE,
    PAD_TO_PX,
    PICTURES,
    RESERVED,
    TRUNK,
    Repository,
    open_repository,
    read_file,
)
from pitwatch.models.running import read_model

IMAGE_FILE = "image.file"  # the bytes of a JPEG or PNG; no model's name has a dot
IMAGE_CURVE = "image.curve"  # optional: the enhancer's tone curve
IMAGE_TONED = "image.toned"  # what the trunk reads; a standalone detector reads the plain picture
IMAGE_SIZE = "image.size"  # its width and height
IMAGE_THUMBNAIL = "image.thumbnail"  # what the enhancer reads
TONE_CURVE = "tone.curve"  # and what it gives
CONFIG_FILE = "config.pbtxt"
SCRIPT_FILE = "model.py"
MAX_BATCH = 16
GPU_QUEUE_DELAY_US = 5000  # for other cameras' frames to join a batch
# On a CPU a few pictures in a row find the model still in the cache. More would only keep the next
# step and the other instances waiting.
_CPU_BATCHING = "dynamic_batching { preferred_batch_size: 4 max_queue_delay_microseconds: 3000 }"

_PORT_OPTIONS = {IMAGE_FILE: " allow_ragged_batch: true", IMAGE_CURVE: " optional: true"}
_TYPES = {"u8": "UINT8", "i8": "INT8", "f16": "FP16", "f32": "FP32"}
# Only for the trunk: suppression moves boxes further apart than half precision can count.
_TENSORRT = """optimization {
  execution_accelerators {
    gpu_execution_accelerator {
      name: "tensorrt"
      parameters { key: "precision_mode" value: "FP16" }
      parameters { key: "max_workspace_size_bytes" value: "1073741824" }
    }
  }
}"""


class Profile(StrEnum):
    CPU = "cpu"
    GPU = "gpu"


class Tensor(NamedTuple):
    name: str
    data_type: str
    dims: list[int]  # without the batch


@dataclass(frozen=True)
class Step:
    name: str
    version: int
    inputs: list[Tensor]
    outputs: list[Tensor]
    files: Mapping[str, bytes]  # of its version's folder
    settings: list[str]
    batched: bool = True

    @property
    def digest(self) -> str:
        digest = hashlib.sha256(self.config(self.name).encode())
        for data in self.files.values():
            digest.update(data)
        return digest.hexdigest()[:8]

    def config(self, name: str) -> str:
        lines = [
            f'name: "{name}"',
            f"max_batch_size: {MAX_BATCH if self.batched else 0}",
            f"version_policy {{ specific {{ versions: {self.version} }} }}",
            *_ports(self.inputs, self.outputs, [] if self.batched else [1]),
            *self.settings,
        ]
        return "\n".join([*lines, ""])


def steps_of(repository: Repository, profile: Profile | None, instances: int = 1) -> list[Step]:
    """With no profile: ONNX Runtime, on whatever device Triton finds."""
    for model in repository.detectors:
        if model.name in RESERVED:
            raise BadInput(f"{model.path}: a detector cannot be named '{model.name}'")
    trunk = _model_step(TRUNK, repository.trunk_version, repository.trunk, True, profile, instances)
    detectors = [
        _model_step(model.name, model.version, model.path, not model.standalone, profile, instances)
        for model in repository.detectors
    ]
    # Features that no head reads would be copied out for every frame all the same.
    read = {tensor.name for step in detectors for tensor in step.inputs}
    trunk = replace(trunk, outputs=[tensor for tensor in trunk.outputs if tensor.name in read])
    shapes = _usual_shapes(repository)
    return [
        _decode_step(instances, PICTURES in read),
        *(_warmed(step, shapes) for step in (trunk, *detectors)),
    ]


def ensemble_config(name: str, steps: Mapping[str, Step]) -> str:
    """Steps by the names under which they are served: decode, the trunk, then the detectors."""
    decode, _, *detectors = steps.values()
    outputs = [decode.outputs[-1], *(step.outputs[0] for step in detectors)]
    return _ensemble(name, decode.inputs, outputs, steps, {TRUNK: {PICTURES: IMAGE_TONED}})


def enhancer_step(repository: Repository, profile: Profile | None) -> Step | None:
    if path := repository.enhancer:
        return _model_step(ENHANCER, int(path.parent.name), path, True, profile, 1)
    return None


def enhancer_config(name: str, served: str, step: Step) -> str:
    """An ensemble of one step, so that preprocess finds it by the same names in any profile."""
    [given], [curves] = step.inputs, step.outputs
    inputs, outputs = [given._replace(name=IMAGE_THUMBNAIL)], [curves._replace(name=TONE_CURVE)]
    renamed = {given.name: IMAGE_THUMBNAIL, curves.name: TONE_CURVE}
    return _ensemble(name, inputs, outputs, {served: step}, {ENHANCER: renamed})


def _ensemble(
    name: str,
    inputs: list[Tensor],
    outputs: list[Tensor],
    steps: Mapping[str, Step],
    renamed_by_step: Mapping[str, Mapping[str, str]],
) -> str:
    # A request is one picture. The steps batch across requests, whose files differ in length.
    lines = [f'name: "{name}"', 'platform: "ensemble"', "max_batch_size: 1"]
    lines += [*_ports(inputs, outputs, []), "ensemble_scheduling {"]
    for served, step in steps.items():
        renamed = renamed_by_step.get(step.name, {})
        lines += ["  step {", f'    model_name: "{served}"', f"    model_version: {step.version}"]
        lines += [
            f'    {side}_map {{ key: "{key}" value: "{renamed.get(key, key)}" }}'
            for side, tensors in (("input", step.inputs), ("output", step.outputs))
            for key, _, _ in tensors
        ]
        lines.append("  }")
    return "\n".join([*lines, "}", ""])


def write_configs(folder: Path) -> None:
    """Make the repository itself one that Triton can serve, at the version that serves."""
    repository = open_repository(folder)
    steps = {step.name: step for step in steps_of(repository, None)}
    described = list(steps.values())
    if enhancer := enhancer_step(repository, None):
        described.append(enhancer)
    for step in described:
        write_whole(folder / step.name / CONFIG_FILE, step.config(step.name).encode())
    write_whole(folder / DECODE / "1" / SCRIPT_FILE, steps[DECODE].files[SCRIPT_FILE])
    write_whole(folder / ENSEMBLE / CONFIG_FILE, ensemble_config(ENSEMBLE, steps).encode())
    # Triton wants a version folder for an ensemble too, and git keeps no empty one.
    write_whole(folder / ENSEMBLE / "1" / ".keep", b"")


def _decode_step(instances: int, plain_too: bool) -> Step:
    settings = [
        'backend: "python"',
        f"instance_group {{ count: {instances} kind: KIND_CPU }}",
        _CPU_BATCHING,
        f'parameters {{ key: "pad_to_px" value {{ string_value: "{PAD_TO_PX}" }} }}',
        f'parameters {{ key: "min_side_px" value {{ string_value: "{MIN_SIDE_PX}" }} }}',
    ]
    inputs = [Tensor(IMAGE_FILE, "UINT8", [-1]), Tensor(IMAGE_CURVE, "UINT8", [CURVE_LEVELS])]
    outputs = [
        Tensor(name, "UINT8", [-1, -1, 3]) for name in (IMAGE_TONED, PICTURES)[: 1 + plain_too]
    ]
    outputs.append(Tensor(IMAGE_SIZE, "INT32", [2]))
    files = {SCRIPT_FILE: _script("triton_decode.py")}
    return Step(DECODE, 1, inputs, outputs, files, settings)


def _model_step(
    name: str, version: int, path: Path, batched: bool, profile: Profile | None, instances: int
) -> Step:
    model = read_model(path)
    inputs, outputs = ([_tensor(port) for port in ports] for ports in (model.inputs, model.outputs))
    if name not in (TRUNK, ENHANCER):
        outputs = [Tensor(name, "FP32", [MAX_BOXES, 6])]
    files = {MODEL_FILE: read_file(path)}
    settings = [f'backend: "{"python" if profile is Profile.CPU else "onnxruntime"}"']
    if profile:
        settings.append(f"instance_group {{ count: {instances} kind: KIND_{profile.name} }}")
    if profile is Profile.CPU:
        files[SCRIPT_FILE] = _script("triton_openvino.py")
    gpu_trunk = profile is Profile.GPU and name == TRUNK
    if gpu_trunk:
        settings.append(_TENSORRT)
    if batched and profile is Profile.CPU:
        settings.append(_CPU_BATCHING)
    elif batched:
        delay_us = GPU_QUEUE_DELAY_US if gpu_trunk else 0
        settings.append(f"dynamic_batching {{ max_queue_delay_microseconds: {delay_us} }}")
    return Step(name, version, inputs, outputs, files, settings, batched)


def _usual_shapes(repository: Repository) -> dict[str, list[int]]:
    trunk = read_model(repository.trunk)
    trunk.reshape([1, *USUAL_SHAPE, 3])
    return {port.any_name: list(port.shape)[1:] for port in (*trunk.inputs, *trunk.outputs)}


def _warmed(step: Step, shapes: Mapping[str, list[int]]) -> Step:
    """It compiles for the usual picture before it is ready, so that no frame waits for that."""
    lines = ["model_warmup {", '  name: "usual"', "  batch_size: 1"]
    for name, data_type, _ in step.inputs:
        dims = shapes.get(name, [])
        value = f"data_type: TYPE_{data_type} dims: {dims if step.batched else [1, *dims]}"
        lines.append(f'  inputs {{ key: "{name}" value {{ {value} zero_data: true }} }}')
    return replace(step, settings=[*step.settings, *lines, "}"])


def _tensor(port: Any) -> Tensor:
    dims = [side.get_length() if side.is_static else -1 for side in port.partial_shape]
    return Tensor(port.any_name, _TYPES[port.element_type.get_type_name()], dims[1:])


def _ports(inputs: Iterable[Tensor], outputs: Iterable[Tensor], batch: list[int]) -> list[str]:
    return [
        f'{side} {{ name: "{name}" data_type: TYPE_{data_type} dims: {batch + dims}'
        f"{_PORT_OPTIONS.get(name, '')} }}"
        for side, tensors in (("input", inputs), ("output", outputs))
        for name, data_type, dims in tensors
    ]


def _script(name: str) -> bytes:
    return Path(__file__).with_name(name).read_bytes()
