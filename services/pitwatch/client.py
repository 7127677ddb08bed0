"""A client of the gRPC API. It needs only grpcio and protobuf."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, Self, TypeVar

import grpc
from google.protobuf.message import Message

from pitwatch.v1 import alarms_pb2
from pitwatch.v1 import gateway_alarms_pb2 as alarms_api
from pitwatch.v1 import gateway_cameras_pb2 as cameras_api
from pitwatch.v1 import gateway_plant_pb2 as plant_api
from pitwatch.v1 import gateway_reports_pb2 as reports_api
from pitwatch.v1.alarms_pb2 import Alarm, Override, Priority
from pitwatch.v1.detections_pb2 import DetectedFrame, Detection
from pitwatch.v1.gateway_pb2_grpc import GatewayServiceStub

MOST_HELD = 2000  # the longest list that the gateway takes
PAGE_SIZE = 200
RECONNECT_S = 0.5
PASSING = (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.RESOURCE_EXHAUSTED)
# What a stream's client sees of a server that stops in mid-call.
CUT_SHORT = (grpc.StatusCode.CANCELLED, grpc.StatusCode.INTERNAL, grpc.StatusCode.UNKNOWN)
OPTIONS = [
    # A cut cable gives no error by itself, and would look like a quiet mine.
    ("grpc.keepalive_time_ms", 10_000),
    ("grpc.keepalive_timeout_ms", 10_000),
    ("grpc.http2.max_pings_without_data", 0),
    ("grpc.max_reconnect_backoff_ms", 2000),
    ("grpc.max_receive_message_length", 64 * 2**20),
]

ResponseT = TypeVar("ResponseT", bound=Message)


class Refused(Exception):
    def __init__(self, code: grpc.StatusCode, detail: str) -> None:
        super().__init__(f"{code.name}: {detail}")
        self.code, self.detail = code, detail


def tls(
    authority: Path | None = None, certificate: Path | None = None, key: Path | None = None
) -> grpc.ChannelCredentials:
    """The authority to trust, and for mutual TLS the client's own certificate and key."""
    files = (path.read_bytes() if path else None for path in (authority, key, certificate))
    return grpc.ssl_channel_credentials(*files)


class Client:
    """Every method raises Refused for a call that fails. `call` reaches any other RPC."""

    def __init__(
        self,
        address: str,
        token: str,
        credentials: grpc.ChannelCredentials | None = None,
        timeout_s: float = 30,
    ) -> None:
        self.cursor: int | None = None  # of the last change that watch_alarms gave
        self.held_ids: dict[str, None] = {}  # of the open alarms that it gave, the oldest first
        self._login = (("authorization", f"Bearer {token.strip()}"),)
        self._timeout_s = timeout_s
        self._closed = False
        if credentials:
            self._channel = grpc.secure_channel(address, credentials, OPTIONS)
        else:
            self._channel = grpc.insecure_channel(address, OPTIONS)
        self._stub = GatewayServiceStub(self._channel)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """From any thread. It ends watch_alarms."""
        self._closed = True
        self._channel.close()

    def call(self, request: Message, _: type[ResponseT]) -> ResponseT:
        """The RPC that takes this request, given the type of its response."""
        try:
            response: ResponseT = self._start(request, self._timeout_s)
        except grpc.RpcError as error:
            raise Refused(error.code(), error.details() or "") from None
        return response

    def watch_alarms(
        self,
        *,
        camera_ids: Sequence[str] = (),
        rules: Sequence[str] = (),
        min_priority: Priority = alarms_pb2.PRIORITY_UNSPECIFIED,
        after_cursor: int | None = None,
        held_ids: Iterable[str] = (),
        on_trouble: Callable[[Refused], object] = lambda _: None,
        on_afresh: Callable[[], object] = lambda: None,
    ) -> Iterator[Alarm]:
        """The open alarms and then each change. It resumes by itself when it is cut off.

        `on_afresh` is called when the stream starts from the open alarms: any other is closed.
        With `after_cursor`, give `held_ids`, or one that has left the filter is never seen to end.
        """
        cursor = after_cursor
        held = self.held_ids = dict.fromkeys(held_ids)
        while not self._closed:
            request = alarms_api.WatchAlarmsRequest(
                camera_ids=camera_ids,
                rules=rules,
                min_priority=min_priority,
                after_cursor=cursor,
                heartbeats=True,
                held_ids=list(held)[-MOST_HELD:],
            )
            try:
                for response in self._stream(request, None):
                    cursor = self.cursor = response.cursor if response.HasField("cursor") else None
                    if response.afresh:
                        held.clear()
                        on_afresh()
                    if response.HasField("alarm"):
                        held[response.alarm.id] = None
                        if response.alarm.state == alarms_pb2.ALARM_STATE_CLOSED:
                            del held[response.alarm.id]
                        yield response.alarm
            except Refused as refusal:
                if refusal.code not in (*PASSING, *CUT_SHORT):
                    raise
                if not self._closed:
                    on_trouble(refusal)
            time.sleep(RECONNECT_S)

    def alarms(self, wanted: alarms_api.ListAlarmsRequest | None = None) -> Iterator[Alarm]:
        """Newest first, through every page."""
        request = alarms_api.ListAlarmsRequest(page_size=PAGE_SIZE)
        request.MergeFrom(wanted or alarms_api.ListAlarmsRequest())
        while True:
            page = self.call(request, alarms_api.ListAlarmsResponse)
            if page.partial:
                raise Refused(grpc.StatusCode.UNAVAILABLE, "The store is down")
            yield from page.alarms
            if not page.next_page_token:
                return
            request.page_token = page.next_page_token

    def alarm(self, alarm_id: str) -> Alarm:
        request = alarms_api.GetAlarmRequest(alarm_id=alarm_id)
        return self.call(request, alarms_api.GetAlarmResponse).alarm

    def acknowledge(self, alarm_id: str) -> Alarm:
        request = alarms_api.AcknowledgeAlarmRequest(alarm_id=alarm_id)
        return self.call(request, alarms_api.AcknowledgeAlarmResponse).alarm

    def mark(self, alarm_id: str, *, true: bool, comment: str = "") -> Alarm:
        verdict = alarms_pb2.VERDICT_TRUE if true else alarms_pb2.VERDICT_FALSE
        request = alarms_api.MarkAlarmRequest(alarm_id=alarm_id, verdict=verdict, comment=comment)
        return self.call(request, alarms_api.MarkAlarmResponse).alarm

    def shelve(self, alarm_id: str, duration: timedelta, reason: str) -> Override:
        request = alarms_api.ShelveAlarmRequest(
            alarm_id=alarm_id, reason=reason, duration_s=duration.total_seconds()
        )
        return self.call(request, alarms_api.ShelveAlarmResponse).override

    def end_override(self, override_id: str) -> Override:
        request = alarms_api.EndOverrideRequest(override_id=override_id)
        return self.call(request, alarms_api.EndOverrideResponse).override

    def snapshot(self, alarm_id: str) -> bytes:
        kind = alarms_api.EVIDENCE_KIND_SNAPSHOT
        return self.file(alarms_api.GetEvidenceRequest(alarm_id=alarm_id, kind=kind))

    def clip(self, alarm_id: str) -> bytes:
        kind = alarms_api.EVIDENCE_KIND_CLIP
        return self.file(alarms_api.GetEvidenceRequest(alarm_id=alarm_id, kind=kind))

    def file(self, request: Message) -> bytes:
        """All the pieces that GetEvidence, GetPicture or Export gives."""
        return b"".join(piece.data for piece in self._stream(request, self._timeout_s))

    def cameras(self) -> Sequence[cameras_api.CameraStatus]:
        return self.call(cameras_api.ListCamerasRequest(), cameras_api.ListCamerasResponse).cameras

    def watch_detections(self, camera_ids: Iterable[str] = ()) -> Iterator[DetectedFrame]:
        request = cameras_api.WatchDetectionsRequest(camera_ids=camera_ids)
        return (response.frame for response in self._stream(request, None))

    def detect(self, picture: bytes) -> Sequence[Detection]:
        request = cameras_api.DetectRequest(picture=picture)
        return self.call(request, cameras_api.DetectResponse).detections

    def set_signal(self, name: str, value: float | None, valid_for_s: float = 10) -> None:
        request = plant_api.SetSignalRequest(name=name, value=value, valid_for_s=valid_for_s)
        self.call(request, plant_api.SetSignalResponse)

    def report(
        self,
        since: datetime | None = None,
        until: datetime | None = None,
        group_by: reports_api.Grouping = reports_api.GROUPING_SHIFT,
    ) -> reports_api.GetReportResponse:
        """A time with no zone is this computer's."""
        since, until = (moment and moment.astimezone() for moment in (since, until))
        request = reports_api.GetReportRequest(since=since, until=until, group_by=group_by)
        return self.call(request, reports_api.GetReportResponse)

    def _start(self, request: Message, timeout_s: float | None) -> Any:
        rpc = getattr(self._stub, request.DESCRIPTOR.name.removesuffix("Request"))
        return rpc(request, metadata=self._login, timeout=timeout_s)

    def _stream(self, request: Message, timeout_s: float | None) -> Iterator[Any]:
        call = self._start(request, timeout_s)
        try:
            yield from call
        except grpc.RpcError as error:
            raise Refused(error.code(), error.details() or "") from None
        finally:
            call.cancel()
