import dataclasses
import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pitwatch.errors import BadInput
from pitwatch.loadtest import report
from pitwatch.loadtest.cameras import Camera
from pitwatch.loadtest.listeners import Heard
from pitwatch.loadtest.meters import Reading
from pitwatch.loadtest.rtsp import MTU, payloads
from pitwatch.loadtest.steps import Step, capacity, ramp, summarise
from pitwatch.loadtest.targets import Deployment, Remote
from support.running import pitwatch, running

FINE = Step(8, 2, 0, [], 1.3, 0.05, 20, 0.0, {"rules": 0.1}, {"pitwatch": 300}, 0.02, 0.01)


def step(cameras, **changes):
    return dataclasses.replace(FINE, cameras=cameras, **changes)


@given(st.integers(0, 1200), st.integers(1, 100))
def test_the_ramp_comes_within_a_tenth_of_any_capacity_in_few_steps(true, start):
    steps = list(ramp(lambda count: step(count, missed=count > true), start, 1000))
    assert min(true, 1000) / 1.1 - 1 < capacity(steps) <= true
    assert len(steps) <= 15  # ten doublings, and the halvings


@pytest.mark.parametrize(
    ("changes", "failure"),
    [
        ({}, None),
        ({"missed": 1}, "missed events"),
        ({"event_p99_s": 2.0}, "too slow"),
        ({"dropped_share": 0.02}, "dropped frames"),
        ({"generator_lag_s": 1}, "the generator lagged"),
    ],
)
def test_what_fails_a_step(changes, failure):
    assert step(8, **changes).failure == failure


def test_a_fire_is_missed_unless_every_subscriber_hears_of_it_after_it_began():
    burning = [Camera(name, "", None, 0, 0, fire_unix_s=100.0) for name in "abc"]
    first = {("a", "fire"): 101.2, ("b", "fire"): 101.0, ("c", "fire"): 90.0, ("d", "smoke"): 95}
    heard = Heard([first, {("a", "fire"): 101.2, ("c", "fire"): 90.0}])
    start, end = Reading(0, 0, {"rules": 5.0}), Reading(10, 1, {"rules": 7.0})
    result = summarise(4, burning, heard, start, end, 0)
    assert (result.events, result.missed, result.other_alarms) == (3, 2, ["smoke"])
    assert result.event_p99_s == pytest.approx(1.2, abs=0.01)
    assert (result.cores, result.generator_cores) == ({"rules": 0.2}, 0.1)


@given(st.integers(MTU - 2, 3 * MTU + 5), st.sampled_from([("H264", 1, 2), ("H265", 2, 3)]))
def test_fragments_join_up_to_the_unit(size, form):
    codec, unit_header, fragment_header = form
    unit = bytes(index % 251 for index in range(size))
    parts = payloads(unit, codec)
    if parts != [unit]:
        assert b"".join(part[fragment_header:] for part in parts) == unit[unit_header:]
        assert [part[fragment_header - 1] >> 6 for part in parts] == [2, *[0] * (len(parts) - 2), 1]


def test_the_page_plots_each_stage_and_keeps_names_as_text():
    steps = [step(8, cores={"<script>": 0.5}), step(16, missed=1, event_p99_s=None)]
    page = report.page(steps, "<b>")
    assert "Capacity: 8 cameras, on 0.50 cores." in page
    assert page.count("<svg") == 3
    assert not re.search("<script>|<b>", page)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--workload", "bussy"], "did you mean 'busy'"),
        (["--target", "http://127.0.0.1:1"], "needs --target, --grpc and"),
        (["--html", "/no/such/folder/a.html"], "cannot be written"),
    ],
)
def test_wrong_options_are_refused_before_anything_starts(arguments, message):
    result = pitwatch("loadtest", *arguments)
    assert (result.returncode, result.stdout) == (2, "")
    assert message in result.stderr


def test_a_deployment_that_watches_real_cameras_is_not_loaded(tmp_path, fire_clip):
    (tmp_path / "site.yaml").write_text(
        json.dumps({"cameras": [{"id": "a", "source": str(fire_clip)}]})
    )
    with running(tmp_path, tmp_path / "site.yaml") as live:
        target = Remote(Deployment(live.console, live.grpc, live.token))
        with pytest.raises(BadInput, match="real cameras"), target.watching([]):
            pass
