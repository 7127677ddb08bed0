"""The Triton image and the training image."""

import json

import pytest
import tritonclient.grpc as triton

from support.images import image_store
from support.servers import Server, free_port


@pytest.fixture
def images(tmp_path_factory):
    with image_store(tmp_path_factory.mktemp("images")) as store:
        yield store


def test_the_triton_image_loads_every_shipped_model_as_non_root(images, tmp_path):
    container, port = images.build("pitwatch-triton"), free_port()
    assert images.run(container, "id", "-u") == "10001"
    command = json.loads(images.call("buildah", "inspect", container))["OCIv1"]["config"]["Cmd"]
    loopback = f"--grpc-address=127.0.0.1 --grpc-port={port} --allow-http=0 --allow-metrics=0"
    run = ["buildah", "run", container, "--", *command]
    with (
        Server([*run, *loopback.split()], port, tmp_path / "log", **images.environment) as server,
        triton.InferenceServerClient(server.address) as client,
    ):
        models = client.get_model_repository_index().models
        assert {model.state for model in models} == {"READY"}
        assert any(model.name.startswith("detectors") for model in models)
        server.stop()


def test_the_training_image_has_the_toolkit(images):
    container = images.build("pitwatch-training")
    images.run(container, "python", "-c", "import nncf, pitwatch_training.export, torchvision")
    assert "--data" in images.run(container, "pitwatch", "train", "--help")
