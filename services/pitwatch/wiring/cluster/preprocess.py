"""`pitwatch serve preprocess`"""

from pitwatch.bus.kafka.group import Group, Owns
from pitwatch.preprocess.stage import Preprocess
from pitwatch.wiring.cluster.service import Service
from pitwatch.wiring.cluster.share import Share
from pitwatch.wiring.cluster.views import TopicShelf


def start(service: Service) -> None:
    share, shelf = Share(service.surroundings.site), TopicShelf(service.bus)

    def take_over(owns: Owns | None) -> None:
        if owns:
            shelf.refresh()
        share.take_over(owns)

    detector = service.models.detector
    stage = Preprocess(share, detector.detector_by_label, shelf, detector.curve_for)
    service.run_share("preprocess", stage, Group(service.bus, take_over))
    service.bus.start()
