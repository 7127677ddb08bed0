import pytest

from pitwatch.detections import Detection
from support.scripts import Script, fire, is_open, person

LEFT = {"left": [[0, 0], [0.5, 0], [0.5, 1], [0, 1]]}
FLOOR = {"floor": [[0, 0.7], [1, 0.7], [1, 1], [0, 1]]}
BARE, HELMETED = person(wearing="head"), person(wearing="helmet")


def smoke(_=0):
    return [Detection("smoke", 0.6, (200, 20, 400, 200))]


@pytest.mark.parametrize(
    ("rule", "found"),
    [("fire", fire()), ("smoke", smoke()), ("no_helmet", BARE), ("intrusion", person())],
)
def test_by_default_a_rule_confirms_within_one_and_a_half_seconds(rule, found):
    [alarm] = Script({"rules": [rule]}).play(3).play(3, found).alarms()
    assert alarm.rule == rule
    assert alarm.start_s == pytest.approx(3)
    assert 3.5 <= alarm.raised_s <= 4.5


@pytest.mark.parametrize(
    ("found", "count"),
    [
        (lambda i: fire() if i % 3 else [], 1),
        (lambda i: [Detection("fire", 0.7, (300, 200 - i % 2 * 150, 330 + i % 2 * 120, 280))], 1),
        (lambda i: fire(100) + fire(500), 1),
        (lambda i: fire() if i < 3 else [], 0),
        (lambda i: fire() if i % 4 == 0 else [], 0),
        (lambda i: fire(weak=True), 0),
        (lambda i: fire(weak=i > 0), 0),
        (lambda i: fire(i * 211 % 580), 0),
    ],
    ids=[
        "flickering",
        "leaping",
        "two flames",
        "a flash",
        "a beacon",
        "weak",
        "strong once",
        "sparks here and there",
    ],
)
def test_fire_must_stay(found, count):
    assert len(Script().play(4, found).alarms()) == count


@pytest.mark.parametrize("dip", [[], fire(weak=True)])
def test_a_score_that_dips_for_some_seconds_is_still_one_alarm(dip):
    [alarm] = Script().play(3, fire()).play(8, dip).play(3, fire()).alarms()
    assert is_open(alarm)


def test_a_lamp_that_scores_weakly_does_not_hold_an_alarm_open_for_ever():
    [alarm] = Script().play(3, fire()).play(60, fire(weak=True)).alarms()
    assert not is_open(alarm)


def test_an_alarm_ends_when_its_cause_was_last_seen_and_a_new_cause_is_a_new_alarm():
    first, second = Script().play(3, fire()).play(20).play(3, fire()).alarms()
    assert first.end_s == pytest.approx(2.8)
    assert is_open(second)


@pytest.mark.parametrize(
    ("found", "count"),
    [
        (BARE, 1),
        (lambda i: person(20 + 35 * i, wearing="head"), 1),
        (lambda i: [*BARE, HELMETED[1]._replace(score=0.4)], 1),
        (HELMETED, 0),
        (person(), 0),
        (BARE[1:], 0),
        (person(wearing="head", height=60), 0),
        (lambda i: [*HELMETED, BARE[1]._replace(score=0.5)], 0),
        (lambda i: BARE if 10 <= i < 16 else HELMETED, 0),
    ],
    ids=[
        "bare",
        "bare and walking fast",
        "more bare than helmeted",
        "helmeted",
        "head not seen",
        "a head with no body",
        "too small to tell",
        "more helmeted than bare",
        "stooping for a second",
    ],
)
def test_no_helmet_needs_a_bare_head_on_a_person(found, count):
    assert len(Script().play(3.4, found).alarms()) == count


@pytest.mark.parametrize(("helmeted_s", "earliest_s", "latest_s"), [(0, 0, 1.5), (5, 34, 36)])
def test_a_doubtful_bare_head_alarms_at_once_unless_it_has_just_worn_a_helmet(
    helmeted_s, earliest_s, latest_s
):
    doubtful = [BARE[0], BARE[1]._replace(score=0.65)]
    [alarm] = Script().play(helmeted_s, HELMETED).play(40, doubtful).alarms()
    assert earliest_s <= alarm.raised_s <= latest_s


def test_a_bare_head_that_is_misread_for_a_moment_earns_no_trust():
    doubtful = [BARE[0], BARE[1]._replace(score=0.65)]
    [alarm] = Script().play(0.8, HELMETED).play(4, doubtful).alarms()
    assert alarm.raised_s < 3


def test_taking_a_helmet_off_alarms_and_putting_it_on_ends_the_alarm():
    [alarm] = Script().play(10, HELMETED).play(4, BARE).play(6, HELMETED).alarms()
    assert alarm.raised_s <= 12
    assert not is_open(alarm)


def test_a_visit_is_one_alarm_though_the_head_turns_and_the_person_is_hidden():
    script = Script().play(2, BARE).play(20, person()).play(5).play(2, BARE)
    assert len(script.alarms()) == 1


def test_each_visit_is_an_alarm_of_its_own():
    script = Script()
    for _ in range(3):
        script.play(3, lambda i: person(290 + 20 * i, wearing="head")).play(2.6)
    assert [is_open(alarm) for alarm in script.alarms()] == [False] * 3


def test_a_second_offender_is_counted_in_the_open_alarm():
    [alarm] = Script().play(2, BARE).play(2, BARE + person(100, wearing="head")).alarms()
    assert alarm.count == 2


@pytest.mark.parametrize(
    ("zones", "found", "count"),
    [
        (FLOOR, person(feet=300), 1),
        (FLOOR, person(feet=360), 1),
        (FLOOR, person(feet=240), 0),
        (LEFT, person(300), 0),
        (LEFT, person(270), 1),
        (LEFT, lambda i: person(280 if i in (5, 6) else 300), 0),
    ],
    ids=["inside", "at the edge", "behind", "leaning over", "just inside", "one step in and out"],
)
def test_intrusion_goes_by_the_feet(zones, found, count):
    camera = {"zones": zones, "rules": [{"kind": "intrusion", "zone": next(iter(zones))}]}
    assert len(Script(camera).play(3, found).alarms()) == count


def test_intrusion_ends_when_the_person_steps_out():
    camera = {"zones": LEFT, "rules": [{"kind": "intrusion", "zone": "left"}]}
    [alarm] = Script(camera).play(2, person(260)).play(3, person(310)).alarms()
    assert (alarm.zone, is_open(alarm)) == ("left", False)


def test_fire_counts_if_any_of_it_is_in_the_zone():
    camera = {"zones": LEFT, "rules": [{"kind": "fire", "zone": "left"}]}
    assert Script(camera).play(2, fire(310)).alarms()
    assert not Script(camera).play(2, fire(330)).alarms()


def test_a_camera_that_sends_one_frame_a_second_still_alarms():
    assert Script().play(4, fire(), fps=1).alarms("fire")


def test_a_longer_confirmation_is_obeyed():
    [alarm] = Script({"rules": [{"kind": "fire", "confirm_s": 20}]}).play(25, fire()).alarms()
    assert alarm.raised_s == pytest.approx(20)
