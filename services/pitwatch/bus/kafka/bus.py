"""One process's link to Kafka: it publishes, and hears what every replica must hear."""

import logging
import math
import threading
import time
import uuid
from collections.abc import Sequence
from contextlib import closing
from typing import Any

from pitwatch.bus.kafka.brokers import Brokers
from pitwatch.bus.kafka.intake import Intake
from pitwatch.bus.kafka.sender import NotSent, Sender, TooLarge, retire
from pitwatch.bus.kafka.topics import BY_CAMERA, Layout, prepare_topics
from pitwatch.bus.messages import FrameMessage, Message
from pitwatch.bus.queues import Inbox, QueueBus
from pitwatch.bus.wire import FRAME_TOPICS, Record, Topic, encode, topic_of
from pitwatch.metrics import FRAMES_DROPPED
from pitwatch.v1.control_pb2 import CameraProblem, Command

PULSE_EVERY_S = 1.0
HEARD_WITHIN_S = 5.0
RECORDS_A_POLL = 500
RECONNECT_AFTER_S = 10.0
RETRY_S = 0.5
MOST_REPLAYED = 2000
PULSE = "pulse"  # a header whose value names the replica. The key is its service.
SERVICES = ("decoder", "preprocess", "inference", "rules", "gateway")
# Every replica hears every status message, and a fetch costs the same for one as for many. Those
# that heed a wanted rate must have it by the next frame. The gateway's alarms never wait.
BETWEEN_FETCHES_S = {"decoder": 0.1, "preprocess": 0.1, "inference": 0.4, "rules": 0.2}
FRAME_TOO_LARGE = "Its frames are larger than Kafka accepts: lower analysis_width"

log = logging.getLogger(__name__)


class KafkaBus:
    """It connects in the background and for ever, so a service starts whether Kafka is up or not.

    Each subscriber here gets every message from `start` on. For a share of them, see `Group`.
    """

    def __init__(self, brokers: Brokers, service: str) -> None:
        self.brokers = brokers
        self.sender = Sender(brokers)
        self.local = QueueBus()
        self.layout: Layout | None = None
        self.own_problem = "It is starting"  # what this replica's pulse says; empty if it is well
        self.well_at: dict[str, float] = {}  # by service: the last pulse of a healthy replica
        self.complaints: dict[str, str] = {}  # by service: what its last pulse said
        self.heard_at = -math.inf  # this replica's own pulse
        self.replays_through = 0  # the last position that was there before this started
        self._service = service
        self._replica = uuid.uuid4().hex.encode()
        self._intake = Intake(service, brokers, self.sender)
        self._topics = {Topic.STATUS}
        self._offsets: dict[Any, int] = {}
        self._after_position: int | None = None
        self._cause = "no answer yet"
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name="kafka listener", daemon=True)

    @property
    def problem(self) -> str:
        if time.monotonic() - self.heard_at < HEARD_WITHIN_S:
            return ""
        return f"Kafka cannot be used at {self.brokers.addresses}: {self._cause}"

    def subscribe(self, name: str, kinds: Sequence[type[Message]]) -> Inbox:
        """Before `start`."""
        self._topics.update(map(topic_of, kinds))
        return self.local.subscribe(name, kinds)

    def publish(self, message: Message) -> None:
        """It never waits for Kafka."""
        record = encode(message)
        if isinstance(message, FrameMessage):
            self.sender.once(record, lambda error: self._lose_frame(record.key, error))
        elif record.topic is Topic.STATUS:
            self.sender.once(record)
        elif isinstance(message, Command) and self.problem:
            # An order that was answered with an error must not be carried out an hour later.
            raise NotSent(self.problem)
        else:
            self.sender.eventually(record)

    def start(self, after_position: int | None = None) -> None:
        """With a position, subscribers first get the alarm updates since, or the latest."""
        self._after_position = after_position
        self._thread.start()

    def close(self) -> None:
        self._stopping.set()
        self.sender.close()
        if self._thread.is_alive():
            self._thread.join(1)

    def _lose_frame(self, camera_id: str, error: NotSent) -> None:
        FRAMES_DROPPED.labels("kafka", camera_id).inc()
        if isinstance(error, TooLarge):
            self.publish(CameraProblem(camera_id=camera_id, cause=FRAME_TOO_LARGE))

    def _run(self) -> None:
        while not self._stopping.is_set():
            try:
                layout = self._connect()
                with closing(self.brokers.consumer()) as consumer:
                    self._assign(consumer, layout)
                    self.layout = layout
                    self._listen(consumer, layout)
            except Exception as error:
                before, self._cause = self._cause, self.brokers.explain(error)
                if self._cause != before and not self._stopping.is_set():
                    log.warning("Kafka cannot be used: %s", self._cause)
                self._stopping.wait(RETRY_S)

    def _connect(self) -> Layout:
        producer = self.brokers.producer()
        try:
            layout = prepare_topics(self.brokers, producer)
        except BaseException:
            retire(producer)
            raise
        self.sender.use(producer)
        return layout

    def _assign(self, consumer: Any, layout: Layout) -> None:
        partitions = [
            self.brokers.partition(topic, number)
            for topic in self._topics
            for number in range(layout.partitions if topic in BY_CAMERA else 1)
        ]
        consumer.assign(partitions)
        alarms = self.brokers.partition(Topic.ALARMS)
        ends = consumer.end_offsets(partitions)
        if self.layout is None and self._after_position is not None:
            first = consumer.beginning_offsets([alarms])[alarms]
            first = max(first, self._after_position - layout.origin, ends[alarms] - MOST_REPLAYED)
            self._offsets[alarms] = first
            self.replays_through = layout.position_of(ends[alarms] - 1) * (first < ends[alarms])
        elif self.layout and self.layout.origin != layout.origin:
            self._offsets = dict.fromkeys(self._offsets, 0)
        for partition, end in ends.items():
            lapses = self.brokers.topic(partition.topic) in FRAME_TOPICS | {Topic.STATUS}
            self._offsets[partition] = (
                end if lapses else min(end, self._offsets.get(partition, end))
            )
            consumer.seek(partition, self._offsets[partition])

    def _listen(self, consumer: Any, layout: Layout) -> None:
        status = self.brokers.partition(Topic.STATUS)
        started = pulse_at = time.monotonic()
        while not self._stopping.is_set():
            now = time.monotonic()
            if now - max(started, self.heard_at) > RECONNECT_AFTER_S:
                raise TimeoutError(self._cause)
            if now >= pulse_at:
                pulse_at = now + PULSE_EVERY_S
                pulse = Record(Topic.STATUS, self._service, self.own_problem.encode())
                self.sender.once(pulse, headers=[(PULSE, self._replica)])
            batches = consumer.poll(250, RECORDS_A_POLL)
            behind = sum(map(len, batches.values())) == RECORDS_A_POLL
            offsets = {partition: records[-1].offset + 1 for partition, records in batches.items()}
            if others := [one for one in batches.pop(status, ()) if not self._is_pulse(one)]:
                batches[status] = others
            for message in self._intake.read(consumer, batches, layout):
                self.local.deliver(message)
            self._offsets |= offsets
            self._stopping.wait(0 if behind else BETWEEN_FETCHES_S.get(self._service, 0))

    def _is_pulse(self, record: Any) -> bool:
        replica = dict(record.headers).get(PULSE)
        service = (record.key or b"").decode(errors="replace")
        if replica == self._replica:
            self.heard_at, self._cause = time.monotonic(), "it has stopped answering"
        if replica and service in SERVICES:
            self.complaints[service] = (record.value or b"").decode(errors="replace")
            if not record.value:
                self.well_at[service] = time.monotonic()
        return replica is not None
