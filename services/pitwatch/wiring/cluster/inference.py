"""`pitwatch serve inference`"""

from collections import deque

from pitwatch.bus.kafka.group import Group
from pitwatch.inference.stage import Inference
from pitwatch.wiring.cluster.service import Service


def start(service: Service) -> None:
    group = Group(service.bus)
    group.willing = False
    answered: deque[bool] = deque(maxlen=3)

    def check_triton() -> str:
        problem = service.models.problem()
        answered.append(not problem)
        # Its cameras then go to a replica whose Triton works.
        group.willing = any(answered)
        return problem

    service.checks.append(check_triton)
    service.run_share("inference", Inference(service.models.detector, live=True), group)
    service.bus.start()
