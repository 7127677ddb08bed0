"""`pitwatch serve`: one service of the cluster."""

import functools
import importlib.util
import logging
import os
import signal
import threading
import time
from collections.abc import Collection
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from pitwatch.cli.options import ModelsOption
from pitwatch.errors import BadInput

if TYPE_CHECKING:
    from pitwatch.bus.kafka.brokers import Brokers
    from pitwatch.site.model import Site
    from pitwatch.wiring.cluster.settings import Surroundings

FROM_ENVIRONMENT = {"auto_envvar_prefix": "PITWATCH"}
FOLLOW_EVERY_S = 0.25

commands = typer.Typer()
log = logging.getLogger(__name__)


class Part(StrEnum):
    DECODER = "decoder"
    PREPROCESS = "preprocess"
    INFERENCE = "inference"
    RULES = "rules"
    GATEWAY = "gateway"
    MIGRATE = "migrate"
    MODELS = "models"


# The gateway too, so that the console saves nothing that would keep a decoder from starting.
WITH_PASSWORDS = Part.DECODER, Part.GATEWAY


def _in(panel: str, text: str, **limits: Any) -> Any:
    return typer.Option(help=text, rich_help_panel=panel, **limits)


_gateway = functools.partial(_in, "Gateway")
_kafka = functools.partial(_in, "Kafka")
_pod = functools.partial(_in, "Kubernetes")
_stores = functools.partial(_in, "Stores")
_triton = functools.partial(_in, "Triton")
_port = {"min": 0, "max": 65535}


@commands.command(context_settings=FROM_ENVIRONMENT)
def serve(
    part: Annotated[Part, typer.Argument(help="A stage, `migrate`, or `models` for Triton.")],
    folder: Annotated[Path | None, typer.Argument(help="For `models`: where to write.")] = None,
    site: Annotated[Path | None, typer.Option(help="The site file.")] = None,
    models: ModelsOption = None,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    probe_port: Annotated[int, _in("Options", "For probes and metrics.", **_port)] = 9090,
    http_port: Annotated[int, _gateway("For the console and REST.", **_port)] = 8080,
    grpc_port: Annotated[int, _gateway("For gRPC.", **_port)] = 50051,
    tls_cert: Annotated[Path | None, _gateway("Serve TLS, with this chain.")] = None,
    tls_key: Annotated[Path | None, _gateway("The certificate's key.")] = None,
    tls_client_ca: Annotated[Path | None, _gateway("Admit only this authority's clients.")] = None,
    kafka: Annotated[str | None, _kafka("Brokers, as host:port,host:port.")] = None,
    kafka_prefix: Annotated[str, _kafka("Of the topics' and groups' names.")] = "pitwatch",
    kafka_tls: Annotated[bool, _kafka("Use TLS.")] = False,
    kafka_ca: Annotated[Path | None, _kafka("The authority to trust.")] = None,
    kafka_cert: Annotated[Path | None, _kafka("A client certificate.")] = None,
    kafka_key: Annotated[Path | None, _kafka("Its key.")] = None,
    kafka_user: Annotated[str | None, _kafka("For SASL, with $PITWATCH_KAFKA_PASSWORD.")] = None,
    kafka_mechanism: Annotated[
        Literal["SCRAM-SHA-512", "SCRAM-SHA-256", "PLAIN"], _kafka("For SASL.")
    ] = "SCRAM-SHA-512",
    kafka_partitions: Annotated[int, _kafka("For new topics.", min=1, max=1000)] = 12,
    kafka_replicas: Annotated[int | None, _kafka("For new topics.", min=1)] = None,
    site_config_map: Annotated[str | None, _pod("In place of --site.")] = None,
    service_account: Annotated[Path | None, _pod("The folder of the pod's token.")] = None,
    pod_name: Annotated[str | None, _pod("With it, decoders share through Leases.")] = None,
    pod_uid: Annotated[str | None, _pod("That pod's uid.")] = None,
    database: Annotated[str | None, _stores("As postgresql://user@host/name.")] = None,
    evidence: Annotated[str | None, _stores("s3://bucket/prefix, or a shared folder.")] = None,
    s3_endpoint: Annotated[str | None, _stores("For a server that is not Amazon's.")] = None,
    s3_region: Annotated[str, _stores("The bucket's region.")] = "us-east-1",
    triton: Annotated[str | None, _triton("Its gRPC address, as host:port.")] = None,
    profile: Annotated[Literal["cpu", "gpu"], _triton("For `models`.")] = "cpu",
    instances: Annotated[int, _triton("For `models`: copies of each.", min=1, max=256)] = 1,
    once: Annotated[bool, _triton("For `models`: do not follow roll-outs.")] = False,
) -> None:
    """Run one service of a cluster, until stopped."""
    if not importlib.util.find_spec("kafka"):
        raise BadInput("A cluster needs more libraries: pip install 'pitwatch[cluster]'")
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")
    stopping = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stopping.set())

    from pitwatch.wiring.cluster.probes import log_as_json

    log_as_json(part)
    if part is Part.MODELS:
        if folder is None:
            raise BadInput("Name the folder that Triton serves: pitwatch serve models FOLDER")
        _write_models(folder, models, profile, instances, None if once else stopping)
        return
    if folder:
        raise BadInput(f"{folder}: only `models` takes a folder; a site file goes after --site")

    from pitwatch.bus.kafka.brokers import Brokers
    from pitwatch.cores import share_cores_among_cameras
    from pitwatch.gateway.tls import tls_of
    from pitwatch.store.s3 import S3Login
    from pitwatch.wiring.cluster.models import Models
    from pitwatch.wiring.cluster.service import run_service
    from pitwatch.wiring.cluster.settings import Settings, needed

    brokers = Brokers(
        needed(kafka, "--kafka"),
        kafka_tls,
        kafka_ca,
        kafka_cert,
        kafka_key,
        kafka_user,
        _secret("KAFKA_PASSWORD"),
        kafka_mechanism,
        kafka_partitions,
        kafka_replicas,
        kafka_prefix,
    )
    if part is Part.MIGRATE:
        _migrate(brokers, needed(database, "--database"), stopping)
        return
    settings = Settings(
        brokers,
        f"[{host.strip('[]')}]" if ":" in host else host,
        probe_port,
        http_port,
        grpc_port,
        tls_of(tls_cert, tls_key, tls_client_ca) if part is Part.GATEWAY else None,
        database,
        evidence,
        S3Login(_secret("S3_ACCESS_KEY"), _secret("S3_SECRET_KEY"), s3_endpoint, s3_region),
        _secret("ADMIN_TOKEN"),
    )
    share_cores_among_cameras()
    followed = Models(part, models, triton)
    labels = followed.detector.detector_by_label
    if not site_config_map:
        run_service(part, settings, followed, _surroundings(part, site, labels), stopping)
        return
    if site:
        raise BadInput("Give --site or --site-config-map, and not both")
    from pitwatch.kube.leases import Pod
    from pitwatch.wiring.cluster.pod import pod_surroundings

    strict = part in WITH_PASSWORDS
    with pod_surroundings(
        needed(service_account, "--service-account"),
        site_config_map,
        Pod(pod_name, needed(pod_uid, "--pod-uid")) if pod_name and part is Part.DECODER else None,
        functools.partial(_parse, path=Path("site.yaml"), strict=strict, labels=labels),
        has_passwords=strict,
    ) as surroundings:
        run_service(part, settings, followed, surroundings, stopping)


def _secret(name: str) -> str:
    """Without the line ending that a secret made from a file often has."""
    return os.environ.get(f"PITWATCH_{name}", "").rstrip("\r\n")


def _parse(data: bytes, path: Path, strict: bool, labels: Collection[str]) -> "Site":
    from pitwatch.cli.sources import require_labels
    from pitwatch.site.text import parse_site

    site = parse_site(data, path, needs_passwords=strict, files_must_exist=strict)
    require_labels(site, labels, path)
    return site


def _surroundings(part: Part, site: Path | None, labels: Collection[str]) -> "Surroundings":
    from pitwatch.bus.stage import Silent, Stage
    from pitwatch.site.watch import SiteWatcher
    from pitwatch.wiring.cluster.settings import Surroundings, needed
    from pitwatch.yamlfile import read_limited

    path = needed(site, "--site")
    parse = functools.partial(_parse, path=path, strict=part in WITH_PASSWORDS, labels=labels)
    watcher = SiteWatcher(path, lambda path: parse(read_limited(path)))
    # A service with no passwords accepts more, and would end the alarm about a refused site.
    stage: Stage = watcher if part in WITH_PASSWORDS else Silent(watcher)
    return Surroundings(watcher.site, stages={"site": stage}, text=watcher, parse=parse)


def _migrate(brokers: "Brokers", database: str, stopping: threading.Event) -> None:
    """It waits for servers that are not up yet."""
    from contextlib import closing

    from kafka.errors import KafkaError

    from pitwatch.bus.kafka.topics import prepare_topics
    from pitwatch.store.connections import StoreError, cause_of
    from pitwatch.store.database import open_postgres

    with closing(open_postgres(database)) as store:
        while not stopping.is_set():
            try:
                store.migrate()
                with closing(brokers.producer()) as producer:
                    prepare_topics(brokers, producer)
            except StoreError as error:
                log.warning("Waiting for PostgreSQL: %s", cause_of(error))
            except KafkaError as error:
                log.warning("Waiting for Kafka: %s", brokers.explain(error))
            else:
                log.info("The database and the topics are ready")
                return
            time.sleep(1)
    raise typer.Exit(1)


def _write_models(
    folder: Path, models: Path | None, profile: str, instances: int, until: threading.Event | None
) -> None:
    from pitwatch.models.triton_configs import Profile
    from pitwatch.models.triton_folder import TritonFolder

    served = TritonFolder(folder, Profile(profile), instances)
    served.follow(models)
    complaint = ""
    while until and not until.wait(FOLLOW_EVERY_S):
        try:
            served.follow(models)
        except BadInput as error:
            if str(error) != complaint:
                log.error("Triton keeps the models that it has. %s", error)
            complaint = str(error)
