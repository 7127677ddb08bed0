"""Real servers on loopback, from where `make test-system` installs them."""

import itertools
import json
import os
import secrets
import signal
import socket
import subprocess
import tempfile
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import av

from support.running import wait_for

ROOT = Path(__file__).parents[2]
SERVERS = ROOT / ".servers"
PASSWORD = "Zq7p@ss#1"  # mediamtx takes no / or % in a plain password

# Below those that the kernel gives to connections. Each process starts at a place of its own.
PORTS = range(10_000, 32_000)
_turns = itertools.count(secrets.randbelow(len(PORTS)))


def free_port():
    """Never the same twice, since its server may not have started yet."""
    for _ in PORTS:
        port = PORTS[next(_turns) % len(PORTS)]
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port
    raise OSError("Every port is in use")


def listening(port):
    with suppress(OSError), socket.create_connection(("127.0.0.1", port), timeout=1):
        return True


@contextmanager
def serving(command, port, log, **environment):
    with Server(command, port, log, **environment) as server:
        try:
            yield server.process
        finally:
            server.stop()


@contextmanager
def mediamtx(folder, port, method="basic"):
    """Anyone may publish; reading takes admin's password."""
    rtp_port = free_port() // 2 * 2
    settings = {
        **dict.fromkeys(["rtmp", "hls", "webrtc", "srt"], False),
        "rtspAddress": f"127.0.0.1:{port}",
        "rtpAddress": f"127.0.0.1:{rtp_port}",
        "rtcpAddress": f"127.0.0.1:{rtp_port + 1}",
        "rtspTransports": ["tcp", "udp"],
        "rtspAuthMethods": [method],
        "readTimeout": "60s",  # so that a stalled publisher stalls its readers
        "authInternalUsers": [
            {"user": "any", "permissions": [{"action": "publish"}]},
            {"user": "admin", "pass": PASSWORD, "permissions": [{"action": "read"}]},
        ],
        "paths": {"all_others": {}},
    }
    (folder / "mediamtx.yml").write_text(json.dumps(settings))
    command = [SERVERS / "mediamtx" / "bin" / "mediamtx", folder / "mediamtx.yml"]
    with serving(command, port, folder / "mediamtx.log") as process:
        yield process


class Publisher(threading.Thread):
    """A camera that plays a file to the server for ever. `state` is playing, stalled or killed."""

    def __init__(self, path, port, name):
        super().__init__(daemon=True)
        self.path, self.state, self.closed = path, "playing", False
        self.target = f"rtsp://127.0.0.1:{port}/{name}"
        self.url = self.target.replace("://", f"://admin:{PASSWORD}@")
        self.on_air = threading.Event()

    def __enter__(self):
        self.start()
        assert self.on_air.wait(20)
        return self

    def __exit__(self, *_):
        self.closed = True

    def run(self):
        while not self.closed:
            if self.state == "playing":
                with suppress(av.FFmpegError, OSError):
                    self._publish()
            time.sleep(0.05)

    def _publish(self):
        options = {"rtsp_transport": "tcp"}
        with av.open(self.path) as file, av.open(self.target, "w", "rtsp", options) as out:
            source = file.streams.video[0]
            stream, rate = out.add_stream_from_template(source, opaque=True), source.average_rate
            packets = [(bytes(p), p.is_keyframe) for p in file.demux(source) if p.size]
            started = time.monotonic()
            for index, (data, keyframe) in enumerate(itertools.cycle(packets)):
                time.sleep(max(0, started + float(index / rate) - time.monotonic()))
                if self.closed or self.state == "killed":
                    return
                if self.state == "playing":
                    packet = av.Packet(data)
                    packet.stream, packet.is_keyframe, packet.time_base = stream, keyframe, 1 / rate
                    packet.pts = packet.dts = index
                    out.mux(packet)
                    self.on_air.set()


class Server:
    """One that a test can stop and start again, at the same address and on the same files."""

    def __init__(self, command, port, log, ready=None, **environment):
        self.command, self.port, self.log = list(map(str, command)), port, log
        self.address, self.environment = f"127.0.0.1:{port}", environment
        self.ready = ready or (lambda: listening(port))
        self.process, self.user = None, None

    def launch(self):
        with self.log.open("a") as output:
            self.process = subprocess.Popen(
                self.command,
                stdout=output,
                stderr=subprocess.STDOUT,
                env=os.environ | self.environment,
                cwd=self.log.parent,
                user=self.user,
                start_new_session=True,
            )
        return self

    def wait(self):
        wait_for(lambda: self.process.poll() is not None or self.ready(), 300, 0.2)
        assert self.process.poll() is None, self.log.read_text()[-3000:]
        return self

    def start(self):
        return self.launch().wait()

    def stop(self, how=signal.SIGTERM):
        """Its exit status. Whatever it started goes with it."""
        process, self.process = self.process, None
        if process is None:
            return None
        process.send_signal(how)
        with suppress(subprocess.TimeoutExpired):
            process.wait(40)
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        return process.wait()

    def __enter__(self):
        try:
            return self.start()
        except BaseException:
            self.stop(signal.SIGKILL)
            raise

    def __exit__(self, *_):
        self.stop(signal.SIGKILL)


@contextmanager
def postgres_server(folder):
    """Not yet started. Its `url` is that of an empty database."""
    tools, port = SERVERS.resolve() / "postgresql/bin", free_port()
    # PostgreSQL will not run as root. In a user namespace root is nobody, and keeps its files.
    user = ["unshare", "--user", "--map-user=65534", "--map-group=65534"] * (os.geteuid() == 0)
    data = tempfile.mkdtemp(prefix="postgres-", dir=folder)
    settings = ["-U", "pitwatch", "-A", "trust", "-E", "UTF8", "--no-sync"]
    subprocess.run([*user, tools / "initdb", *settings, data], check=True, capture_output=True)
    asking = [tools / "pg_isready", "-q", "-h", "127.0.0.1", "-p", str(port), "-U", "pitwatch"]
    server = Server(
        [*user, tools / "postgres", "-D", data, "-h", "127.0.0.1", "-p", port, "-k", ""],
        port,
        folder / "postgres.log",
        lambda: subprocess.run(asking, check=False).returncode == 0,
    )
    server.url = f"postgresql://pitwatch@127.0.0.1:{port}/postgres"
    try:
        yield server
    finally:
        server.stop(signal.SIGQUIT)


@contextmanager
def postgres(folder):
    with postgres_server(folder) as server:
        yield server.start().url
