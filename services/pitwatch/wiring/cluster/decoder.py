"""`pitwatch serve decoder`"""

from collections.abc import Callable, Collection, Iterator, Sequence

from pitwatch.bus.bunches import bunching
from pitwatch.bus.kafka.group import Group
from pitwatch.bus.messages import Frame, Message
from pitwatch.decoder.stage import Decoder
from pitwatch.site.model import CurrentSite
from pitwatch.v1.control_pb2 import ClipRequest
from pitwatch.wiring.cluster.service import Service
from pitwatch.wiring.cluster.share import Share


def start(service: Service) -> None:
    bus, site, held = service.bus, service.surroundings.site, service.surroundings.cameras_held
    share = Share(site)
    group = None if held else Group(bus, share.take_over)

    def publish(message: Message) -> None:
        # Out of touch, it keeps its connections for the clips' sake, but another may have them too.
        if group is None or group.holding or not isinstance(message, Frame):
            bus.publish(message)

    bunch = service.enter_context(bunching(publish))

    def encode_and_bunch(message: Message) -> None:
        if isinstance(message, Frame):
            _ = message.picture.jpeg  # on the camera's own thread, and so on any core
        bunch.publish(message)

    decoder = Decoder(share, encode_and_bunch, service.settings.open_evidence())
    service.callback(decoder.finish_clips)
    service.callback(decoder.stop_cameras)
    if held:
        service.run("decoder", Placed(decoder, site, share, held))
        service.checks.append(lambda: bus.problem)
    elif group:
        service.run_share("decoder", decoder, group)
    bus.start()


class Placed:
    """A decoder that is told its cameras. It hears every replica's requests, and takes its own."""

    def __init__(
        self, decoder: Decoder, site: CurrentSite, share: Share, held: Callable[[], Collection[str]]
    ) -> None:
        self.reads = decoder.reads
        self._decoder = decoder
        self._site = site
        self._share = share
        self._held = held
        self._cameras: frozenset[str] = frozenset()

    def handle(self, messages: Sequence[Message]) -> Iterator[Message]:
        if (cameras := frozenset(self._held())) != self._cameras:
            self._cameras = cameras
            self._share.take_over(cameras.__contains__)
        return self._decoder.handle([one for one in messages if not self._is_anothers(one)])

    def _is_anothers(self, message: Message) -> bool:
        return (
            isinstance(message, ClipRequest)
            and message.camera_id in self._site().by_id
            and message.camera_id not in self._cameras
        )
