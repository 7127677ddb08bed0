"""One replica's share of the cameras, as a member of a consumer group."""

import logging
import math
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from typing import Any

import kafka
from kafka import errors
from kafka.coordinator.assignors.range import RangePartitionAssignor

from pitwatch.bus.kafka.brokers import REQUEST_MS
from pitwatch.bus.kafka.bus import KafkaBus
from pitwatch.bus.kafka.intake import Intake
from pitwatch.bus.kafka.topics import BY_CAMERA, Layout
from pitwatch.bus.messages import Frame, FrameMessage, Message
from pitwatch.bus.wire import FRAME_TOPICS, Topic, encode, topic_of
from pitwatch.metrics import KAFKA_PARTITIONS

SESSION_MS = 6000  # the least that a broker allows by default
MAX_POLL_INTERVAL_MS = 15_000
CONFIRM_EVERY_S = 1.0
REBALANCE_S = 8.0  # a session, which a dead member's group waits out, and a little more
REJOIN_AFTER_S = 30.0

Owns = Callable[[str], bool]
# Called between two turns of the stage. None means that this replica has lost touch.
TakeOver = Callable[[Owns | None], None]

log = logging.getLogger(__name__)


class Group:
    """A bus with one subscriber, and that subscriber's subscription.

    A replica acts for its cameras only while Kafka has just accepted a commit from it, which
    proves that no other has taken its place.
    """

    def __init__(
        self,
        bus: KafkaBus,
        take_over: TakeOver = lambda owns: None,
        max_poll_interval_ms: int = MAX_POLL_INTERVAL_MS,
    ) -> None:
        self.holding = False
        self.willing = True  # if not, it leaves its cameras to the other replicas
        self._bus = bus
        self._take_over = take_over
        self._max_poll_interval_ms = max_poll_interval_ms
        self._consumer: Any = None
        self._layout: Layout | None = None
        self._news = _News()
        self._told = False  # the stage believes that it has cameras
        self._confirmed_at = self._joined_at = -math.inf
        self._fetched: dict[Any, int] = {}
        self._handled: dict[Any, int] = {}
        self._done: dict[Any, int] = {}  # handled, and what followed from it is in Kafka
        self._urgent = False
        self._complaint = ""

    def publish(self, message: Message) -> None:
        self._bus.publish(message)

    def subscribe(self, name: str, kinds: Sequence[type[Message]]) -> "Group":
        self._name, self._kinds = name, tuple(kinds)
        self._topics = set(map(topic_of, kinds)) - {Topic.STATUS}
        for_all = [kind for kind in kinds if topic_of(kind) is Topic.STATUS]
        self._inbox = self._bus.local.subscribe(name, for_all)
        self._intake = Intake(name, self._bus.brokers, self._bus.sender)
        return self

    def put(self, message: Message) -> None:
        """Straight to the stage, past Kafka."""
        if isinstance(message, self._kinds):
            self._inbox.put(message)

    def poll(self, timeout_s: float) -> list[Message]:
        kept: list[Message] = []
        try:
            if self._bus.layout is None or not self.willing:
                self._leave()
                time.sleep(timeout_s)
            else:
                kept = self._fetch(self._bus.layout, timeout_s if self._inbox.empty else 0)
        except Exception as error:
            self._lose_touch(error)
            time.sleep(timeout_s)
        if self._told and not self.holding:
            self._let_go()
        return [*kept, *filter(self._has_picture, self._inbox.poll(0))]

    def commit(self) -> None:
        if self.holding:
            self._handled = dict(self._fetched)
            if self._urgent:
                self.confirm(within_s=0)
        self._urgent = False

    def confirm(self, within_s: float = CONFIRM_EVERY_S) -> bool:
        """Whether this replica still has its cameras."""
        if self.holding and time.monotonic() - self._confirmed_at >= within_s:
            if self._bus.sender.flush(0.1):
                self._done = self._handled
            try:
                self._commit()
            except errors.KafkaError as error:
                self._lose_touch(error)
        return self.holding

    def reject(self, message: Message, cause: str) -> None:
        self._intake.set_aside(encode(message), cause)

    def drain(self) -> Iterator[Sequence[Message]]:
        for messages in self._inbox.drain():
            yield list(filter(self._has_picture, messages))
        self._bus.sender.flush(1)
        self.confirm(within_s=0)
        self._leave()

    def _fetch(self, layout: Layout, timeout_s: float) -> list[Message]:
        idle_s = time.monotonic() - max(self._confirmed_at, self._joined_at)
        if layout != self._layout or (not self.holding and idle_s > REJOIN_AFTER_S):
            self._join(layout)
        batches = self._consumer.poll(timeout_s * 1000)
        # The stage waits meanwhile, as its cameras may already be another's.
        deadline = time.monotonic() + REBALANCE_S
        while self._news.assigned is None:
            if time.monotonic() > deadline:
                raise errors.KafkaTimeoutError("The group has not formed")
            self._consumer.poll(1000)
        if self._news.lost or not self.holding:
            self._news.lost = False
            self._let_go()
        if self._news.changed or not self.holding:
            self._news.changed = False
            self._begin(layout, self._news.assigned)
            return []
        if not self.confirm():
            return []
        kept: list[Message] = []
        for message in self._intake.read(self._consumer, batches, layout):
            if isinstance(message, FrameMessage):
                self._inbox.put(message)
            elif isinstance(message, self._kinds):
                kept.append(message)
        self._fetched |= {
            partition: records[-1].offset + 1 for partition, records in batches.items()
        }
        self._urgent = bool(kept)
        return kept

    def _begin(self, layout: Layout, assigned: Collection[Any]) -> None:
        """Frames from now on, and everything else from the last commit."""
        self._intake.start_again()
        offsets, skipped = {}, 0
        for partition, end in self._consumer.end_offsets(assigned).items():
            committed = self._consumer.committed(partition, timeout_ms=REQUEST_MS)
            if self._bus.brokers.topic(partition.topic) in FRAME_TOPICS:
                offsets[partition] = end
                skipped += 0 if committed is None else max(0, end - committed)
            else:
                offsets[partition] = committed or 0
            self._consumer.seek(partition, offsets[partition])
        self._fetched, self._handled, self._done = dict(offsets), offsets, offsets
        self._commit()
        self._intake.count_skipped(skipped)
        numbers = {p.partition for p in assigned if self._bus.brokers.topic(p.topic) in BY_CAMERA}
        self.holding = self._told = True
        self._take_over(lambda camera_id: layout.partition_of(camera_id) in numbers)
        KAFKA_PARTITIONS.labels(self._name).set(len(numbers))
        self._complaint = ""
        log.info(
            "The %s stage has %d of %d partitions", self._name, len(numbers), layout.partitions
        )

    def _commit(self) -> None:
        asked_at = time.monotonic()
        offsets = {p: kafka.OffsetAndMetadata(offset, "", -1) for p, offset in self._done.items()}
        self._consumer.commit(offsets, timeout_ms=REQUEST_MS)
        self._confirmed_at = asked_at

    def _lose_touch(self, error: Exception) -> None:
        if repr(error) != self._complaint:
            self._complaint = repr(error)
            expected = isinstance(error, errors.KafkaError | OSError)
            log.warning("The %s stage has no cameras: %s", self._name, error, exc_info=not expected)
        self.holding = False

    def _let_go(self) -> None:
        self.holding = False
        if self._told:
            self._told = False
            KAFKA_PARTITIONS.labels(self._name).set(0)
            self._take_over(None)

    def _join(self, layout: Layout) -> None:
        self._leave()
        brokers = self._bus.brokers
        self._consumer = brokers.consumer(
            group_id=f"{brokers.prefix}.{self._name}",
            session_timeout_ms=SESSION_MS,
            heartbeat_interval_ms=1000,
            max_poll_interval_ms=self._max_poll_interval_ms,
            # The one assignor that gives a member the same partitions of every topic.
            partition_assignment_strategy=[RangePartitionAssignor],
        )
        self._news = _News()
        self._consumer.subscribe(list(map(brokers.name, self._topics)), listener=self._news)
        self._layout, self._joined_at = layout, time.monotonic()

    def _leave(self) -> None:
        consumer, self._consumer, self._layout, self.holding = self._consumer, None, None, False
        if consumer:
            with suppress(errors.KafkaError):
                consumer.close(timeout_ms=1000)

    def _has_picture(self, message: Message) -> bool:
        """Preprocess decodes every frame anyway, and one that is broken would cost its batch."""
        if isinstance(message, Frame) and not (
            message.picture.jpeg and message.picture.pixels.ndim
        ):
            self.reject(message, "Its picture is no JPEG")
            return False
        return True


class _News(kafka.ConsumerRebalanceListener):  # type: ignore[misc]
    """Called on the client's own thread, which must not wait."""

    def __init__(self) -> None:
        self.assigned: Collection[Any] | None = None
        self.changed = self.lost = False

    def on_partitions_revoked(self, revoked: Collection[Any]) -> None:
        self.assigned = None

    def on_partitions_lost(self, lost: Collection[Any]) -> None:
        self.assigned, self.lost = None, True

    def on_partitions_assigned(self, assigned: Collection[Any]) -> None:
        self.assigned, self.changed = assigned, True
