"""What the chart renders, with no server."""

import json
import re
import subprocess
import tomllib

import pytest
import yaml
from prometheus_client import REGISTRY

import pitwatch.metrics  # noqa: F401
from support.kubelet import COMPONENT
from support.kubernetes import CHART, TOOLS, helm
from support.servers import ROOT

OPERATOR = "--api-versions=monitoring.coreos.com/v1"
GPU = f"--values={CHART}/examples/gpu-replicas.yaml"


@pytest.fixture
def render(tmp_path):
    def rendered(*options, values=None):
        text = helm(tmp_path, "template", "pitwatch", CHART, *options, values=values).stdout
        found = [one for one in yaml.load_all(text, yaml.CSafeLoader) if one]
        return {(one["kind"], one["metadata"]["name"]): one for one in found}

    return rendered


def pods_of(objects):
    for (kind, _), found in objects.items():
        if kind in ("Deployment", "StatefulSet", "Job", "Pod"):
            yield found["spec"].get("template", found)


def test_the_chart_lints_and_has_the_version_of_the_code(tmp_path):
    helm(tmp_path, "lint", "--strict", CHART)
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    assert yaml.safe_load((CHART / "Chart.yaml").read_text())["appVersion"] == version
    assert f"localhost/pitwatch:{version}\n" in (ROOT / "docker/compose.yaml").read_text()


@pytest.mark.parametrize(
    ("values", "named"),
    [
        ({"decoders": {}}, "decoders"),
        ({"rules": {"replicas": 0}}, "rules/replicas"),
        ({"rules": {"replicas": 13}}, "kafka.partitions"),
        ({"decoder": {"replicas": 5, "autoscaling": {"enabled": True}}}, "maxReplicas"),
        ({"triton": {"profile": "tpu"}}, "triton/profile"),
        ({"triton": {"servesPreprocess": True}, "networkPolicy": {"enabled": False}}, "no login"),
        # Helm has by then read 007 as 7.
        ({"site": {"cameras": [{"id": 7}]}}, "cameras/0/id"),
        ({"passwords": {"PIN": 7}}, "passwords/PIN"),
        ({"kafka": {"external": {"brokers": ["kafka"]}}}, "brokers/0"),
        ({"postgresql": {"external": {"host": "db"}}}, "external/existingSecret"),
        ({"evidence": {"s3": {"url": "s3://a"}}}, "s3/existingSecret"),
    ],
)
def test_a_wrong_value_is_named(tmp_path, values, named):
    assert named in helm(tmp_path, "template", CHART, values=values, check=False).stderr


def test_a_site_file_arrives_as_it_was_saved(render, tmp_path):
    text = "# 一采区 {{ .Release }}\r\ncameras:\r\n  - {id: 007, source: 'rtsp://a:${B}@c/<&>'}\r\n"
    (tmp_path / "site.yaml").write_bytes(text.encode("utf-8-sig"))
    objects = render(f"--set-file=site={tmp_path}/site.yaml")
    assert objects["ConfigMap", "pitwatch-site"]["data"]["site.yaml"] == text


@pytest.mark.parametrize("options", [(), (GPU,)])
def test_every_container_is_read_only_bounded_and_from_the_sites_registry(render, options):
    for pod in pods_of(render(*options, "--set=imageRegistry=harbor.example:5000/mine")):
        for container in (*pod["spec"].get("initContainers", ()), *pod["spec"]["containers"]):
            assert container["securityContext"]["readOnlyRootFilesystem"]
            assert container["resources"]["limits"]["memory"]
            assert container["image"].startswith("harbor.example:5000/mine/")


def test_with_the_sites_own_servers_the_chart_brings_none(render):
    objects = render(GPU)
    assert not {"StatefulSet", "PersistentVolumeClaim"} & {kind for kind, _ in objects}
    assert "replicas" not in objects["Deployment", "pitwatch-decoder"]["spec"]
    inference = objects["Deployment", "pitwatch-inference"]["spec"]["template"]["spec"]
    assert inference["initContainers"][-1]["resources"]["limits"]["nvidia.com/gpu"] == 1
    assert {"name": "shm", "emptyDir": {"medium": "Memory", "sizeLimit": "1024Mi"}} in inference[
        "volumes"
    ]


def test_triton_starts_by_removing_its_own_old_shared_memory_and_no_other(render, tmp_path):
    pod = render()["Deployment", "pitwatch-inference"]["spec"]["template"]["spec"]
    command = pod["initContainers"][-1]["command"]
    [prefix] = [word.rpartition("=")[2] for word in command if "shm-region-prefix-name" in word]
    regions = tmp_path / "shm"
    regions.mkdir()
    for name in (f"{prefix}1", "another"):
        (regions / name).touch()
    shell = command[: command.index("tritonserver")]
    moved = [word.replace("/dev/shm", str(regions)) for word in shell]
    assert subprocess.check_output([*moved, "ls", regions], text=True) == "another\n"


@pytest.mark.parametrize("shared", [False, True])
def test_the_network_lets_a_pod_reach_just_the_servers_that_it_is_given(render, shared):
    values = {"triton": {"servesPreprocess": shared}}
    objects = render("--set=networkPolicy.plantNetworks={192.0.2.0/24}", values=values)
    assert ("--grpc-address=0.0.0.0" in json.dumps([*objects.values()])) == shared
    assert (("Service", "pitwatch-triton") in objects) == shared

    def allows(component, direction, side, other, port):
        return any(
            other in peer["podSelector"]["matchExpressions"][0]["values"]
            for rule in objects["NetworkPolicy", f"pitwatch-{component}"]["spec"].get(direction, ())
            if {"port": port} in rule.get("ports", [{"port": port}])
            for peer in rule.get(side, ())
            if "podSelector" in peer
        )

    components = set()
    for pod in pods_of(objects):
        name = pod["metadata"]["labels"][COMPONENT]
        if ("NetworkPolicy", f"pitwatch-{name}") in objects and name not in ("kafka", "postgresql"):
            components.add(name)
            for server, port in ("kafka", 9092), ("postgresql", 5432):
                given = f"pitwatch-{server}:{port}" in json.dumps(pod)
                assert allows(name, "egress", "to", server, port) == given
                assert allows(server, "ingress", "from", name, port) == given
            given = "pitwatch-triton:8001" in json.dumps(pod)
            assert given == (shared and name == "preprocess")
            assert allows(name, "egress", "to", "inference", 8001) == (given or name == "test")
            assert allows("inference", "ingress", "from", name, 8001) == given
    assert len(components) == 7


def test_alerts_and_dashboard_ask_only_for_metrics_that_exist(render):
    objects = render(OPERATOR)
    dashboard = json.loads(objects["ConfigMap", "pitwatch-monitoring"]["data"]["pitwatch.json"])
    text = json.dumps([dashboard["panels"], objects["PrometheusRule", "pitwatch-monitoring"]])
    suffixes = {"counter": "_total", "histogram": "_bucket"}
    known = {metric.name + suffixes.get(metric.type, "") for metric in REGISTRY.collect()}
    assert set() < set(re.findall(r"pitwatch_\w+", text)) <= known


def test_prometheus_reads_every_query_and_alerts_on_a_blind_mine(render, tmp_path):
    objects = render(OPERATOR, "--namespace=mine")
    rules = objects["PrometheusRule", "pitwatch-monitoring"]["spec"]
    dashboard = json.loads(objects["ConfigMap", "pitwatch-monitoring"]["data"]["pitwatch.json"])
    queries = [target["expr"] for panel in dashboard["panels"] for target in panel["targets"]]
    panels = [{"record": f"panel_{index}", "expr": query} for index, query in enumerate(queries)]
    rules["groups"].append({"name": "dashboard", "rules": panels})
    (tmp_path / "rules.yaml").write_text(json.dumps(rules))
    cases = tmp_path / "cases.yaml"
    cases.write_text((ROOT / "tests/system/kubernetes/alert_cases.yaml").read_text())
    subprocess.run([TOOLS / "promtool", "test", "rules", cases], check=True)
