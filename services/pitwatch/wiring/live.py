"""Everything in one process: a thread for each stage, and bounded queues between them."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import filelock

from pitwatch.bus.bunches import AllAtOnce, bunching
from pitwatch.bus.meter import metered
from pitwatch.bus.queues import QueueBus
from pitwatch.bus.stage import Stage, StageThread
from pitwatch.decoder.stage import Decoder
from pitwatch.errors import BadInput
from pitwatch.gateway.credentials import load_admin_secret
from pitwatch.gateway.dispatch import Dispatch
from pitwatch.gateway.web import Pages, no_pages
from pitwatch.inference.stage import Inference
from pitwatch.models.detector import Detector
from pitwatch.models.watch import ModelWatcher
from pitwatch.outputs.stage import Outputs
from pitwatch.preprocess.shelf import FolderShelf
from pitwatch.preprocess.stage import Preprocess
from pitwatch.rules.stage import Rules
from pitwatch.site.model import CurrentSite
from pitwatch.store.ballast import Ballast
from pitwatch.store.database import STORE_FILE, open_sqlite
from pitwatch.store.evidence import EvidenceFolder
from pitwatch.store.recorder import Recorder
from pitwatch.store.retention import Janitor
from pitwatch.wiring.gateway import Endpoints, serve_gateway

__all__ = ["Endpoints", "Running", "run_live"]

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Running:
    endpoints: Endpoints
    token_file: Path
    dispatch: Dispatch


@contextmanager
def run_live(
    site: CurrentSite,
    detector: Detector,
    data_dir: Path,
    wanted: Endpoints,
    also: Mapping[str, Stage] | None = None,
    pages: Pages = no_pages,
) -> Iterator[Running]:
    token_file = data_dir / "admin-token"
    with ExitStack() as stack:
        try:
            data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
            stack.enter_context(filelock.FileLock(data_dir / "lock", timeout=0))
            ballast = Ballast(data_dir / "ballast")
            ballast.drop_if_full()
            secret = load_admin_secret(token_file)
            evidence = EvidenceFolder(data_dir / "evidence")
        except filelock.Timeout:
            raise BadInput(
                f"{data_dir}: another pitwatch uses it; try another --data-dir"
            ) from None
        except OSError as error:
            raise BadInput(f"{data_dir}: cannot be the data folder: {error.strerror}") from None
        store = open_sqlite(data_dir / STORE_FILE)
        stack.callback(store.close)
        saved, bus = store.saved_state(), QueueBus(store.alarms.position())
        threads: dict[str, StageThread] = {}

        def stalled() -> list[str]:
            return [name for name, thread in threads.items() if not thread.healthy]

        gateway = stack.enter_context(
            serve_gateway(
                site, bus.publish, store, evidence, detector, secret, wanted, stalled, pages
            )
        )
        bunch = stack.enter_context(bunching(bus.publish))
        decoder = Decoder(site, bunch.publish, evidence)
        views = FolderShelf(data_dir / "views")
        preprocess = Preprocess(site, detector.detector_by_label, views, detector.curve_for)
        recorder = Recorder(site, store, evidence, ballast)
        outputs = stack.enter_context(closing(Outputs(site, store, bus.publish, stalled)))
        # In the order in which they stop: each has drained before those that it feeds.
        stages: dict[str, Stage] = {
            "preprocess": AllAtOnce(preprocess),
            "inference": Inference(detector, live=True),
            "models": ModelWatcher(detector, site),
            "decoder": decoder,
            "rules": Rules(site, saved),
            "outputs": outputs,
            "recorder": recorder,
            "janitor": Janitor(site, evidence, saved.alarms),
            **gateway.stages,
            **(also or {}),
        }
        threads = {name: StageThread(name, metered(name, one), bus) for name, one in stages.items()}
        for thread in threads.values():
            thread.start()
        try:
            yield Running(gateway.endpoints, token_file, gateway.dispatch)
        finally:
            decoder.stop_cameras()
            bunch.send()
            for name, thread in threads.items():
                thread.stop()
                if name == "decoder":
                    decoder.finish_clips()
            if unstored := recorder.flush():
                log.error("%d alarms and audit entries could not be stored", unstored)
