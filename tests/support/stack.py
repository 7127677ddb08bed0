"""The five services on loopback. Run as a program, it is `make cluster`."""

import secrets
import signal
import tempfile
import threading
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import httpx
import yaml

from pitwatch.loadtest.mine import DEMO, write_clip
from pitwatch.models.triton_configs import Profile
from pitwatch.models.triton_folder import TritonFolder
from support.backbone import S3_KEYS, Link, kafka_server, s3_server, triton_server
from support.running import PITWATCH, pitwatch, wait_for
from support.servers import Server, free_port, postgres_server

SERVICES = "decoder", "preprocess", "inference", "rules", "gateway"


class Stack:
    """With `linked`, the services reach Kafka, Triton and PostgreSQL over links that can be cut."""

    def __init__(self, folder, broker, triton, database, s3, linked=False, **settings):
        self.folder, self.site = folder, folder / "site.yaml"
        self.broker, self.triton, self.database, self.s3 = broker, triton, database, s3
        self.links = [broker.link, triton.link, Link(database.port)]
        kafka, models, store = self.links if linked else (broker, triton, database)
        self.token = secrets.token_urlsafe(24)
        self.settings = {
            "site": self.site,
            "kafka": kafka.address,
            "kafka_partitions": 4,
            "triton": models.address,
            "database": database.url.replace(database.address, store.address),
            "evidence": "s3://pitwatch/evidence",
            "s3_endpoint": s3.login.endpoint,
            "s3_access_key": S3_KEYS[0],
            "s3_secret_key": S3_KEYS[1],
            "admin_token": self.token,
        } | settings
        self.started = []
        self.services = {name: self.replica(name) for name in SERVICES}
        gateway = self.services["gateway"]
        self.console, self.grpc = gateway.console, gateway.grpc
        login = {"Authorization": f"Bearer {self.token}"}
        self.http = httpx.Client(base_url=self.console, headers=login, trust_env=False, timeout=30)

    @property
    def environment(self):
        return {f"PITWATCH_{name.upper()}": str(value) for name, value in self.settings.items()}

    def replica(self, name):
        """Not yet started. Each has a folder of its own, and writes nothing in it."""
        probes, http, grpc = free_port(), free_port(), free_port()
        home = self.folder / f"{name}-{len(self.started)}"
        home.mkdir()
        ports = [f"--probe-port={probes}", f"--http-port={http}", f"--grpc-port={grpc}"]

        def ask(path):
            with suppress(httpx.TransportError):
                return httpx.get(f"http://127.0.0.1:{probes}{path}", trust_env=False, timeout=20)

        server = Server(
            [PITWATCH, "serve", name, *ports],
            probes,
            home / "log.jsonl",
            lambda: (reply := ask("/readyz")) is not None and reply.is_success,
            PYTHONDONTWRITEBYTECODE="",  # an image has bytecode, and compiling doubles a start
            **self.environment,
        )
        server.ask, server.console = ask, f"http://127.0.0.1:{http}/"
        server.grpc = f"127.0.0.1:{grpc}"
        self.started.append(server)
        return server

    def watch(self, *cameras):
        self.site.write_text(yaml.safe_dump({"cameras": list(cameras)}))

    def launch(self):
        for service in self.services.values():
            service.launch()
        return self

    def wait(self):
        for service in self.services.values():
            service.wait()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for link in self.links:
            link.mend()
        for server in self.started:
            server.stop(signal.SIGKILL)
        self.http.close()


@contextmanager
def own_stack(folder, **settings):
    """With servers of its own, which are started. The services are not."""
    TritonFolder(folder / "served", Profile.CPU).follow(None)
    with ExitStack() as stack:
        database = stack.enter_context(postgres_server(folder))
        servers = kafka_server(folder), triton_server(folder, folder / "served"), s3_server(folder)
        broker, triton, s3 = servers
        for server in (*servers, database):
            stack.push(server.launch())
        for server in (*servers, database):
            server.wait()
        yield stack.enter_context(Stack(folder, broker, triton, database, s3, **settings))


def main():
    stopping = threading.Event()
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    print("Starting Kafka, Triton, PostgreSQL, SeaweedFS and five services.", flush=True)
    with (
        suppress(KeyboardInterrupt),
        tempfile.TemporaryDirectory(prefix="pitwatch-cluster-") as name,
        own_stack(Path(name)) as stack,
    ):
        write_clip(DEMO, stack.folder / "mine.mp4")
        stack.watch({"id": "simulated", "source": "mine.mp4", "loop": True, "simulated": True})
        stack.launch().wait()
        wait_for(lambda: stack.http.get("/api/v1/alarms").is_success)
        database = f"--database={stack.database.url}"
        link = pitwatch("user", "link", f"--console={stack.console}", database)
        assert link.returncode == 0, link.stderr
        print(f"Log in:  {link.stdout.split()[-1]}")
        print(f"Token:   {stack.token}")
        print(f"gRPC:    {stack.grpc}")
        print(f"Kafka:   {stack.broker.address}")
        for service, server in stack.services.items():
            print(f"Metrics: http://{server.address}/metrics ({service})")
        print(f"Site:    {stack.site}")
        print(f"Logs:    {stack.folder}")
        print("Ctrl-C stops it and removes all that it stored.", flush=True)
        stopping.wait()


if __name__ == "__main__":
    main()
