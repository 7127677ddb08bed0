"""`pitwatch serve preprocess`"""

from pitwatch.bus.bunches import AllAtOnce
from pitwatch.bus.kafka.group import Group, Owns
from pitwatch.bus.stage import Stage
from pitwatch.models.triton import TritonEnhancer
from pitwatch.preprocess.stage import Preprocess
from pitwatch.wiring.cluster.curves import WithCurves
from pitwatch.wiring.cluster.service import Service
from pitwatch.wiring.cluster.share import Share
from pitwatch.wiring.cluster.views import TopicShelf


def start(service: Service) -> None:
    share, shelf = Share(service.surroundings.site), TopicShelf(service.bus)

    def take_over(owns: Owns | None) -> None:
        if owns:
            shelf.refresh()
        share.take_over(owns)

    detector, labels = service.models.detector, service.models.detector.detector_by_label
    stage: Stage
    if triton := service.models.triton:
        enhancer = TritonEnhancer(triton, lambda: detector.repository)
        stage = WithCurves(Preprocess(share, labels, shelf), share, enhancer.ask)
    else:
        stage = Preprocess(share, labels, shelf, detector.curve_for)
    service.run_share("preprocess", AllAtOnce(stage), Group(service.bus, take_over))
    service.bus.start()
