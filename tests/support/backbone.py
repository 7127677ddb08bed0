"""Kafka, Triton and S3 for a cluster on loopback, and a link that can be cut."""

import json
import select
import signal
import socket
import subprocess
import sysconfig
import threading
import uuid
from contextlib import suppress
from pathlib import Path

import httpx

from pitwatch.store.s3 import S3Login
from support.servers import SERVERS, Server, free_port, listening

KAFKA_USER, KAFKA_PASSWORD = "pitwatch", "Kq3-secret"
S3_KEYS = "pitwatch", "Sq8-secret"


class Link:
    """A TCP relay. While it is cut nothing passes and nothing is refused, like a pulled cable."""

    def __init__(self, target_port):
        self._target = "127.0.0.1", target_port
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        self.address = f"127.0.0.1:{self.port}"
        self._whole = threading.Event()
        self.cut, self.mend = self._whole.clear, self._whole.set
        self.mend()
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self):
        while True:
            near = self._listener.accept()[0]
            threading.Thread(target=self._relay, args=(near,), daemon=True).start()

    def _relay(self, near):
        self._whole.wait()
        with suppress(OSError), near, socket.create_connection(self._target) as far:
            for end in (near, far):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            back = threading.Thread(target=self._carry, args=(far, near), daemon=True)
            back.start()
            self._carry(near, far)
            back.join()

    def _carry(self, source, sink):
        hung_up = select.poll()
        hung_up.register(source, select.POLLERR | select.POLLHUP)
        with suppress(OSError):
            while data := source.recv(2**18):
                # A sender that aborts its connection during the cut never sends this again.
                if not self._whole.is_set() and self._whole.wait() and hung_up.poll(0):
                    break
                sink.sendall(data)
        self._whole.wait()
        for end in (source, sink):
            with suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)


def kafka_server(folder):
    """Clients reach it at `address`, through `link`, or with TLS and SASL at `secure`."""
    port, controller, linked, secure = (free_port() for _ in range(4))
    link, cert, key = Link(linked), folder / "cert.pem", folder / "key.pem"
    subject = ["-subj", "/CN=kafka", "-addext", "subjectAltName=IP:127.0.0.1"]
    new = ["req", "-x509", "-newkey", "rsa:2048", "-nodes", "-keyout", key, "-out", cert]
    subprocess.run(["openssl", *new, *subject], check=True, capture_output=True)
    (folder / "store.pem").write_text(key.read_text() + cert.read_text())
    shared = f"PLAIN://127.0.0.1:{port},SECURE://127.0.0.1:{secure}"
    scram = "org.apache.kafka.common.security.scram.ScramLoginModule required;"
    settings = folder / "server.properties"
    settings.write_text(f"""
        process.roles=broker,controller
        node.id=1
        controller.quorum.voters=1@127.0.0.1:{controller}
        controller.listener.names=CONTROLLER
        inter.broker.listener.name=PLAIN
        listeners={shared},LINKED://127.0.0.1:{linked},CONTROLLER://127.0.0.1:{controller}
        advertised.listeners={shared},LINKED://{link.address}
        listener.security.protocol.map=\
            PLAIN:PLAINTEXT,LINKED:PLAINTEXT,CONTROLLER:PLAINTEXT,SECURE:SASL_SSL
        ssl.keystore.type=PEM
        ssl.keystore.location={folder}/store.pem
        ssl.truststore.type=PEM
        ssl.truststore.location={cert}
        listener.name.secure.ssl.client.auth=required
        sasl.enabled.mechanisms=SCRAM-SHA-512
        listener.name.secure.scram-sha-512.sasl.jaas.config={scram}
        log.dirs={folder}/log
        log.retention.check.interval.ms=30000
        log.cleaner.dedupe.buffer.size=8000000
        auto.create.topics.enable=false
        offsets.topic.replication.factor=1
        offsets.topic.num.partitions=1
        group.initial.rebalance.delay.ms=0
        num.network.threads=1
        num.io.threads=2
    """)
    small = ["-Xmx512m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]
    java = ["java", *small, "-cp", f"{SERVERS}/kafka/*"]
    cluster = ["--cluster-id", "cGl0d2F0Y2gtdGVzdC0wMQ", "--config", settings]
    login = ["--add-scram", f"SCRAM-SHA-512=[name={KAFKA_USER},password={KAFKA_PASSWORD}]"]
    formatting = [*java, "kafka.tools.StorageTool", "format", *cluster, *login]
    subprocess.run(formatting, check=True, capture_output=True)
    server = Server([*java, "kafka.Kafka", settings], port, folder / "kafka.log")
    server.link, server.secure, server.cert, server.key = link, f"127.0.0.1:{secure}", cert, key
    return server


class TritonServer(Server):
    def stop(self, how=signal.SIGTERM):
        """A Triton that is killed leaves its models' shared memory behind."""
        status = super().stop(how)
        for region in Path("/dev/shm").glob(f"{self.regions}*"):
            region.unlink()
        return status


def triton_server(folder, served):
    """It polls `served`, and `metrics` is the address of its own metrics."""
    port, http, metrics = free_port(), free_port(), free_port()
    regions = f"pitwatch-{uuid.uuid4().hex[:8]}-"
    home = SERVERS / "triton/wheel/pytriton/tritonserver"
    command = [
        home / "bin/tritonserver",
        f"--model-repository={served}",
        f"--backend-directory={home}/backends",
        f"--backend-config=python,shm-region-prefix-name={regions}",
        "--model-control-mode=poll",
        "--repository-poll-secs=1",
        "--exit-on-error=false",
        "--strict-readiness=false",
        "--exit-timeout-secs=3",
        "--allow-gpu-metrics=false",
        *(f"--{name}-address=127.0.0.1" for name in ("grpc", "http", "metrics")),
        f"--grpc-port={port}",
        f"--http-port={http}",
        f"--metrics-port={metrics}",
    ]
    server = TritonServer(
        command,
        port,
        folder / "triton.log",
        lambda: listening(metrics),
        PATH=f"{SERVERS}/triton/bin:/usr/bin:/bin",
        LD_LIBRARY_PATH=sysconfig.get_config_var("LIBDIR"),
        PYTHONPATH="",
    )
    server.metrics, server.link = f"http://127.0.0.1:{metrics}/metrics", Link(port)
    server.regions = regions
    return server


def s3_server(folder):
    """SeaweedFS. `login` is what opens it."""
    port = free_port()
    (folder / "s3").mkdir()
    keys = [{"accessKey": S3_KEYS[0], "secretKey": S3_KEYS[1]}]
    user = {"name": "pitwatch", "credentials": keys, "actions": ["Admin", "Read", "Write", "List"]}
    (folder / "s3.json").write_text(json.dumps({"identities": [user]}))
    command = [
        SERVERS / "seaweedfs/bin/weed",
        "server",
        f"-dir={folder}/s3",
        "-ip=127.0.0.1",
        "-ip.bind=127.0.0.1",
        "-master.telemetry=false",
        "-master.volumeSizeLimitMB=64",
        "-master.raftHashicorp",
        "-master.electionTimeout=1s",
        "-volume.max=100",
        "-volume.preStopSeconds=0",
        "-s3",
        f"-s3.config={folder}/s3.json",
        f"-s3.port={port}",
        "-s3.port.iceberg=0",
        *(f"-{part}.port={free_port()}" for part in ("master", "volume", "filer")),
        *(f"-{part}.port.grpc={free_port()}" for part in ("master", "volume", "filer", "s3")),
    ]

    def answers():
        with suppress(httpx.TransportError):
            return httpx.get(f"http://127.0.0.1:{port}/status", trust_env=False).is_success

    server = Server(command, port, folder / "s3.log", answers)
    server.login = S3Login(*S3_KEYS, f"http://127.0.0.1:{port}")
    return server
