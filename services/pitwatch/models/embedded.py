"""Run the repository's models in this process, with OpenVINO."""

import functools
from collections.abc import Collection, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import openvino as ov
from numpy.typing import NDArray

from pitwatch.cores import usable_cores
from pitwatch.errors import BadInput
from pitwatch.models.enhancer import toned
from pitwatch.models.repository import Repository
from pitwatch.models.running import Outputs, PictureModel, read_model
from pitwatch.pictures import Picture


class OpenVinoRunner:
    """The heads are joined to the trunk, as handing features over would cost more than they do.

    Only the heads that are wanted run. A picture uses one core, which gives the most frames a core.
    """

    def __init__(self, repository: Repository) -> None:
        self._heads = [head.name for head in repository.heads]
        self._joined = _joined(repository)
        self._standalone = {
            model.name: PictureModel(read_model(model.path))
            for model in repository.detectors
            if model.standalone
        }
        self._cores = usable_cores()
        self._pool = ThreadPoolExecutor(self._cores, "inference")

    def __call__(
        self, pictures: NDArray[np.uint8], wanted: Collection[str], curves: Sequence[bytes]
    ) -> Mapping[str, NDArray[np.float32]]:
        found = {
            name: self._run(model, list(pictures))[0]
            for name, model in self._standalone.items()
            if name in wanted
        }
        if places := tuple(place for place, name in enumerate(self._heads) if name in wanted):
            enhanced = list(map(toned, pictures, curves))
            outputs = self._run(self._joined, enhanced, places)
            found.update(zip((self._heads[place] for place in places), outputs, strict=True))
        return found

    def _run(
        self, model: PictureModel, pictures: list[Picture], outputs: tuple[int, ...] | None = None
    ) -> Outputs:
        # In the caller's thread: in the pool's, compiling would hold up every other caller.
        model.compiled_for(pictures[0], outputs)
        # On a CPU a batch gains nothing, so its pictures are spread over the cores.
        spread = self._pool.map if min(len(pictures), self._cores) > 1 else map
        rows = spread(functools.partial(model, outputs=outputs), pictures)
        return tuple(map(np.concatenate, zip(*rows, strict=True)))


def _joined(repository: Repository) -> PictureModel:
    trunk = read_model(repository.trunk)
    features = {out.any_name: out.node.input_value(0) for out in trunk.outputs}
    results = []
    for detector in repository.heads:
        head = read_model(detector.path)
        for given in head.inputs:
            feature = features.get(given.any_name)
            if feature is None or not (
                feature.get_element_type() == given.get_element_type()
                and feature.get_partial_shape().compatible(given.get_partial_shape())
            ):
                raise BadInput(f"{detector.path}: the trunk gives no such '{given.any_name}'")
            for reader in given.get_target_inputs():
                reader.replace_source_output(feature)
        if len(head.outputs) != 1:
            raise BadInput(f"{detector.path}: should have one output, its rows of boxes")
        results += head.get_results()
    return PictureModel(ov.Model(results, trunk.get_parameters()))
