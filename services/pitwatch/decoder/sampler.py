"""Decode what it takes to have five frames a second, and convert only those."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import av

from pitwatch.bus.messages import Frame, SharedPicture
from pitwatch.decoder.close_ups import cut_close_ups
from pitwatch.decoder.connection import TICKS_A_SECOND, Arrival, Format
from pitwatch.decoder.shrink import Shrinker
from pitwatch.pictures import Photo
from pitwatch.times import timestamp
from pitwatch.v1.control_pb2 import WantedRate
from pitwatch.v1.frames_pb2 import CloseUp, FrameInfo

SAMPLE_EVERY_S = 0.2
EARLY_S = 0.01  # a frame this little before its turn still takes it


class Decoded(NamedTuple):
    frame: av.VideoFrame
    stream_s: float
    pixel_aspect: float
    sample: Frame | None


class Look(NamedTuple):
    frame: av.VideoFrame
    photo: Photo


def turn_of(stream_s: float) -> int:
    return math.floor((stream_s + EARLY_S) / SAMPLE_EVERY_S)


class Sampler:
    """Which frames it takes depends on stream time alone, so a recording gives what live gave."""

    def __init__(
        self, camera_id: str, stream_id: str, analysis_width: int, every_frame: bool = False
    ) -> None:
        self.stream_id = stream_id
        self._camera_id = camera_id
        self._every_frame = every_frame
        self._shrinker = Shrinker(analysis_width)
        self._format: Format | None = None
        self._lead_s = 0.0
        self._stream_s = 0.0
        self._packet_s = 0.0
        self._turn = -1
        self.damaged_packets = 0
        self.wanted = WantedRate()

    def decode(self, arrival: Arrival) -> Iterator[Decoded]:
        form, packet = arrival.format, arrival.packet
        if form is not self._format:
            yield from self.drain(arrival.unix_s)
            self._format = form
            # Reordering delays every frame alike; taking it off starts a recording at zero.
            self._lead_s = (packet.pts - packet.dts) / TICKS_A_SECOND
        frame_s, self._packet_s = arrival.stream_s - self._packet_s, arrival.stream_s
        shown_s = packet.pts / TICKS_A_SECOND - self._lead_s
        wanted = self._every_frame or turn_of(shown_s) != turn_of(shown_s - frame_s)
        # A frame that is not sampled, and that no other is built from, need not be decoded.
        form.decoder.skip_frame = "DEFAULT" if wanted else "NONREF"
        yield from self._sample(self._frames(form, packet), form, arrival.unix_s)

    def drain(self, unix_s: float) -> Iterator[Decoded]:
        """The frames that the decoder still holds. After this it needs a keyframe."""
        if form := self._format:
            yield from self._sample(self._frames(form, None), form, unix_s)
            form.decoder.flush_buffers()

    def peek(self, keyframe: Arrival) -> Look | None:
        """A keyframe's picture, without moving on in the stream. The decoder must be drained."""
        form = keyframe.format
        frames = self._frames(form, keyframe.packet) + self._frames(form, None)
        form.decoder.flush_buffers()
        return (
            Look(frames[0], self._shrinker.shrink(frames[0], form.pixel_aspect)) if frames else None
        )

    def take(self, look: Look, keyframe: Arrival) -> Decoded:
        """Move on to a keyframe that was peeked at."""
        self._advance(look.frame)
        sample = self._message(look.photo, keyframe.unix_s)
        return Decoded(look.frame, self._stream_s, keyframe.format.pixel_aspect, sample)

    def _frames(self, form: Format, packet: object) -> list[av.VideoFrame]:
        try:
            return list(form.decoder.decode(packet))
        except av.FFmpegError:
            self.damaged_packets += 1
            return []

    def _advance(self, frame: av.VideoFrame) -> bool:
        """Whether it is the first frame of its turn."""
        if frame.pts is not None:
            self._stream_s = max(self._stream_s, frame.pts / TICKS_A_SECOND - self._lead_s)
        before, self._turn = self._turn, turn_of(self._stream_s)
        return self._turn > before

    def _sample(
        self, frames: list[av.VideoFrame], form: Format, unix_s: float
    ) -> Iterator[Decoded]:
        for frame in frames:
            sample = None
            if self._advance(frame):
                photo = self._shrinker.shrink(frame, form.pixel_aspect)
                sample = self._message(photo, unix_s, self._close_ups(frame, form))
            yield Decoded(frame, self._stream_s, form.pixel_aspect, sample)

    def _close_ups(self, frame: av.VideoFrame, form: Format) -> list[CloseUp]:
        wanted = self.wanted
        if not wanted.close_ups or self._stream_s >= wanted.full_rate_until_s:
            return []
        return cut_close_ups(self._shrinker.whole(frame, form.pixel_aspect), wanted.close_ups)

    def _message(self, photo: Photo, unix_s: float, close_ups: Sequence[CloseUp] = ()) -> Frame:
        info = FrameInfo(
            camera_id=self._camera_id,
            stream_id=self.stream_id,
            stream_s=self._stream_s,
            received_at=timestamp(unix_s),
            source_width=photo.source_size.width,
            source_height=photo.source_size.height,
        )
        return Frame(info, SharedPicture(photo.pixels), close_ups)
