import struct
import time

import pytest

from pitwatch.outputs import modbus
from pitwatch.store.database import open_sqlite
from pitwatch.times import timestamp
from support.gateway import alarm_of, down, served
from support.plant import Plc
from support.running import wait_for
from support.scripts import fire, site_of

STOP = 3
CLEAR = "/stops/belt-1/clear"
WHY = {"reason": "Inspected: the fire is out"}


@pytest.fixture
def plc():
    with Plc() as plc:
        yield plc


def site_with(plc, signals=None, **settings):
    stop = {"name": "belt-1", "coil": STOP, "cameras": "belt", "rules": "fire"}
    block = {"name": "conveyor", "host": "127.0.0.1", "port": plc.port, "poll_s": 0.05}
    block |= {"dry_run": False, "stops": [stop], "signals": signals or {}} | settings
    return site_of(
        {"rules": ["fire"], "area": "east"},
        signals=dict.fromkeys(signals or (), None),
        outputs={"modbus": [block]},
    )


def latched(gateway):
    return gateway.http.get("/stops").json()["stops"][0]["latched"]


def signals(gateway):
    return {s["signal"]: s.get("value") for s in gateway.http.get("/signals").json()["signals"]}


def test_a_fire_latches_the_stop_and_only_an_audited_operator_clears_it(tmp_path, plc):
    site = site_with(plc)
    with served(tmp_path, site) as gateway:
        gateway.start_outputs().show(2, fire())
        wait_for(lambda: plc.coil(STOP) and latched(gateway))
        assert "belt-1" in wait_for(lambda: gateway.open_alarms("stop_requested"))[0].reason
        assert "cause is still there" in gateway.http.post(CLEAR, json=WHY).json()["detail"]
        gateway.show(20)
        wait_for(lambda: not gateway.open_alarms("fire"))
    assert plc.written(STOP) == [1]

    plc.client.write_coil(STOP, False)  # as when the PLC restarts
    with served(tmp_path, site) as gateway:
        gateway.start_outputs()
        wait_for(lambda: plc.coil(STOP))
        assert gateway.http.post(CLEAR, json={}).status_code == 400
        assert gateway.browser(gateway.token("operator", "east")).post(CLEAR, json=WHY).is_success
        wait_for(lambda: not plc.coil(STOP) and not gateway.open_alarms("stop_requested"))
        [cleared], [requested] = gateway.audited("stop_cleared"), gateway.audited("stop_requested")
        assert (cleared["by"], cleared["detail"]) == (
            "token:operator-0",
            f"belt-1: {WHY['reason']}",
        )
        assert requested["camera_id"] == "belt"
        assert gateway.http.post(CLEAR, json=WHY).status_code == 409
        gateway.post(alarm_of("another"))
        wait_for(lambda: plc.coil(STOP))
    assert plc.written(STOP) == [1, 0, 1, 0, 1]


@pytest.mark.parametrize(
    "doubt",
    [
        {"shadow": True},
        {"unverified": True},
        {"simulated": True},
        {"signal_unknown": True},
        {"priority": "NOTICE"},
        {"state": "SHELVED"},
        {"state": "OUT_OF_SERVICE"},
        {"state": "RETURNED"},
        {"verdict": "VERDICT_FALSE"},
        {"flood_camera_ids": ["belt"]},
        {"rule": "smoke"},
        {"camera_id": "other"},
    ],
    ids=str,
)
def test_what_is_in_doubt_never_stops_plant(doubt):
    stop = site_with(Plc()).outputs.stops["belt-1"]
    assert stop.is_tripped_by(alarm_of("a"))
    assert not stop.is_tripped_by(alarm_of("a", **doubt))


def test_a_stop_needs_no_store_and_the_plc_remembers_what_the_store_never_heard(tmp_path, plc):
    site, store = site_with(plc), open_sqlite(tmp_path / "alarms.sqlite")
    with down(store), served(tmp_path / "elsewhere", site, store=store) as gateway:
        gateway.start_outputs().post(alarm_of("a", changed_at=timestamp(time.time())))
        wait_for(lambda: plc.coil(STOP))
    with served(tmp_path, site, store=store) as gateway:
        assert not latched(gateway)
        gateway.start_outputs()
        assert gateway.audited("stop_requested")[0]["detail"] == "belt-1: found set in the PLC"
        assert latched(gateway)
    store.close()
    assert plc.written(STOP) == [1]


def test_a_dry_run_reads_latches_and_audits_and_writes_nothing(tmp_path, plc):
    heartbeat = {"holding_register": 0}
    site = site_with(plc, {"co": {"input_register": 0}}, dry_run=True, heartbeat=heartbeat)
    with served(tmp_path, site) as gateway:
        gateway.start_outputs().post(alarm_of("a"), alarm_of("a", 2, state="CLOSED"))
        assert "(dry run)" in wait_for(lambda: gateway.open_alarms("stop_requested"))[0].reason
        wait_for(lambda: signals(gateway) == {"co": 240} and latched(gateway))
        gateway.stored()
        assert gateway.http.post(CLEAR, json=WHY).json()["stop"]["dry_run"]
        wait_for(lambda: gateway.store.latches.all()["belt-1"].withdrawn)
    assert plc.writes == []


def test_signals_are_read_and_are_unknown_when_they_cannot_be(tmp_path, monkeypatch):
    monkeypatch.setattr(modbus, "REPORT_AFTER_S", 0)
    points = {
        "on": {"coil": 0},
        "running": {"discrete_input": 1},
        "co": {"input_register": 0, "scale": 0.1},
        "cold": {"holding_register": 0, "type": "int16"},
        "speed": {"holding_register": 1, "type": "float32", "word_order": "little"},
        "broken": {"holding_register": 3, "type": "float32"},
        "absent": {"holding_register": 900},
    }
    plc = Plc()
    with served(tmp_path, site_with(plc, points)) as gateway:
        with plc:
            speed, nan = (struct.unpack(">HH", struct.pack(">f", v)) for v in (3.15, float("nan")))
            plc.client.write_registers(0, [2**16 - 12, *reversed(speed), *nan])
            gateway.start_outputs()
            expected = {"on": 0, "running": 1, "co": 24, "cold": -12, "speed": 3.15}
            wait_for(lambda: signals(gateway) == dict.fromkeys(points) | expected)
            [told] = wait_for(lambda: gateway.open_alarms("plc_unreachable"))
            assert told.reason == "The PLC conveyor refuses to read holding_register 900"
            assert gateway.http.put("/signals/co", json={"value": 0}).status_code == 409
        wait_for(lambda: signals(gateway) == dict.fromkeys(points))
        wait_for(lambda: "does not answer" in gateway.open_alarms("plc_unreachable")[0].reason)
        gateway.post(alarm_of("while it is away"))
        with plc:
            wait_for(lambda: plc.coil(STOP) and signals(gateway)["co"] == 24)


def test_the_heartbeat_stops_when_a_stage_does(tmp_path, plc, monkeypatch):
    monkeypatch.setattr(modbus, "BEAT_S", 0.02)
    site = site_with(plc, {"co": {"holding_register": 0}}, heartbeat={"coil": 1})
    with served(tmp_path, site) as gateway:

        def after_a_visit(value):
            plc.client.write_register(0, value)
            wait_for(lambda: signals(gateway)["co"] == value)
            return plc.written(1)

        gateway.start_outputs()
        wait_for(lambda: plc.written(1)[:3] == [1, 0, 1])
        gateway.stalled.append("rules")
        assert after_a_visit(1) == after_a_visit(2) == after_a_visit(3)


def test_of_two_replicas_one_drives_the_plc_and_the_other_takes_over(tmp_path, plc, monkeypatch):
    monkeypatch.setattr(modbus, "BEAT_S", 0.02)
    site = site_with(plc, {"co": {"input_register": 0}}, heartbeat={"holding_register": 5})
    with served(tmp_path, site) as second:
        with served(tmp_path, site) as first:
            first.start_outputs("first")
            second.start_outputs("second")
            wait_for(lambda: len(plc.writes) > 20)
            beats = [values[0] for _, _, values in plc.writes]
            assert beats == list(range(1, len(beats) + 1))
            assert (signals(first), signals(second)) == ({"co": 240}, {"co": None})
        wait_for(lambda: signals(second) == {"co": 240})


def test_a_stop_that_is_added_while_its_alarm_is_open_trips_at_once(tmp_path, plc):
    with served(tmp_path, site_with(plc, stops=[], heartbeat={"coil": 9})) as gateway:
        gateway.start_outputs().show(2, fire())
        wait_for(lambda: gateway.open_alarms("fire"))
        gateway.site = site_with(plc)
        wait_for(lambda: plc.coil(STOP) and latched(gateway))
