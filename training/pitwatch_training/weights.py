"""Weights on disk, as safetensors: opening such a file runs no code from it."""

import json
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from pitwatch.errors import BadInput
from pitwatch.files import write_whole
from pitwatch_training.designs import Design, PaperRecipe, design_of
from pitwatch_training.network import Network
from pitwatch_training.papers.network import PaperNetwork

TRAINABLE_FILE = "trainable.safetensors"  # beside the trunk, and each head that a site trains

AnyNetwork = Network | PaperNetwork


def tensor_bytes(tensors: Mapping[str, Tensor], notes: dict[str, str]) -> bytes:
    return save({name: value.contiguous() for name, value in tensors.items()}, notes)


def write_tensors(path: Path, tensors: Mapping[str, Tensor], notes: dict[str, str]) -> None:
    """Whole or not at all, so that a killed run keeps its last checkpoint."""
    write_whole(path, tensor_bytes(tensors, notes))


def read_tensors(path: Path, kind: str = "network") -> tuple[dict[str, Tensor], dict[str, str]]:
    try:
        with safe_open(path, "pt") as file:
            names = file.keys()
            tensors, notes = {name: file.get_tensor(name) for name in names}, file.metadata()
    except (OSError, SafetensorError) as error:
        raise BadInput(f"{path}: cannot be read as weights: {error}") from None
    if not notes or kind not in notes:
        raise BadInput(f"{path}: was not written by `pitwatch train`")
    return tensors, notes


def optimiser_tensors(optimiser: torch.optim.Optimizer) -> dict[str, Tensor]:
    states = optimiser.state_dict()["state"].items()
    return {f"{index}/{name}": value for index, state in states for name, value in state.items()}


def in_parts(tensors: Mapping[str, Tensor]) -> dict[str, dict[str, Tensor]]:
    """A checkpoint's tensors, which are named 'part/name'."""
    parts: dict[str, dict[str, Tensor]] = defaultdict(dict)
    for key, value in tensors.items():
        part, name = key.split("/")
        # The fused optimiser needs its state laid out as the parameters are.
        layout = torch.channels_last if value.ndim == 4 else torch.contiguous_format
        parts[part][name] = value.clone(memory_format=layout)
    return parts


def restore_optimiser(
    optimiser: torch.optim.Optimizer, parts: Mapping[str, dict[str, Tensor]]
) -> None:
    state = {int(index): values for index, values in parts.items()}
    optimiser.load_state_dict(optimiser.state_dict() | {"state": state})


def network_bytes(network: AnyNetwork) -> bytes:
    return tensor_bytes(network.state_dict(), {"network": network.recipe.model_dump_json()})


def save_network(network: AnyNetwork, path: Path) -> None:
    write_whole(path, network_bytes(network))


def build(design: Design, fresh: bool = False) -> AnyNetwork:
    """Only a fresh one fetches its backbone's pretrained weights."""
    if isinstance(design, PaperRecipe):
        return PaperNetwork(design)
    return Network(design, fresh and design.pretrained)


def load_network(path: Path) -> AnyNetwork:
    tensors, notes = read_tensors(path)
    try:
        network = build(design_of(json.loads(notes["network"])))
        network.load_state_dict(tensors)
    except (ValueError, RuntimeError):
        raise BadInput(f"{path}: holds no plain weights; use a run's weights.safetensors") from None
    return network.eval()


def adopt(network: AnyNetwork, path: Path) -> set[str]:
    """Take the weights that fit, but those of labels that have changed. Gives their names."""
    earlier = load_network(path)
    given, own = earlier.state_dict(), network.state_dict()
    if isinstance(network, Network) and isinstance(earlier, Network):
        theirs, ours = earlier.recipe.heads, network.recipe.heads
        new = [f"heads.{n}." for n in ours if n in theirs and theirs[n].labels != ours[n].labels]
    else:
        # The heads' boxes are in units of their anchors, so the two are taken together or not.
        both = [
            one.recipe.model_dump(include={"labels", "anchors", "strides"})
            for one in (earlier, network)
        ]
        new = ["heads.", "anchors"] * (both[0] != both[1])
    fitting = {
        name: given[name]
        for name, value in own.items()
        if name in given and given[name].shape == value.shape and not name.startswith(tuple(new))
    }
    if any(name.startswith("backbone.") and name not in fitting for name in own):
        raise BadInput(f"{path}: its backbone is not the recipe's")
    network.load_state_dict(fitting, strict=False)
    return set(fitting)
