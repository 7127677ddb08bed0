"""What an uninstall keeps, and what a backup restores. Each test goes on from the one before."""

import re
import shutil

import pytest

from support.kubernetes import control_plane
from support.release import EVIDENCE, WAIT, console, holdings, installed
from support.running import wait_for
from support.servers import ROOT

UNWATCHED = {"site": {"cameras": [{"id": "belt-3", "source": "rtsp://127.0.0.1/live"}]}}


@pytest.fixture(scope="module")
def kubelet(fire_clip, tmp_path_factory):
    folder = tmp_path_factory.mktemp("kubernetes")
    with control_plane(folder) as plane, installed(plane, fire_clip, folder) as running:
        wait_for(
            lambda: list((running.folder / EVIDENCE).glob("*/*.mp4")) and fires(running), 120, 1
        )
        yield running


def fires(kubelet):
    """Each stored fire alarm's snapshot."""
    with console(kubelet) as api:
        alarms = api.get("/alarms?page_size=1000").json()["alarms"]
    keys = [
        alarm["snapshot"]["key"]
        for alarm in alarms
        if alarm["rule"] == "fire" and alarm.get("snapshot")
    ]
    return {key: (kubelet.folder / EVIDENCE / key).read_bytes() for key in keys}


def test_alarms_and_evidence_are_there_after_uninstalling_and_installing(kubelet):
    before = fires(kubelet)
    services = [pod for name in ("decoder", "inference", "gateway") for pod in kubelet.of(name)]
    kubelet.namespace.helm("uninstall", *WAIT)
    wait_for(lambda: not any(pod.is_alive() for pod in kubelet.pods.values()), 120)
    assert [pod.main.process.returncode for pod in services] == [0] * len(services)
    wait_for(lambda: not holdings(kubelet))

    kubelet.runs = {"postgresql", "gateway"}
    kubelet.namespace.helm("install", *WAIT, values=UNWATCHED)
    assert fires(kubelet).items() >= before.items()


def test_the_manuals_commands_back_up_and_restore_the_alarms_and_the_evidence(kubelet):
    manual = (ROOT / "docs/operations.md").read_text()
    dump, pack, restore, unpack = re.findall(r"kubectl exec .* -- (.*) [<>] ", manual)
    database, gateway = kubelet.of("postgresql")[0].main, kubelet.of("gateway")[0].main
    before, saved = fires(kubelet), (database.execute(dump), gateway.execute(pack))
    database.execute("psql -U pitwatch -f -", b"TRUNCATE alarms CASCADE")
    for folder in (kubelet.folder / EVIDENCE).iterdir():
        shutil.rmtree(folder)
    assert not fires(kubelet)
    database.execute(restore, saved[0])
    gateway.execute(unpack, saved[1])
    assert fires(kubelet) == before


def test_with_kafka_emptied_an_alarm_that_was_open_at_the_backup_can_be_acknowledged(kubelet):
    kubelet.namespace.helm("uninstall", *WAIT)
    wait_for(lambda: not any(pod.is_alive() for pod in kubelet.pods.values()), 120)
    shutil.rmtree(kubelet.folder / "claims/pitwatch-kafka")

    kubelet.runs = {"postgresql", "gateway", "kafka", "rules"}
    kubelet.namespace.helm("install", *WAIT, values=UNWATCHED)
    with console(kubelet) as api:
        [fire] = api.get("/alarms?open_only=true&rules=fire").json()["alarms"]
        wait_for(lambda: api.post(f"/alarms/{fire['id']}/acknowledge", json={}).is_success, 60, 1)
