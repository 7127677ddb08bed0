"""Open a source and read its packets. Whatever FFmpeg says is put in words of our own,
because its messages repeat the address, password and all.
"""

import errno
import io
import re
import time
from collections.abc import Generator
from dataclasses import dataclass
from enum import StrEnum
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple, Self, cast

import av

from pitwatch.decoder.timeline import DEFAULT_FRAME_S, Timeline
from pitwatch.site.source import Source

OPEN_TIMEOUT_S = 4.0
READ_TIMEOUT_S = 3.0
MAX_VIDEO_PIXELS = 8192 * 4320
NO_TIMESTAMPS = cast(int, av.format.Flags.no_timestamps.value)  # its stub has the wrong type
TICKS_A_SECOND = 90_000
TIME_BASE = Fraction(1, TICKS_A_SECOND)
IDR_UNIT = {
    "h264": re.compile(rb"\0\0\x01[\x25\x45\x65]"),
    "hevc": re.compile(rb"\0\0\x01[\x26\x28]"),
}

Packet = Any  # av.Packet of a video stream


class Fault(StrEnum):
    REFUSED_LOGIN = "The camera refused the user name or password"
    NO_SUCH_PATH = "The camera has no stream at that path"
    REFUSED = "The host refused the connection: wrong port, or RTSP is switched off"
    NO_ROUTE = "There is no route to the host"
    NO_SUCH_HOST = "The host's name is not known"
    NO_ANSWER = "The host does not answer"
    NO_MEDIA = "The camera answers and sends no video"
    STALLED = "The stream has stalled"
    ENDED = "The stream has ended"
    NO_KEYFRAME = "Video is arriving, with no keyframe to start from"
    UNDECODABLE = "The video cannot be decoded"
    NOT_VIDEO = "It is not a video"
    STILL_PICTURE = "It is a still picture, not a video; use `pitwatch detect`"
    EMPTY = "It is empty"
    TOO_LARGE = "Its pictures are larger than the limit of 8192x4320"


class SourceError(Exception):
    def __init__(self, cause: str) -> None:
        super().__init__(cause)
        self.cause = cause


@dataclass(frozen=True, eq=False)
class Format:
    """What it takes to decode or store a connection's packets after it has closed."""

    codec: str
    decoder: Any  # av.VideoCodecContext
    template: Any  # a stream from which another can be made
    headers: bytes  # the parameter sets, which a keyframe may lack
    frame_rate: float
    pixel_aspect: float


class Arrival(NamedTuple):
    packet: Packet  # stamped in stream time
    format: Format
    unix_s: float

    @property
    def stream_s(self) -> float:
        return float(self.packet.dts / TICKS_A_SECOND)

    @property
    def starts_afresh(self) -> bool:
        """Nothing from here on needs an earlier packet, which is not so of every keyframe."""
        if not self.packet.is_keyframe:
            return False
        mark, has_start_codes = IDR_UNIT.get(self.format.codec), not any(self.format.headers[:2])
        return bool(mark and has_start_codes and mark.search(self.packet))


class Connection:
    def __init__(self, source: Source, transport: str = "tcp", spelling: int = 0) -> None:
        self.live = source.path is None
        if source.path:
            _check_file(source.path)
        started_at = time.monotonic()
        try:
            self._container = av.open(
                source.addresses[spelling % len(source.addresses)],
                container_options=_live_options(transport) if self.live else _FILE_OPTIONS,
                timeout=(OPEN_TIMEOUT_S, READ_TIMEOUT_S) if self.live else None,
                metadata_errors="replace",
            )
        except (av.FFmpegError, OSError) as error:
            timed_out = time.monotonic() - started_at >= OPEN_TIMEOUT_S
            cause = Fault.NO_ANSWER if timed_out else _explain(error)
            raise SourceError(cause if self.live else Fault.NOT_VIDEO) from None
        try:
            self._stream = self._video_stream()
        except SourceError:
            self._container.close()
            raise
        decoder = self._stream.codec_context
        decoder.options = {"max_pixels": str(MAX_VIDEO_PIXELS)}
        codec, headers = decoder.codec.canonical_name, decoder.extradata or b""
        rate = float(self._stream.average_rate or self._stream.guessed_rate or 0)
        rate = rate if 0.1 <= rate <= 1000 else 1 / DEFAULT_FRAME_S
        aspect = float(self._stream.sample_aspect_ratio or 1)
        aspect = aspect if 0.2 < aspect < 5 else 1.0
        self.format = Format(codec, decoder, _template(self._stream), headers, rate, aspect)
        self.is_rtsp = self._container.format.name == "rtsp"
        self.duration_s = (self._container.duration or 0) / av.time_base

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._container.close()

    def arrivals(self, start_s: float = 0.0) -> Generator[Arrival, None, None]:
        """Ends with a file. A live stream ends only in a SourceError."""
        timeline = Timeline(start_s, 1 / self.format.frame_rate)
        tick_s = float(self._stream.time_base or TIME_BASE)
        frame_s = 1 / self.format.frame_rate
        silence, heard_at = Fault.NO_MEDIA, time.monotonic()
        # As in MJPEG over HTTP. FFmpeg makes up 25 stamps a second, whatever the camera sends.
        unstamped = self.live and self._container.format.flags & NO_TIMESTAMPS
        last_ticks, stamp_s = -1, None
        try:
            for packet in self._container.demux(self._stream):
                if not packet.size:
                    continue
                before, heard_at = heard_at, time.monotonic()
                # At a time-out FFmpeg hands over the frame that it held, which is no sign of life.
                if self.live and heard_at - before >= READ_TIMEOUT_S:
                    raise SourceError(silence)
                silence = Fault.STALLED
                shown_s = None if packet.pts is None else packet.pts * tick_s
                if packet.dts is not None:
                    stamp_s = packet.dts * tick_s
                elif stamp_s is not None:
                    stamp_s += frame_s
                elif shown_s is not None:
                    # Where frames are reordered, the first few come with no decoding time.
                    stamp_s = shown_s - self.format.decoder.reorder_depth * frame_s
                now_s = timeline.advance(
                    None if unstamped else stamp_s, heard_at if self.live else None
                )
                delay_s = 0.0 if shown_s is None or stamp_s is None else shown_s - stamp_s
                last_ticks = max(last_ticks + 1, round(now_s * TICKS_A_SECOND))
                packet.time_base = TIME_BASE
                packet.dts, packet.duration = last_ticks, 0
                packet.pts = last_ticks + round(delay_s * TICKS_A_SECOND if 0 < delay_s < 10 else 0)
                yield Arrival(packet, self.format, time.time())
        except (av.FFmpegError, OSError) as error:
            if not self.live:
                raise SourceError(f"It is damaged: {error.strerror}") from None
            # After a time-out, FFmpeg may give any of several errors.
            timed_out = time.monotonic() - heard_at >= READ_TIMEOUT_S
            raise SourceError(silence if timed_out else Fault.ENDED) from None
        if self.live:
            raise SourceError(Fault.ENDED if silence is Fault.STALLED else silence)

    def _video_stream(self) -> Any:
        container = self._container
        name = container.format.name
        streams = [
            stream
            for stream in container.streams.video
            if not stream.disposition & av.stream.Disposition.attached_pic
        ]
        # FFmpeg would play a text file as a scrolling terminal.
        if not streams or name in ("tty", "bin", "xbin", "adf", "idf"):
            raise SourceError(Fault.NO_MEDIA if self.live else Fault.NOT_VIDEO)
        brand = container.metadata.get("major_brand", "")
        if not self.live and (name.endswith(("image2", "_pipe")) or brand in ("heic", "avif")):
            raise SourceError(Fault.STILL_PICTURE)
        stream = streams[0]
        if stream.codec_context is None:
            raise SourceError(Fault.UNDECODABLE)
        if stream.width * stream.height > MAX_VIDEO_PIXELS:
            raise SourceError(Fault.TOO_LARGE)
        return stream


# A playlist or session description posing as a recording must not reach the network.
_FILE_OPTIONS = {"protocol_whitelist": "file"}


def _live_options(transport: str) -> dict[str, str]:
    return {
        "protocol_whitelist": "tcp,udp,rtp,tls,http,https",
        "rtsp_transport": transport,
        "allowed_media_types": "video",
        # Probing would otherwise hold back the first seconds, and a long keyframe interval.
        "analyzeduration": "1",
        "fpsprobesize": "0",
        "buffer_size": str(4 * 2**20),  # a keyframe over UDP comes as one burst
    }


def _template(stream: Any) -> Any:
    """A copy of the stream's parameters, in a container that outlives the connection."""
    try:
        return av.open(io.BytesIO(), "w", format="mp4").add_stream_from_template(
            stream, opaque=True
        )
    except ValueError:
        return None  # MP4 cannot hold this codec


def _check_file(path: Path) -> None:
    try:
        with path.open("rb") as file:
            if not file.read(1):
                raise SourceError(Fault.EMPTY)
    except OSError as error:
        raise SourceError(str(error.strerror)) from None


def _explain(error: Any) -> str:
    if isinstance(error, av.HTTPUnauthorizedError | av.HTTPForbiddenError):
        return Fault.REFUSED_LOGIN
    if isinstance(error, av.HTTPNotFoundError | av.HTTPBadRequestError):
        return Fault.NO_SUCH_PATH
    if isinstance(error, av.ExitError | TimeoutError):
        return Fault.NO_ANSWER
    if error.errno == errno.ECONNREFUSED:
        return Fault.REFUSED
    if error.errno in (errno.EHOSTUNREACH, errno.ENETUNREACH):
        return Fault.NO_ROUTE
    if error.errno == errno.EIO:
        return Fault.NO_SUCH_HOST  # how FFmpeg reports a failed look-up
    return f"The connection failed: {error.strerror}"
