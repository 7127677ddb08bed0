import io
import json
import re
from datetime import timedelta
from urllib.parse import quote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from pitwatch.client import Refused
from pitwatch.documents import to_json
from pitwatch.gateway import dispatch
from pitwatch.gateway.operations import OPERATIONS
from pitwatch.v1 import alarms_pb2
from pitwatch.v1.control_pb2 import CameraProblem
from pitwatch.v1.gateway_alarms_pb2 import ListAlarmsRequest
from support.gateway import alarm_of, down, served
from support.running import wait_for
from support.scripts import detected, fire, person
from support.videos import read_video

WEST = "西区/1 <b>?#"


def ids(reply):
    assert reply.is_success, reply.text
    return [alarm["id"] for alarm in reply.json()["alarms"]]


def burning(gateway):
    gateway.show(2, fire())
    return wait_for(lambda: gateway.open_alarms("fire"))[0]


def test_an_operator_acknowledges_marks_and_shelves_and_each_is_audited(gateway):
    alarm = burning(gateway)
    program = gateway.connect(gateway.token("operator", "east"))
    assert program.acknowledge(alarm.id).state == alarms_pb2.ALARM_STATE_ACKNOWLEDGED
    marked = gateway.http.post(f"/alarms/{alarm.id}/mark", json={"verdict": False, "comment": "灯"})
    assert marked.json()["alarm"]["verdict"] == "VERDICT_FALSE"
    with pytest.raises(Refused, match="FAILED_PRECONDITION: It may last at most 24 hours"):
        program.shelve(alarm.id, timedelta(days=9), "a lamp")
    shelf = program.shelve(alarm.id, timedelta(hours=1), "a lamp")
    assert gateway.http.get("/overrides").json() == {"overrides": [to_json(shelf)]}
    assert program.alarm(alarm.id).state == alarms_pb2.ALARM_STATE_SHELVED
    assert gateway.http.delete(f"/overrides/{shelf.id}").is_success
    assert gateway.http.get("/overrides").json() == {"overrides": []}
    gateway.audited("unshelve")
    log = gateway.http.get("/audit?camera_ids=belt").json()["entries"]
    assert [(entry["action"], entry["by"]) for entry in reversed(log)] == [
        ("acknowledge", "token:operator-0"),
        ("mark", "admin"),
        ("shelve", "token:operator-0"),
        ("unshelve", "admin"),
    ]


def test_a_permit_survives_a_restart(tmp_path, site):
    permit = {"kind": "permit", "camera_id": "belt", "zone": "bay", "reason": "焊接"}
    with served(tmp_path, site) as gateway:
        assert "expiry is needed" in gateway.http.post("/overrides", json=permit).text
        given = gateway.http.post("/overrides", json=permit | {"duration_s": 600}).json()
    with served(tmp_path, site) as gateway:
        assert gateway.http.get("/overrides").json() == {"overrides": [given["override"]]}
        assert burning(gateway).priority == alarms_pb2.PRIORITY_NOTICE


def test_dispatch_works_while_the_store_is_down(gateway):
    gateway.post(alarm_of("old", state="CLOSED", at_s=-9))
    with down(gateway.store):
        alarm = burning(gateway)
        assert gateway.client.acknowledge(alarm.id).acknowledged_by == "admin"
        assert gateway.client.snapshot(alarm.id).startswith(b"\xff\xd8")
        reply = gateway.http.get("/alarms?rules=fire")
        assert (ids(reply), reply.json()["partial"]) == ([alarm.id, "old"], True)
        assert gateway.http.get("/report").status_code == 503
    assert gateway.audited("acknowledge")


def test_a_command_that_nobody_answers_says_so(gateway, monkeypatch):
    monkeypatch.setattr(dispatch, "COMMAND_WAIT_S", 0.01)
    monkeypatch.setattr(dispatch.Dispatch, "publish", lambda *_: None)
    gateway.post(alarm_of("a"))
    assert gateway.http.post("/alarms/a/acknowledge").status_code == 503


def test_pages_join_the_store_and_memory_and_both_apis_agree(gateway):
    gateway.post(*(alarm_of(f"a{n}", at_s=n // 2) for n in range(9)), alarm_of("s", shadow=True))
    gateway.stored()
    # Changes that the recorder has not heard of.
    for alarm in (alarm_of("a8", 2, at_s=4, state="CLOSED"), alarm_of("b", at_s=2)):
        position = gateway.board.journal.position + 1
        gateway.board.handle([alarms_pb2.AlarmUpdate(alarm=alarm, position=position)])
    found, token = [], ""
    while True:
        page = gateway.http.get(f"/alarms?states=unacknowledged&page_size=4&page_token={token}")
        found += ids(page)
        if not (token := page.json()["next_page_token"]):
            break
    assert found == ["a7", "a6", "b", "a5", "a4", "a3", "a2", "a1", "a0"]
    wanted = ListAlarmsRequest(open_only=True, page_size=2)
    assert [alarm.id for alarm in gateway.client.alarms(wanted)] == found
    assert ids(gateway.http.get("/alarms?shadow=true")) == ["s"]
    between = "/alarms?since=2027-01-15T16:00:01+08:00&until=2027-01-15T08:00:02Z"
    assert ids(gateway.http.get(between)) == ["a3", "a2"]


def test_a_login_sees_and_touches_nothing_of_another_area(gateway):
    flood = {"camera_id": "", "flood_camera_ids": ["belt", WEST], "flood_areas": ["east", "west"]}
    permit = {"kind": "permit", "camera_id": "belt", "zone": "bay", "reason": "r", "duration_s": 99}
    east = burning(gateway)
    permit_id = gateway.http.post("/overrides", json=permit).json()["override"]["id"]
    gateway.post(
        alarm_of("west", camera_id=WEST, area="west"),
        alarm_of("system", camera_id="", rule="storage_full"),
        alarm_of("flood", reason="The same alarm on belt", **flood),
        alarm_of("east flood", camera_id="", flood_camera_ids=["belt"], flood_areas=["east"]),
        alarm_of("no area", camera_id="removed"),
    )
    gateway.stored()
    gateway.audited("permit")
    token = gateway.token("admin", "west")
    west, program = gateway.browser(token), gateway.connect(token)
    stream = program.watch_alarms()
    assert {next(stream).id for _ in range(3)} == {"west", "system", "flood"}
    period = "since=2027-01-01T00:00:00Z&until=2027-02-01T00:00:00Z"
    for path in (
        *("/alarms", "/alarms?open_only", "/alarms/flood", "/cameras", "/overrides", "/audit"),
        *("/signals", f"/report?group_by=camera&{period}", f"/export/alarms?{period}"),
        *(f"/export/audit?{period}", "/alarms?camera_ids=belt", "/audit?camera_ids=belt"),
    ):
        reply = west.get(path)
        assert reply.is_success, path
        assert not re.search(r'belt|east|removed|"co"|token_added', reply.text), path
    assert set(ids(west.get("/alarms"))) == {"west", "system", "flood"}
    for verb, path, body in (
        *(("GET", f"/alarms/{east.id}{part}", None) for part in ("", "/snapshot", "/clip")),
        ("POST", f"/alarms/{east.id}/acknowledge", None),
        ("POST", f"/alarms/{east.id}/mark", {"verdict": "true"}),
        ("POST", f"/alarms/{east.id}/shelve", {"reason": "r", "duration_s": 9}),
        ("GET", f"/audit?alarm_id={east.id}", None),
        ("GET", "/cameras/belt/picture", None),
        ("GET", "/detections/watch?camera_ids=belt", None),
        ("POST", "/cameras/belt/accept-view", None),
        ("POST", "/overrides", permit),
        ("DELETE", f"/overrides/{permit_id}", None),
        ("PUT", "/signals/co", {"value": 1}),
    ):
        assert west.request(verb, path, json=body).status_code == 404, path
    gateway.bus.publish(detected(0, person(), WEST))
    assert next(program.watch_detections()).info.camera_id == WEST


def test_a_clip_comes_whole_in_pieces_or_by_range(gateway):
    video = bytes(range(256)) * 20_000
    gateway.evidence.put("ab/a.mp4", video)
    gateway.post(
        alarm_of("a", clip={"key": "ab/a.mp4"}),
        alarm_of("b", clip={"key": "../alarms.sqlite"}),
        alarm_of("c", clip_problem="The disk is full"),
    )
    assert gateway.client.clip("a") == gateway.http.get("/alarms/a/clip").content == video
    for asked, part in {"2-4": video[2:5], "-3": video[-3:], "5119998-9999999": video[-2:]}.items():
        reply = gateway.http.get("/alarms/a/clip", headers={"range": f"bytes={asked}"})
        assert (reply.status_code, reply.content) == (206, part)
    assert (
        gateway.http.get("/alarms/a/clip", headers={"range": "bytes=9999999-"}).status_code == 416
    )
    assert gateway.http.get("/alarms/b/clip").status_code == 404
    assert gateway.http.get("/alarms/c/clip").json() == {"detail": "The disk is full"}


def test_a_picture_that_stops_coming_is_not_shown_as_live(gateway):
    def state():
        return gateway.http.get("/cameras").json()["cameras"][1]["state"]

    now = [0.0]
    gateway.board.clock = lambda: now[0]
    assert state() == "CAMERA_STATE_CONNECTING"
    gateway.board.handle([frame := detected(0, person(), camera=WEST)])
    assert state() == "CAMERA_STATE_LIVE"
    path = f"/cameras/{quote(WEST, safe='')}/picture"
    plain, marked = gateway.http.get(f"{path}?plain=true").content, gateway.http.get(path).content
    assert (plain, marked[:2], marked != plain) == (frame.picture.jpeg, b"\xff\xd8", True)
    now[0] = 4.0
    assert state() == "CAMERA_STATE_STALE"
    gateway.board.handle([CameraProblem(camera_id=WEST, cause="End", finished=True)])
    assert state() == "CAMERA_STATE_FINISHED"


def test_a_signal_reaches_the_rules_and_one_that_disarms_a_rule_is_audited(gateway):
    for name, value in (("co", 12), ("shearer", 1), ("shearer", 0), ("co", 31)):
        gateway.client.set_signal(name, value, valid_for_s=600)
        wait_for(lambda n=name, v=value: gateway.board.signal(n) == v)
    assert [(r.signal, r.value, r.unit) for r in burning(gateway).readings] == [("co", 31, "ppm")]
    [entry] = gateway.audited("signal_set")
    assert (entry["camera_id"], entry["detail"]) == (WEST, "shearer: 0.0")
    assert entry in gateway.browser(gateway.token("viewer", "west")).get("/audit").json()["entries"]


def test_an_outage_that_names_a_zone_and_no_rule_does_not_take_the_whole_camera(gateway):
    outage = {"kind": "out_of_service", "camera_id": "belt", "zone": "bay", "reason": "repair"}
    refusal = gateway.http.post("/overrides", json=outage)
    assert (refusal.status_code, refusal.json()["detail"][:5]) == (400, "rule:")
    assert gateway.http.get("/overrides").json() == {"overrides": []}


def test_detect_gives_what_the_detector_does_and_refuses_what_is_no_picture(
    tmp_path, site, detector, fire_clip
):
    Image.fromarray(read_video(fire_clip)[-1][1][..., ::-1]).save(path := tmp_path / "a.png")
    [expected] = detector.detect_files([path])
    huge = io.BytesIO()
    Image.new("1", (8000, 8000)).save(huge, "PNG")
    with served(tmp_path, site, detector=detector) as gateway:
        found = gateway.client.detect(path.read_bytes())
        assert sorted(one.label for one in found) == sorted(expected.labels) != []
        reply = gateway.http.post("/detect", content=path.read_bytes())
        assert reply.json()["detections"] == [to_json(one) for one in found]
        for data, said in ((b"text", "picture: is not a picture"), (huge.getvalue(), "limit")):
            with pytest.raises(Refused, match=f"INVALID_ARGUMENT: .*{said}"):
                gateway.client.detect(data)


JSON = st.recursive(
    st.one_of(st.none(), st.booleans(), st.integers(), st.floats(), st.text(st.characters())),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(), inner, max_size=1),
    max_leaves=3,
) | st.sampled_from(["0001-01-01T00:00:00Z", "9999-12-31T23:59:59Z", 10**400, "\ud800", "x" * 2000])


def test_no_value_in_any_field_fails_the_server(gateway):
    gateway.post(alarm_of("belt"))
    fields = [
        (one, field.name)
        for one in OPERATIONS
        for field in one.rpc.input_type.fields
        if one.rpc.name != "Detect"
    ]

    @settings(max_examples=150)
    @given(st.sampled_from(fields), JSON)
    def check(target, value):
        operation, name = target
        path, body = re.sub(r"\{.*?\}", "belt", operation.path), json.dumps({name: value})
        with gateway.http.stream(operation.verb, path, content=body) as reply:
            assert reply.status_code < 500

    check()
    assert gateway.http.post("/users", content="[" * 100_000).status_code == 400
    assert "in the body" in gateway.http.post("/users?password=in-the-address").text
