"""The repository as Triton sees it."""

import shutil
from dataclasses import replace

import pytest
from google.protobuf import text_format
from tritonclient.grpc.model_config_pb2 import ModelConfig, ModelInstanceGroup

from pitwatch.errors import BadInput
from pitwatch.models.repository import open_repository, shipped_folder
from pitwatch.models.triton_configs import Profile
from pitwatch.models.triton_folder import KEPT_VERSIONS, TritonFolder, ensemble_name


def configs_in(folder):
    """Parsed with Triton's own schema, which refuses any field or value that it lacks."""
    paths = folder.glob("*/config.pbtxt")
    return {p.parent.name: text_format.Parse(p.read_text(), ModelConfig()) for p in paths}


@pytest.mark.parametrize("profile", [None, *Profile])
def test_each_profile_fits_tritons_schema_and_its_ensemble_joins_up(tmp_path, profile):
    folder = tmp_path if profile else shipped_folder()
    if profile:
        TritonFolder(folder, profile, instances=2).follow(None)
    configs = configs_in(folder)
    assert all(name == config.name for name, config in configs.items())
    ensembles = {n.partition("-")[0]: c for n, c in configs.items() if c.platform == "ensemble"}
    assert ensembles.keys() == ({"detectors", "enhancer"} if profile else {"detectors"})
    for ensemble in ensembles.values():
        tensors = {port.name: (port.data_type, port.dims) for port in ensemble.input}
        for step in ensemble.ensemble_scheduling.step:
            model = configs[step.model_name]
            file = "model.py" if model.backend == "python" else "model.onnx"
            assert (folder / model.name / str(step.model_version) / file).is_file()
            for port in model.input:
                assert tensors[step.input_map[port.name]] == (port.data_type, port.dims)
            tensors |= {step.output_map[p.name]: (p.data_type, p.dims) for p in model.output}
        assert all(tensors[port.name] == (port.data_type, port.dims) for port in ensemble.output)
    detectors = {model.name for model in open_repository().detectors}
    assert {port.name for port in ensembles["detectors"].output} == {"image.size", *detectors}

    onnx = [config for config in configs.values() if config.backend == "onnxruntime"]
    assert len(onnx) == (0 if profile is Profile.CPU else 2 + len(detectors))
    if profile is Profile.GPU:
        assert {config.instance_group[0].kind for config in onnx} == {ModelInstanceGroup.KIND_GPU}
        [trunk] = [config for config in onnx if config.HasField("optimization")]
        [accelerator] = trunk.optimization.execution_accelerators.gpu_execution_accelerator
        assert (trunk.name.partition("-")[0], accelerator.name) == ("trunk", "tensorrt")


def test_old_versions_leave_the_served_folder_and_a_strangers_folder_is_refused(tmp_path):
    served, shipped = TritonFolder(tmp_path / "served", Profile.CPU), open_repository()
    versions = [replace(shipped, digest=f"{number:08}") for number in range(KEPT_VERSIONS + 2)]
    for version in versions:
        served.add(version)
    ensembles = {name for name in configs_in(tmp_path / "served") if name.startswith("detectors")}
    assert ensembles == set(map(ensemble_name, versions[-KEPT_VERSIONS:]))
    own = shutil.copytree(shipped_folder(), tmp_path / "own")
    with pytest.raises(BadInput, match="holds other files"):
        TritonFolder(own, Profile.CPU)
