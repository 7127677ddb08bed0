"""Helm against a real API server that enforces the restricted pod security level."""

import pytest

from support.kubelet import COMPONENT, Kubelet
from support.kubernetes import CHART
from support.running import wait_for

STAGES = {"decoder", "preprocess", "inference", "rules", "gateway"}
SITE = {"cameras": [{"id": "belt-3", "source": "rtsp://admin:${BELT}@192.0.2.1/live"}]}
WAIT = "--wait", "--timeout=3m"


def admitted(kubelet):
    return {pod.labels[COMPONENT] for pod in kubelet.pods.values()}


def assert_all_admitted(namespace):
    events = namespace.all("events").values()
    assert not [event["message"] for event in events if "PodSecurity" in event["message"]]


def images(namespace):
    pods = namespace.all("pods").values()
    return {
        pod["spec"]["containers"][0]["image"]
        for pod in pods
        if pod["metadata"]["labels"][COMPONENT] in STAGES
    }


def test_the_namespace_refuses_an_ordinary_pod(plane):
    namespace = plane.namespace("strict")
    wait_for(lambda: namespace.all("serviceaccounts"), 60)
    pod = {"metadata": {"name": "a"}, "spec": {"containers": [{"name": "a", "image": "a"}]}}
    assert "violates PodSecurity" in plane.admin.post(namespace.path("pods"), json=pod).text


def test_install_upgrade_roll_back_uninstall_and_install_again(plane):
    namespace = plane.namespace("life")
    with Kubelet(namespace, runs=()) as kubelet:
        assert "PodSecurity" not in namespace.helm("install", *WAIT).stderr
        generated = namespace.secret("pitwatch")
        assert len(set(generated.values())) == 3

        changed = {"site": SITE, "passwords": {"BELT": "p@ss"}, "image": {"tag": "next"}}
        namespace.helm("upgrade", *WAIT, values=changed)
        wait_for(lambda: images(namespace) == {"localhost/pitwatch:next"}, 60)
        order = [pod.labels[COMPONENT] for pod in kubelet.pods.values()]
        assert order[-7:-5] == ["check", "migrate"]
        assert set(order[-5:]) == STAGES

        namespace.helm("rollback", "1", *WAIT)
        wait_for(lambda: images(namespace) == {"localhost/pitwatch:0.1.0"}, 60)
        namespace.helm("test")
        assert admitted(kubelet) == STAGES | {"kafka", "postgresql", "check", "migrate", "test"}

        namespace.helm("uninstall", *WAIT)
        wait_for(lambda: not images(namespace), 60)
        claims = namespace.all("persistentvolumeclaims")
        assert claims.keys() == {"pitwatch-evidence", "pitwatch-kafka", "pitwatch-postgresql"}
        assert not any("deletionTimestamp" in claim["metadata"] for claim in claims.values())
        assert namespace.all("secrets").keys() == {"pitwatch", "pitwatch-site"}

        namespace.helm("install", "--no-hooks")
        assert namespace.secret("pitwatch") == generated
    assert_all_admitted(namespace)


@pytest.mark.parametrize("example", ["small-cpu", "gpu-replicas"])
def test_every_pod_of_an_example_is_admitted(plane, example):
    namespace = plane.namespace(example)
    runtime = {"metadata": {"name": "nvidia"}, "handler": "nvidia"}
    plane.admin.post("/apis/node.k8s.io/v1/runtimeclasses", json=runtime)
    values = f"--values={CHART}/examples/{example}.yaml", "--set=models.existingClaim=models"
    with Kubelet(namespace, runs=()) as kubelet:
        said = namespace.helm("install", *values).stderr.splitlines()
        # Helm's client may also warn that it closed one of its own watches.
        assert not [line for line in said if "Warning" in line and "watch ended" not in line]
        wait_for(lambda: admitted(kubelet) >= STAGES, 60)
    assert_all_admitted(namespace)


def test_a_wrong_site_fails_the_upgrade_and_only_a_new_password_restarts_pods(plane):
    namespace = plane.namespace("checked")

    def generations():
        found = namespace.all("deployments")
        return {name[9:]: one["metadata"]["generation"] for name, one in found.items()}

    namespace.helm("install", "--no-hooks", values={"site": SITE, "passwords": {"BELT": "a"}})
    with Kubelet(namespace, runs={"check"}) as kubelet:
        assert namespace.helm("upgrade", values={"site": SITE}, check=False).returncode
        assert "the environment variable BELT is not set" in kubelet.logs()
        assert namespace.secret("pitwatch-passwords") == {"BELT": "a"}

    edited = SITE | {"timezone": "Asia/Shanghai"}
    namespace.helm("upgrade", "--no-hooks", values={"site": edited, "passwords": {"BELT": "a"}})
    assert generations() == dict.fromkeys(STAGES, 1)
    namespace.helm("upgrade", "--no-hooks", values={"site": edited, "passwords": {"BELT": "b"}})
    assert {stage for stage, count in generations().items() if count > 1} == {"decoder", "gateway"}
