import math
from types import SimpleNamespace

from pitwatch.bus.kafka.brokers import Brokers
from pitwatch.wiring.cluster.service import Service
from support.servers import free_port


def test_a_stuck_stage_calls_for_a_restart_unless_it_may_be_waiting_for_kafka(monkeypatch):
    settings = SimpleNamespace(brokers=Brokers(f"127.0.0.1:{free_port()}"))
    with Service("rules", settings, None, None) as service:
        service.callback(service.bus.close)
        monkeypatch.setattr(service, "stalled", lambda: ["rules"])
        service.bus.heard_at = math.inf
        service.check()
        assert service.beyond_recovery() == ["rules"]
        for service.bus.heard_at in (-math.inf, math.inf):
            service.check()
            assert service.beyond_recovery() == []
            assert service.problems == ["The rules stage is stuck"]
