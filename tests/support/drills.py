"""A live cluster with fires that can be lit, a client that resumes, and the faults to put it to."""

import signal
import threading
import time
from collections import Counter
from contextlib import ExitStack, closing, contextmanager

from pitwatch.bus.kafka.brokers import Brokers
from pitwatch.bus.kafka.topics import read_whole
from pitwatch.bus.wire import Topic
from pitwatch.client import Client
from pitwatch.loadtest.cameras import CameraBank
from pitwatch.loadtest.footage import GROUP_FRAMES, Footage
from pitwatch.loadtest.workloads import SUB_STREAM, Workload
from pitwatch.store.database import open_postgres
from pitwatch.v1.alarms_pb2 import AlarmUpdate
from support.running import wait_for
from support.scripts import is_open
from support.stack import SERVICES

PATIENCE_S = 120
RECOVERY_S = 15
CUT_S = 30


class Scene:
    """A camera's loop of frames, which changes to a fire and back at keyframes."""

    def __init__(self, footage):
        self.burning = self._shown = False
        self._loops = footage.loop, footage.spell[GROUP_FRAMES : 2 * GROUP_FRAMES]

    def __len__(self):
        return len(self._loops[0])

    def __getitem__(self, index):
        if index % GROUP_FRAMES == 0:
            self._shown = self.burning
        loop = self._loops[self._shown]
        return loop[index % len(loop)]


class Drill(ExitStack):
    """The camera `steady` burns from start to end. The others burn in turn, once for each fault."""

    def __init__(self, stack, cache):
        super().__init__()
        self.stack, self.heard, self.lit, self.scenes, self.cameras = stack, [], 0, {}, []
        bank = self.enter_context(CameraBank(Workload(SUB_STREAM, 1), cache))
        for name, camera in zip(("steady", "east", "west"), bank.switch_on(3), strict=True):
            self.scenes[name] = Scene(camera.footage)
            camera.footage = Footage(self.scenes[name], [])
            rule = {"kind": "fire"} | ({} if name == "steady" else {"clear_s": 5})
            self.cameras.append({"id": name, "source": camera.url, "rules": [rule]})
        stack.watch(*self.cameras)
        self.client = self.enter_context(Client(stack.grpc, stack.token))

    def begin(self):
        def listen():
            for alarm in self.client.watch_alarms():
                self.heard.append((time.monotonic(), alarm))

        threading.Thread(target=listen, daemon=True).start()
        self.scenes["steady"].burning = True
        wait_for(lambda: self.alarms("fire", "steady"), PATIENCE_S)

    def alarms(self, rule=None, camera=None):
        latest = {alarm.id: alarm for _, alarm in self.heard}.values()
        return [a for a in latest if rule in (None, a.rule) and camera in (None, a.camera_id)]

    def run(self, fault):
        """Seconds from the fault's end until a fire that began during it reached the client."""
        camera = ("east", "west")[self.lit % 2]
        wait_for(lambda: not any(map(is_open, self.alarms("fire", camera))), PATIENCE_S)
        before = {alarm.id for alarm in self.alarms("fire", camera)}

        def reported():
            new = (
                (at, alarm)
                for at, alarm in self.heard
                if (alarm.rule, alarm.camera_id) == ("fire", camera) and alarm.id not in before
            )
            return next(new, None)

        self.lit += 1
        self.reported = lambda: wait_for(reported, PATIENCE_S)
        try:
            with fault(self):
                self.scenes[camera].burning = True
            ended_at = time.monotonic()
            reported_at, _ = self.reported()
        finally:
            self.scenes[camera].burning = False
        self.stack.wait()
        return max(0, reported_at - ended_at)

    def check(self):
        """The client, Kafka and the store agree, and each fire is one alarm."""
        published = {}
        brokers = Brokers(self.stack.broker.address)
        with closing(brokers.consumer()) as consumer:
            for record in read_whole(brokers, consumer, Topic.ALARMS):
                alarm = AlarmUpdate.FromString(record.value).alarm
                published[alarm.id] = max(alarm.revision, published.get(alarm.id, 0))

        def has_all(alarms):
            revisions = {alarm.id: alarm.revision for alarm in alarms if alarm}
            return all(revisions.get(key, 0) >= wanted for key, wanted in published.items())

        wait_for(lambda: has_all(self.alarms()), PATIENCE_S)
        with closing(open_postgres(self.stack.database.url)) as store:
            wait_for(lambda: has_all(map(store.alarms.get, published)), PATIENCE_S, 0.5)
        told = Counter((a.id, a.revision) for _, a in self.heard if a.rule == "fire")
        assert max(told.values()) == 1
        [steady] = self.alarms("fire", "steady")
        assert is_open(steady)
        assert len(self.alarms("fire", "east") + self.alarms("fire", "west")) == self.lit


def kill(name):
    @contextmanager
    def fault(drill):
        drill.stack.services[name].stop(signal.SIGKILL)
        yield
        drill.stack.services[name].launch()

    return fault


def restart(name, how):
    @contextmanager
    def fault(drill):
        server = getattr(drill.stack, name)
        server.stop(how)
        yield
        server.start()

    return fault


@contextmanager
def restart_postgres(drill):
    drill.stack.database.stop(signal.SIGINT)
    try:
        yield
        _, alarm = drill.reported()
        drill.delay_without_store_s = time.time() - alarm.changed_at.ToMicroseconds() / 1e6
    finally:
        drill.stack.database.start()


@contextmanager
def join_and_leave(drill):
    replicas = [drill.stack.replica(name).launch() for name in SERVICES]
    for replica in replicas:
        replica.wait()
    yield
    drill.reported()
    for replica in replicas:
        replica.process.terminate()
    assert [replica.process.wait(PATIENCE_S) for replica in replicas] == [0] * len(SERVICES)


@contextmanager
def cut_network(drill):
    mend_at = time.monotonic() + CUT_S
    for link in drill.stack.links:
        link.cut()
    try:
        yield
        [quiet] = wait_for(lambda: list(filter(is_open, drill.alarms("kafka_quiet"))), PATIENCE_S)
        assert drill.client.acknowledge(quiet.id).acknowledged_by
        assert drill.stack.services["rules"].ask("/readyz").status_code == 503
        assert drill.stack.services["rules"].ask("/healthz").status_code == 200
        time.sleep(max(0, mend_at - time.monotonic()))
    finally:
        for link in drill.stack.links:
            link.mend()


FAULTS = {
    **{f"kill -9 of {name}": kill(name) for name in SERVICES},
    "a broker restart": restart("broker", signal.SIGTERM),
    "a Triton restart": restart("triton", signal.SIGKILL),
    "a PostgreSQL restart": restart_postgres,
    "second replicas joining and leaving": join_and_leave,
    "a 30 s network cut": cut_network,
}
