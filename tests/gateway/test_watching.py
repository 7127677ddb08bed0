import asyncio
import json
import os
import socket
import threading
from contextlib import aclosing, closing

import grpc
import httpx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pitwatch.client import Client
from pitwatch.gateway import following, journal, streams
from pitwatch.gateway.following import follow
from pitwatch.gateway.journal import Journal
from pitwatch.gateway.refusals import TooMany
from pitwatch.store.database import open_sqlite
from pitwatch.v1.alarms_pb2 import AlarmUpdate
from pitwatch.v1.gateway_alarms_pb2 import WatchAlarmsRequest
from pitwatch.v1.gateway_pb2_grpc import GatewayServiceStub
from support.gateway import SECRET, alarm_of, down, served, updates_of
from support.running import wait_for
from support.stores import NOWHERE

LOGIN = [("authorization", f"Bearer {SECRET}")]


@pytest.fixture
def watch(gateway):
    with grpc.insecure_channel(gateway.grpc) as channel:
        stub = GatewayServiceStub(channel)
        yield lambda **asked: stub.WatchAlarms(
            WatchAlarmsRequest(**asked), metadata=LOGIN, timeout=60
        )


def names(responses, count):
    return [f"{r.alarm.id}{r.alarm.revision}" for r in (next(responses) for _ in range(count))]


async def until_quiet(steps):
    found = []
    while (step := await anext(steps)).alarm is not None:
        found.append(step)
    return found, step.cursor


def test_a_client_gets_the_open_alarms_and_then_each_change_once(gateway, watch):
    first = alarm_of("a", snapshot={"key": "ab/a.jpg"})
    gateway.post(first, snapshot_jpeg=b"jpeg")
    position = gateway.post(alarm_of("gone", state="CLOSED"), alarm_of("b", state="RETURNED"))
    stream = watch(with_snapshots=True)
    a, b = next(stream), next(stream)
    assert (a.alarm, a.snapshot_jpeg, a.afresh, a.HasField("cursor")) == (first, b"jpeg", 1, 0)
    assert (b.alarm.id, b.afresh, b.cursor) == ("b", False, position)
    gateway.post(first, alarm_of("a", 2), alarm_of("a", 2), alarm_of("a", 3))
    assert names(stream, 2) == ["a2", "a3"]


def test_a_client_gets_only_what_it_asks_for_and_nothing_in_shadow(gateway, watch):
    stream = watch(
        camera_ids=["belt"], rules=["fire"], min_priority="PRIORITY_HIGH", heartbeats=True
    )
    assert not next(stream).HasField("alarm")
    gateway.post(
        alarm_of("smoke", rule="smoke"),
        alarm_of("elsewhere", camera_id="other"),
        alarm_of("shadow", shadow=True),
        alarm_of("low", priority="LOW"),
        alarm_of("flood", camera_id="", flood_camera_ids=["other", "belt"]),
        alarm_of("wanted"),
    )
    assert names((one for one in stream if one.HasField("alarm")), 2) == ["flood1", "wanted1"]


def test_a_client_learns_that_an_alarm_which_it_holds_has_gone_into_shadow(gateway, watch):
    gateway.post(alarm_of("a"))
    stream = watch()
    next(stream)
    gateway.post(alarm_of("a", 2, shadow=True), alarm_of("a", 3, shadow=True, state="CLOSED"))
    assert names(stream, 2) == ["a2", "a3"]


@settings(max_examples=20)
@given(
    changes=st.lists(st.sampled_from("abcdef"), min_size=1, max_size=30),
    shares=st.tuples(*[st.floats(0, 1)] * 3),
)
def test_resuming_leaves_no_gap_and_repeats_nothing_however_far_the_store_lags(
    tmp_path_factory, changes, shares
):
    alarms = [alarm_of(name, changes[: n + 1].count(name)) for n, name in enumerate(changes)]
    updates = updates_of(*alarms)
    cursor, stored, started = (round(share * len(updates)) for share in shares)
    started, memory = min(started, stored), Journal()
    folder = tmp_path_factory.mktemp("store")
    with closing(open_sqlite(folder / "a.sqlite")) as store, pytest.MonkeyPatch.context() as patch:
        patch.setattr(journal, "KEPT_CHANGES", 3)
        patch.setattr(following, "ALARMS_A_READ", 2)
        patch.setattr(following, "STORE_PATIENCE_S", 30)
        store.record(updates[:stored], NOWHERE)
        memory.restore(started, store.alarms.not_closed())
        memory.stored_through = stored
        for update in updates:
            memory.post(update)

        async def resume():
            async with aclosing(follow(memory, store.alarms, cursor)) as steps:
                return await until_quiet(steps)

        steps, last_cursor = asyncio.run(resume())
    sent = [alarms.index(step.alarm) + 1 for step in steps]
    assert sent == sorted(set(sent)) == [step.cursor for step in steps]
    assert all(position > cursor for position in sent)
    assert {s.alarm.id: s.alarm for s in steps} == {alarm.id: alarm for alarm in alarms[cursor:]}
    assert last_cursor == len(updates)


def test_with_the_store_down_new_alarms_go_first_and_the_cursor_waits_for_the_old(tmp_path, site):
    with served(tmp_path, site) as before:
        cursor = before.post(alarm_of("seen", state="CLOSED"))
        before.post(alarm_of("missed", state="CLOSED"), alarm_of("changed", state="CLOSED"))
        before.stored()
    with served(tmp_path, site) as gateway:
        with down(gateway.store):
            alarms = gateway.client.watch_alarms(after_cursor=cursor, rules=["fire"])
            gateway.post(alarm_of("changed", 2), alarm_of("new"))
            assert [next(alarms).id, next(alarms).id] == ["changed", "new"]
            assert gateway.client.cursor == cursor
        assert next(alarms).id == "missed"
        position = gateway.post(alarm_of("last"))
        assert (next(alarms).id, gateway.client.cursor) == ("last", position)


def test_a_cursor_that_is_not_of_this_site_hides_nothing(gateway, watch, monkeypatch):
    monkeypatch.setattr(following, "AHEAD_PATIENCE_S", 0.05)
    gateway.post(alarm_of("a"))
    first = next(watch(after_cursor=2**63))
    assert (first.alarm.id, first.afresh) == ("a", True)


def test_a_client_that_heard_of_an_alarm_which_a_crash_lost_is_told_to_forget_it(tmp_path, site):
    with served(tmp_path, site) as before:
        before.post(alarm_of("kept", camera_id=""))
        before.stored()
        with down(before.store):
            cursor = before.post(alarm_of("lost", camera_id=""))
            before.recorder.flush = lambda: 0
    with served(tmp_path, site) as gateway:
        gateway.post(alarm_of("brief", state="CLOSED"))
        told = []
        alarms = gateway.client.watch_alarms(after_cursor=cursor, on_afresh=lambda: told.append(1))
        assert ({next(alarms).id, next(alarms).id}, told) == ({"kept", "brief"}, [1])


def test_a_cursor_from_a_replica_that_is_ahead_is_waited_for():
    memory, updates = Journal(), updates_of(*map(alarm_of, "abc"))

    async def resume():
        async with aclosing(follow(memory, None, 2)) as steps:
            first = asyncio.ensure_future(anext(one async for one in steps if one.alarm))
            for update in updates:
                await asyncio.sleep(0)
                memory.post(update)
            return await first

    assert asyncio.run(resume()).alarm.id == "c"


def test_an_alarm_that_came_by_no_bus_is_pushed_and_moves_no_cursor(gateway, watch):
    position = gateway.post(alarm_of("a"))
    stream = watch(after_cursor=position)
    gateway.board.handle([AlarmUpdate(alarm=alarm_of("bus down", camera_id=""))])
    pushed = next(stream)
    assert (pushed.alarm.id, pushed.cursor) == ("bus down", position)


def test_memory_is_bounded_and_a_reader_that_falls_out_of_it_is_cut_off(monkeypatch):
    monkeypatch.setattr(journal, "KEPT_CHANGES", 5)
    monkeypatch.setattr(journal, "KEPT_UNSTORED_CHANGES", 50)
    memory = Journal()

    async def dawdle():
        async with aclosing(follow(memory, None, 0)) as steps:
            await anext(steps)
            for update in updates_of(*(alarm_of(n, state="CLOSED") for n in range(500))):
                memory.post(update)
            await anext(steps)

    with pytest.raises(TooMany, match="last cursor"):
        asyncio.run(dawdle())
    assert len(memory.remembered()) == 50
    memory.stored_through = 500
    memory.post(AlarmUpdate(alarm=alarm_of("last"), position=501))
    assert len(memory.remembered()) == 5


def test_clients_that_stop_reading_are_cut_off_hold_up_nobody_and_can_resume(gateway, monkeypatch):
    monkeypatch.setattr(streams, "SEND_PATIENCE_S", 1.5)
    gateway.post(alarm_of("first"))
    with (
        grpc.insecure_channel(gateway.grpc, [("grpc.http2.bdp_probe", 0)]) as channel,
        socket.socket() as browser,
    ):
        stub = GatewayServiceStub(channel)
        slow = stub.WatchAlarms(WatchAlarmsRequest(), metadata=LOGIN, timeout=90)
        got = [next(slow)]
        browser.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        browser.connect(("127.0.0.1", gateway.http.base_url.port))
        head = f"GET /api/v1/alarms/watch HTTP/1.1\r\nHost: a\r\nAuthorization: Bearer {SECRET}"
        browser.sendall(f"{head}\r\n\r\n".encode())
        wait_for(lambda: gateway.dispatch.streams._taken.total() == 2)
        alarms = [alarm_of(n, reason=os.urandom(150_000).hex()) for n in range(40)]
        gateway.board.handle(updates_of(*alarms, after=got[0].cursor))
        quick = gateway.client.watch_alarms(after_cursor=got[0].cursor)
        assert [next(quick).id for _ in alarms] == [alarm.id for alarm in alarms]
        quick.close()
        wait_for(lambda: not gateway.dispatch.streams._taken)
        with pytest.raises(grpc.RpcError) as cut:
            got.extend(slow)
        assert cut.value.code() == grpc.StatusCode.RESOURCE_EXHAUSTED
    rest = gateway.client.watch_alarms(after_cursor=got[-1].cursor)
    ids = [one.alarm.id for one in got[1:]]
    assert ids + [next(rest).id for _ in alarms[len(ids) :]] == [alarm.id for alarm in alarms]


def test_a_browser_gets_events_and_resumes_from_the_last(gateway):
    def first_event(**headers):
        with gateway.http.stream("GET", "/alarms/watch", headers=headers) as reply:
            assert reply.headers["content-type"] == "text/event-stream"
            lines = (line.partition(": ") for line in reply.iter_lines() if line[:1].isalpha())
            event = {name: value for name, _, value in (next(lines), next(lines))}
        return json.loads(event["data"])["alarm"]["id"], event["id"]

    gateway.post(alarm_of("a"))
    name, event_id = first_event()
    gateway.post(alarm_of("b", state="CLOSED"))
    assert (name, first_event(**{"last-event-id": event_id})[0]) == ("a", "b")
    wait_for(lambda: not gateway.dispatch.streams._taken)


def test_the_client_resumes_by_itself_through_a_restart(tmp_path, site):
    got, troubles = [], []
    with served(tmp_path, site) as first:
        client = Client(first.grpc, SECRET)
        alarms = client.watch_alarms(on_trouble=troubles.append)
        reader = threading.Thread(target=lambda: got.extend(alarms))
        reader.start()
        first.post(alarm_of("before"))
        wait_for(lambda: got)
    with client:
        with served(tmp_path, site) as unreachable:
            unreachable.post(alarm_of("between", state="CLOSED"))
        with served(tmp_path, site, grpc_port=int(first.grpc.rpartition(":")[2])) as again:
            again.post(alarm_of("after"))
            wait_for(lambda: len({alarm.id for alarm in got}) == 3)
    reader.join(30)
    assert {alarm.id for alarm in got} == {"before", "between", "after"}
    assert troubles
    assert not reader.is_alive()


def test_stopping_with_a_browser_connected_tells_it_and_logs_no_error(tmp_path, site, caplog):
    with httpx.Client(headers=dict(LOGIN), trust_env=False, timeout=30) as browser:
        with served(tmp_path, site) as gateway:
            request = browser.build_request("GET", f"{gateway.url}api/v1/alarms/watch")
            reply = browser.send(request, stream=True)
        assert b"The gateway is stopping" in reply.read()
    assert caplog.text == ""


def test_a_resumed_stream_ends_an_alarm_that_it_holds_though_that_has_left_its_filter(
    gateway, watch
):
    gateway.post(alarm_of("a", priority="CRITICAL"))
    stream = watch(min_priority="PRIORITY_HIGH", heartbeats=True)
    cursor = next(one.cursor for one in stream if one.HasField("cursor"))
    stream.cancel()
    gateway.post(alarm_of("a", revision=2, priority="NOTICE"))
    gateway.post(alarm_of("b", priority="CRITICAL"))
    asked = {"min_priority": "PRIORITY_HIGH", "after_cursor": cursor}
    assert names(watch(**asked), 1) == ["b1"]
    assert names(watch(**asked, held_ids=["a"]), 2) == ["a2", "b1"]


def test_a_restarted_client_hears_the_end_of_an_alarm_that_has_left_its_filter(gateway):
    gateway.post(alarm_of("a", priority="CRITICAL"))
    first = gateway.connect(SECRET)
    next(first.watch_alarms(min_priority="PRIORITY_HIGH"))
    gateway.post(alarm_of("a", revision=2, priority="NOTICE", state="CLOSED"), alarm_of("b"))
    saved = {"after_cursor": first.cursor, "held_ids": list(first.held_ids)}
    alarms = gateway.client.watch_alarms(min_priority="PRIORITY_HIGH", **saved)
    assert [next(alarms).id for _ in range(2)] == ["a", "b"]
    assert list(gateway.client.held_ids) == ["b"]
