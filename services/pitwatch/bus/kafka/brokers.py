"""Where Kafka is, how to log in, and clients that give up soon enough."""

import re
import socket
import ssl
import struct
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import kafka

from pitwatch.bus.wire import Topic
from pitwatch.errors import BadInput

DEFAULT_PREFIX = "pitwatch"
MAX_MESSAGE_BYTES = 16 * 2**20  # an alarm with two noisy 4K pictures
REQUEST_MS = 3000
# Shorter than a group's session, so that a replica has stopped sending before another takes over.
DELIVERY_MS = 4000
LINGER_MS = 4
BATCH_BYTES = 2**19

_SOCKET = [
    (socket.IPPROTO_TCP, socket.TCP_NODELAY, 1),
    # What a closed socket had not yet sent must not arrive when a cut link comes back.
    (socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0)),
]


def is_host_and_port(address: str) -> bool:
    found = re.fullmatch(r"(?:[\w.-]+|\[[0-9a-fA-F:.]+\]):(\d{1,5})", address)
    return found is not None and 0 < int(found[1]) < 2**16


@dataclass(frozen=True)
class Brokers:
    addresses: str
    tls: bool = False
    ca: Path | None = None
    cert: Path | None = None
    key: Path | None = None
    user: str | None = None
    password: str | None = field(default=None, repr=False)
    mechanism: str = "SCRAM-SHA-512"
    partitions: int = 12
    replicas: int | None = None
    prefix: str = DEFAULT_PREFIX

    def __post_init__(self) -> None:
        if not self._servers or not all(map(is_host_and_port, self._servers)):
            raise BadInput("--kafka: must be like host:9092,host:9092")
        if not re.fullmatch(r"[A-Za-z0-9._-]{1,200}", self.prefix):
            raise BadInput("--kafka-prefix: may have only letters, digits, dots and dashes")
        if bool(self.user) != bool(self.password):
            raise BadInput("SASL needs both --kafka-user and PITWATCH_KAFKA_PASSWORD")
        _ = self.settings  # which reads the certificates

    def explain(self, error: Exception) -> str:
        """The client gives one timeout for a dead broker, a bad certificate and a wrong login."""
        if "Unable to bootstrap" not in str(error):
            return str(error)
        host, _, port = self._servers[0].rpartition(":")
        try:
            with socket.create_connection((host.strip("[]"), int(port)), 1) as connection:
                if tls := self.settings["ssl_context"]:
                    tls.wrap_socket(connection, server_hostname=host.strip("[]")).close()
        except OSError as failure:
            return failure.strerror or "it does not answer"
        return "it gives no answer. If it is up, check the user, the password and TLS"

    @property
    def _servers(self) -> list[str]:
        return self.addresses.replace(",", " ").split()

    def name(self, topic: Topic) -> str:
        return self.prefix + topic.removeprefix(DEFAULT_PREFIX)

    def topic(self, name: str) -> Topic:
        return Topic(DEFAULT_PREFIX + name.removeprefix(self.prefix))

    def partition(self, topic: Topic, number: int = 0) -> Any:
        return kafka.TopicPartition(self.name(topic), number)

    def producer(self) -> Any:
        # With no retries in the client, nothing is sent after its sender was told that it failed.
        return kafka.KafkaProducer(
            **self.settings,
            metrics_enabled=False,
            acks="all",
            enable_idempotence=False,
            retries=0,
            # Long and large enough for a bunch of frames to leave in one request.
            linger_ms=LINGER_MS,
            batch_size=BATCH_BYTES,
            delivery_timeout_ms=DELIVERY_MS,
            max_block_ms=1000,
            max_request_size=MAX_MESSAGE_BYTES,
            allow_auto_create_topics=False,
        )

    def consumer(self, **settings: Any) -> Any:
        return kafka.KafkaConsumer(
            **self.settings,
            **settings,
            metrics_enabled=False,
            enable_auto_commit=False,
            auto_offset_reset="earliest",
            allow_auto_create_topics=False,
            max_partition_fetch_bytes=4 * 2**20,
        )

    def admin(self) -> Any:
        return kafka.KafkaAdminClient(**self.settings | {"request_timeout_ms": 10_000})

    @cached_property
    def settings(self) -> dict[str, Any]:
        tls = self._tls() if self.tls or self.ca or self.cert else None
        transport = "SSL" if tls else "PLAINTEXT"
        return {
            "bootstrap_servers": self._servers,
            "client_id": self.prefix,
            "security_protocol": f"SASL_{transport}" if self.user else transport,
            "ssl_context": tls,
            "sasl_mechanism": self.mechanism if self.user else None,
            "sasl_plain_username": self.user,
            "sasl_plain_password": self.password,
            "request_timeout_ms": REQUEST_MS,
            "bootstrap_timeout_ms": REQUEST_MS,
            "reconnect_backoff_max_ms": 500,
            "socket_options": _SOCKET,
        }

    def _tls(self) -> ssl.SSLContext:
        try:
            context = ssl.create_default_context(cafile=self.ca)
        except OSError as error:
            raise BadInput(f"{self.ca}: is no PEM certificate: {error.strerror}") from None
        if self.cert:
            try:
                context.load_cert_chain(self.cert, self.key, password="")
            except OSError as error:
                cause = f"is no PEM certificate with its unencrypted key: {error.strerror}"
                raise BadInput(f"{self.cert}: {cause}") from None
        return context
