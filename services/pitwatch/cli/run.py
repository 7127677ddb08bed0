"""`pitwatch run`"""

import functools
import logging
import os
import signal
import sys
import threading
from collections.abc import Collection
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated

import typer

from pitwatch.cli.options import ModelsOption
from pitwatch.cli.output import complain, say

if TYPE_CHECKING:
    from pitwatch.site.editing import ParseSite
    from pitwatch.site.model import Camera, Site
    from pitwatch.wiring.live import Running

Port = Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")]


def run(
    source: Annotated[
        str | None,
        typer.Argument(help="A site file, an RTSP address or a video. Without: a simulated mine."),
    ] = None,
    data_dir: Annotated[Path, typer.Option(help="For alarms and evidence.")] = Path(
        "pitwatch-data"
    ),
    http_port: Port = 8080,
    grpc_port: Port = 50051,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    models: ModelsOption = None,
    tls_cert: Annotated[Path | None, typer.Option(help="Serve TLS, with this chain.")] = None,
    tls_key: Annotated[Path | None, typer.Option(help="The certificate's key.")] = None,
    tls_client_ca: Annotated[
        Path | None, typer.Option(help="Admit only clients that this authority certifies.")
    ] = None,
) -> None:
    """Watch cameras live, with the console, until stopped."""
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")
    from pitwatch.bus.stage import Stage
    from pitwatch.cli import sources
    from pitwatch.cli.alarm_text import AlarmPrinter
    from pitwatch.cores import share_cores_among_cameras
    from pitwatch.decoder.probe import probe_camera
    from pitwatch.gateway.console import Console, Setup
    from pitwatch.gateway.tls import tls_of
    from pitwatch.models.detector import embedded_detector
    from pitwatch.site.model import Site
    from pitwatch.site.text import parse_site
    from pitwatch.site.unsaved import UnsavedSite
    from pitwatch.site.watch import SiteWatcher
    from pitwatch.wiring.live import Endpoints, run_live

    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%H:%M:%S")
    logging.getLogger("pitwatch").setLevel(logging.INFO)
    share_cores_among_cameras()
    tls = tls_of(tls_cert, tls_key, tls_client_ca)
    detector = embedded_detector(models)
    labels = detector.detector_by_label
    also: dict[str, Stage] = {"terminal": AlarmPrinter()}
    with ExitStack() as stack:
        if source and sources.is_site_file(source):
            load = functools.partial(sources.load_runnable_site, labels=labels)
            also["site"] = watcher = SiteWatcher(Path(source), load)
            parse = functools.partial(parse_site, path=Path(source), files_must_exist=True)
            current_site, setup = (
                watcher.site,
                Setup(watcher, _runnable(parse, labels), probe_camera),
            )
        else:
            site = Site(cameras=(_given_camera(source) if source else _simulated_camera(stack),))
            sources.require_labels(site, labels, models)
            unsaved = UnsavedSite(site)
            current_site = unsaved.site
            setup = Setup(unsaved, _runnable(unsaved.parse, labels), probe_camera, lasting=False)
        console = Console(setup)
        also |= console.stages
        detector.warm_up(camera.detectors(labels) for camera in current_site().cameras)

        stopping = threading.Event()
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: stopping.set())
        host = f"[{host.strip('[]')}]" if ":" in host else host
        wanted = Endpoints(host, http_port, grpc_port, tls)
        live = run_live(current_site, detector, data_dir, wanted, also, console.mount)
        _announce(stack.enter_context(live))
        stopping.wait()


def _runnable(parse: "ParseSite", labels: Collection[str]) -> "ParseSite":
    from pitwatch.cli import sources

    def checked(data: bytes) -> "Site":
        site = parse(data)
        sources.require_labels(site, labels, "The site")
        return site

    return checked


def _given_camera(given: str) -> "Camera":
    from pitwatch.cli import sources

    source = sources.read_source(given)
    if source.path:
        sources.require_video(source)
    return sources.lone_camera(source, loop=True)


def _simulated_camera(stack: ExitStack) -> "Camera":
    from pitwatch.loadtest.mine import DEMO, write_clip
    from pitwatch.site.model import Camera
    from pitwatch.site.source import Source, file_source

    say("No source was given, so a simulated mine is being drawn.")
    path = Path(stack.enter_context(TemporaryDirectory(prefix="pitwatch-"))) / "mine.mp4"
    write_clip(DEMO, path)
    source = Source("the simulator", file_source(path).addresses, path)
    return Camera(
        id="simulated", name="Simulated roadway", source=source, loop=True, simulated=True
    )


def _announce(running: "Running") -> None:
    from pitwatch.cli.accounts import BY
    from pitwatch.gateway.registry import LINK_MADE, Registry
    from pitwatch.store.connections import StoreError

    where, store = running.endpoints, running.dispatch.store
    say(f"Console: {where.console}")
    with suppress(StoreError):  # the admin secret still logs in
        # After the first start, no way in is written to a service's logs.
        if not store.audit.has(BY, LINK_MADE) or sys.stdout.isatty():
            say(f"Log in:  {where.console}{Registry(store.accounts, BY).make_link()}")
    if not where.tls and where.host not in ("127.0.0.1", "[::1]", "localhost"):
        complain("Without --tls-cert, passwords and pictures cross the network unencrypted.")
    say(f"Token:   in {running.token_file}")
    say(f"gRPC:    {where.host}:{where.grpc_port}")
