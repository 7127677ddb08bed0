"""What a camera cannot vouch for stops no plant, and what is false hides nothing."""

import pytest
from pydantic import ValidationError

from pitwatch.detections import Detection
from pitwatch.rulebook.fire import Fire
from pitwatch.site.plc import Stop
from pitwatch.v1.alarms_pb2 import VERDICT_FALSE
from support.scripts import Script, fire, is_open, person, site_of, state

STOP = {"name": "belt", "coil": 1, "cameras": "belt", "rules": ["fire", "intrusion"]}
ZONES = {"all": [[0, 0], [1, 0], [1, 1], [0, 1]]}
GUARDED = {"zones": ZONES, "rules": [{"kind": kind, "zone": "all"} for kind in STOP["rules"]]}


def stops(script, after=0):
    stop = Stop.model_validate(STOP)
    return any(stop.is_tripped_by(update.alarm) for update in script.updates[after:])


@pytest.mark.parametrize("lose_sight", [lambda s: s.wait(10), lambda s: s.restart(10)])
def test_a_camera_that_returns_to_no_fire_does_not_stop_the_belt_again(lose_sight):
    script = Script().play(2, fire())
    before = len(script.updates)
    [alarm] = lose_sight(script).play(25).alarms("fire")
    assert not stops(script, before)
    assert (is_open(alarm), alarm.unverified) == (False, False)


def test_a_signal_that_returns_after_the_cause_has_gone_stops_nothing():
    script = Script({"rules": [{"kind": "intrusion", "when": "run"}]}, signals={"run": {}})
    script.play(1, person(0)).play(0.4).signal("run", 1).play(3)
    assert script.states() == ["returned"]
    assert not stops(script)


def test_a_frozen_picture_stops_nothing_until_it_lives_again():
    rules = [{"kind": "intrusion", "when": "run"}]
    script = Script({"rules": rules}, signals={"run": {}}).signal("run", 0)
    script.play(12, person(), novelty=0).signal("run", 1).play(3, person(), novelty=0)
    assert script.states("intrusion") == ["unacknowledged"]
    assert not stops(script)
    assert not stops(script.play(0.2, person()).play(2, person(), novelty=0))
    assert stops(script.play(0.4, person()))


@pytest.mark.parametrize(
    ("found", "fault"),
    [
        (person(), {"displaced": True}),
        (person(), {"novelty": 0}),
        (fire(), {"novelty": 0}),
        (fire(), {"obscurity": "OBSCURITY_BLINDED"}),
    ],
)
def test_a_fault_stops_nothing_in_the_seconds_before_its_own_alarm(found, fault):
    first = fault | {"novelty": 9}  # even a picture that freezes is new once
    script = Script(GUARDED).play(2).play(0.2, found, **first).play(14, found, **fault)
    assert [alarm.unverified for alarm in script.alarms() if alarm.rule in STOP["rules"]] == [True]
    assert not stops(script)
    assert stops(script.play(1, found))


def test_a_moment_of_dust_does_not_put_a_turned_camera_back():
    script = Script(GUARDED).play(12, displaced=True).play(2, person(), displaced=True)
    assert not stops(script.play(0.6, person(), obscurity="OBSCURITY_BLURRED"))


def test_turning_a_camera_away_does_not_end_its_alarm():
    [alarm] = Script(GUARDED).play(2, person(0)).play(14, displaced=True).alarms("intrusion")
    assert (is_open(alarm), alarm.unverified) == (True, True)


def test_a_person_who_keeps_still_casts_no_doubt_on_an_alarm():
    script = Script(GUARDED).play(2, person()).play(5, person(), novelty=0)
    assert not any(update.alarm.unverified for update in script.updates)


def test_a_turned_camera_stops_plant_for_a_fire_and_not_for_a_zone():
    script = Script(GUARDED).play(12, displaced=True).play(2, person(), displaced=True)
    assert script.states("intrusion") == ["unacknowledged"]
    assert not stops(script)
    assert stops(script.play(2, fire(), displaced=True))


def test_a_lamp_that_is_marked_false_hides_no_fire():
    script = Script().play(2, fire(50))
    [lamp] = script.alarms()
    script.acknowledge(lamp)
    script.command(alarm=lamp, mark={"verdict": VERDICT_FALSE})
    assert script.play(2).play(3, fire(60)).play(3).play(2, fire(50)).states() == ["acknowledged"]
    before = len(script.updates)
    script.play(3, fire(50) + fire(500))
    assert script.states() == ["closed", "unacknowledged"]
    assert stops(script, before)


def test_a_fire_that_starts_at_a_lamp_marked_false_is_a_new_alarm_once_it_outgrows_it():
    script = Script().play(2, fire(50))
    script.command(alarm=script.alarms()[0], mark={"verdict": VERDICT_FALSE})

    def growing(index):
        return [Detection("fire", 0.8, (50, 200 - 4 * index, 110 + 4 * index, 280))]

    assert len(script.play(2, growing).alarms()) == 1
    lamp, blaze = script.play(6, lambda index: growing(10 + index)).alarms()
    assert (is_open(lamp), state(blaze)) == (False, "unacknowledged")


def test_a_rule_that_keeps_failing_is_an_alarm_and_costs_no_other_camera(monkeypatch):
    def believed(rule, track, scene):
        return 1 / rule.sure_score

    monkeypatch.setattr(Fire, "_believed", believed)
    script = Script({"rules": [{"kind": "fire", "sure_score": 0}]}, {"id": "face"})
    alarms = script.play(8, fire(), cameras=["belt", "face"]).alarms()
    assert [(a.camera_id, a.rule) for a in alarms] == [("face", "fire"), ("belt", "camera_offline")]
    assert "ZeroDivisionError" in alarms[1].reason


def test_a_flood_that_spreads_to_another_area_calls_dispatch_again():
    ids = ["a", "b", "c", "d", "e"]
    script = Script(*({"id": id_, "area": "west" if id_ == "e" else "east"} for id_ in ids))
    [flood] = filter(lambda a: a.count, script.play(8, fps=1, cameras=ids[3:]).alarms())
    script.acknowledge(flood)
    assert state(script.play(8, fps=1, cameras=["e"]).alarms()[0]) == "acknowledged"
    spread = script.wait(8).alarms()[0]
    assert (spread.id, state(spread)) == (flood.id, "unacknowledged")
    assert spread.annunciated_at.seconds > flood.annunciated_at.seconds


def test_a_camera_at_rest_cannot_be_taken_for_offline():
    with pytest.raises(ValidationError, match="greater than or equal to 3"):
        site_of({"rules": [{"kind": "camera_offline", "confirm_s": 2}]})


@pytest.mark.parametrize(
    ("rule", "notes"),
    [("intrusion", 0), ("smoke", 1), ({"kind": "intrusion", "shadow": True}, 1)],
)
def test_a_stop_that_a_rule_can_never_set_is_named(rule, notes):
    plc = {"name": "plc", "host": "plc.example", "dry_run": True, "stops": [STOP]}
    site = site_of({"rules": ["fire", rule]}, outputs={"modbus": [plc]})
    assert [note.startswith("intrusion will never") for note in site.notes] == [True] * notes


def test_a_second_person_down_is_not_covered_by_the_first_ones_acknowledgement():
    first, second = ([Detection("fallen", 0.9, (x, 200, x + 150, 260))] for x in (50, 400))
    script = Script({"rules": ["man_down"]}).play(6, first)
    script.acknowledge(*script.alarms())
    assert script.play(8, first).states() == ["acknowledged"]
    assert script.play(12, first + second).states() == ["closed", "unacknowledged"]
    assert script.alarms()[-1].count == 2
