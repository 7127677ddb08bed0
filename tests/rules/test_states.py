"""What operators do to alarms, and what time does."""

import pytest

from pitwatch.rules.alarms import MAX_RETURNED
from pitwatch.v1.alarms_pb2 import VERDICT_FALSE, Alarm, Override
from pitwatch.v1.control_pb2 import AuditEntry, CommandResult, SystemCondition
from support.scripts import Script, fire, is_open, person, site_of, state

INTRUSION = {"rules": ["intrusion", "fire"], "zones": {"bay": [[0, 0], [1, 0], [1, 1]]}}
VISITOR = person(0)


def intruded(camera=INTRUSION, **settings):
    return Script(camera, **settings).play(2, VISITOR)


STEPS = {
    "acknowledge": lambda s: s.acknowledge(s.alarms()[0]),
    "leave": lambda s: s.play(3),
    "shelve": lambda s: s.order("SHELF", 5, rule="intrusion"),
    "stay": lambda s: s.play(6, VISITOR),
    "stop service": lambda s: s.order("OUT_OF_SERVICE"),
    "cancel": lambda s: s.command(end_override_id=s.saved.overrides[-1].id),
    "restart": lambda s: s.restart(),
}


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ("", "unacknowledged"),
        ("acknowledge", "acknowledged"),
        ("leave", "returned"),
        ("acknowledge, leave", "closed"),
        ("leave, acknowledge", "closed"),
        ("shelve", "shelved"),
        ("shelve, leave", "closed"),
        ("leave, shelve", "closed"),
        ("leave, shelve, cancel", "closed"),
        ("shelve, stay", "unacknowledged"),
        ("shelve, cancel", "unacknowledged"),
        ("acknowledge, shelve, stay", "unacknowledged"),
        ("stop service, stay, stay", "out_of_service"),
        ("stop service, leave", "closed"),
        ("stop service, cancel", "unacknowledged"),
        ("stop service, shelve", "out_of_service"),
        ("shelve, stop service, cancel", "shelved"),
        ("acknowledge, restart, stay", "acknowledged"),
        ("leave, restart, acknowledge", "closed"),
        ("shelve, restart", "shelved"),
        ("shelve, restart, stay", "unacknowledged"),
        ("stop service, restart, stay", "out_of_service"),
    ],
)
def test_the_states_of_isa_18_2(steps, expected):
    script = intruded()
    for step in filter(None, steps.split(", ")):
        STEPS[step](script)
    assert script.states() == [expected]
    assert not any(result.refusal for result in script.of(CommandResult))


def test_a_result_follows_the_updates_and_the_audit_entry_that_its_command_caused():
    script = intruded()
    result = script.acknowledge(script.alarms()[0], by="王")
    update, entry, last = script.sent[-3:]
    assert (update.alarm, last) == (result.alarm, result)
    assert result.alarm.acknowledged_by == entry.by == "王"
    assert (entry.action, entry.alarm_id) == ("acknowledge", result.alarm.id)


def test_the_first_to_acknowledge_is_the_one_on_record():
    script = intruded()
    [alarm] = script.alarms()
    for name in ("li", "wang", "li"):
        assert script.acknowledge(alarm, by=name).alarm.acknowledged_by == "li"
    assert len({entry.id for entry in script.of(AuditEntry)}) == 1


@pytest.mark.parametrize("between", [lambda script: script, Script.restart])
def test_a_command_that_is_delivered_twice_acts_once(between):
    script = intruded()
    order = Override(kind="OVERRIDE_KIND_OUT_OF_SERVICE", camera_id="belt", reason="Repairs")
    first = script.command(id="c1", start_override=order)
    second = between(script).command(id="c1", start_override=order)
    assert first.override == second.override
    assert script.actions == ["out_of_service"]


def test_a_further_cause_of_a_system_alarm_is_not_covered_by_its_acknowledgement():
    def tell(problem, **more):
        return script.send(SystemCondition(kind="plc_unreachable", problem=problem, **more))

    script = Script()
    script.acknowledge(tell("a refuses").alarms()[0])
    assert tell("a is silent").states() == ["acknowledged"]
    assert tell("a and b are silent", worse=True).states() == ["unacknowledged"]


def test_an_outage_of_a_rule_finds_its_one_zone():
    zones = {"bay": [[0, 0], [1, 0], [1, 1]], "pit": [[0, 0], [0, 1], [1, 1]]}
    bay, pit = ({"kind": "intrusion", "zone": zone} for zone in zones)
    one, two = (Script({"zones": zones, "rules": rules}) for rules in ([bay], [bay, pit]))
    assert one.order("OUT_OF_SERVICE", rule="intrusion").override.zone == "bay"
    assert "its zones: bay, pit" in two.order("OUT_OF_SERVICE", rule="intrusion").refusal


def test_an_alarm_that_was_closed_long_ago_can_be_marked():
    script = intruded().play(3)
    closed = script.acknowledge(script.alarms()[0]).alarm
    mark = {"verdict": VERDICT_FALSE, "comment": "A coat on a hook"}
    marked = script.restart().command(alarm=closed, mark=mark).alarm
    assert (marked.verdict, marked.verdict_by, state(marked)) == (VERDICT_FALSE, "li", "closed")
    assert marked.revision == closed.revision + 1
    assert script.of(AuditEntry)[-1].detail == "false: A coat on a hook"


def test_a_stale_copy_cannot_open_a_closed_alarm_again():
    script = intruded()
    [stale] = script.alarms()
    script.play(3).acknowledge(stale)
    assert script.restart().acknowledge(stale).refusal
    assert script.states() == ["closed"]


def test_a_shelf_hides_later_alarms_of_its_rule_and_no_others_and_its_expiry_is_audited():
    script = Script(INTRUSION)
    script.order("SHELF", 20, rule="intrusion", reason="Survey")
    script.play(2, VISITOR + fire())
    assert script.states() == ["shelved", "unacknowledged"]
    assert {state(u.alarm) for u in script.updates if u.alarm.rule == "intrusion"} == {"shelved"}
    assert script.alarms()[0].override.reason == "Survey"
    script.play(20, VISITOR)
    assert script.actions == ["shelve", "shelf_expired"]
    assert not is_open(script.of(Override)[-1])


def test_a_second_shelf_replaces_the_first_without_showing_the_alarm_between():
    script = intruded()
    script.order("SHELF", 5, rule="intrusion")
    shown = len(script.updates)
    script.order("SHELF", 50, rule="intrusion")
    script.play(10, VISITOR)
    assert {state(update.alarm) for update in script.updates[shown:]} == {"shelved"}
    assert len(script.saved.overrides) == 1


def test_a_shelf_that_expired_while_nothing_ran_ends_at_the_next_start():
    script = intruded()
    script.order("SHELF", 60, rule="intrusion")
    assert script.restart(after_s=61).states() == ["unacknowledged"]


def test_the_orders_of_a_camera_that_is_removed_lapse():
    script = Script({}, {"id": "other"})
    script.order("OUT_OF_SERVICE")
    script.site = site_of({"id": "other"})
    assert (script.send().saved.overrides, script.actions[-1]) == ([], "outage_lapsed")


def test_an_alarm_about_pitwatch_itself_can_be_shelved():
    script = Script().send(SystemCondition(kind="storage_full", problem="Full"))
    script.order("SHELF", 60, camera_id="", rule="storage_full")
    assert script.states() == ["shelved"]


@pytest.mark.parametrize(
    ("kind", "order", "refusal"),
    [
        ("SHELF", {"rule": "fire"}, "expiry is needed"),
        ("SHELF", {"rule": "fire", "for_s": -1}, "has passed"),
        ("SHELF", {"rule": "fire", "for_s": 25 * 3600}, "at most 24 hours"),
        ("SHELF", {"rule": "fire", "for_s": 9, "reason": " "}, "reason is needed"),
        ("SHELF", {"rule": "fire", "for_s": 9, "reason": "x" * 2001}, "limit of 2,000"),
        ("SHELF", {"for_s": 9}, "rule is needed"),
        ("SHELF", {"rule": "smoke", "for_s": 9}, "no rule smoke"),
        ("SHELF", {"rule": "fire", "zone": "bay", "for_s": 9}, "no rule fire in the zone"),
        ("OUT_OF_SERVICE", {"camera_id": "nowhere"}, "no camera 'nowhere'"),
        ("OUT_OF_SERVICE", {"camera_id": ""}, "rule is needed"),
        ("PERMIT", {"zone": "bay"}, "expiry is needed"),
        ("PERMIT", {"zone": "bay", "for_s": 13 * 3600}, "at most 12 hours"),
        ("PERMIT", {"zone": "bat", "for_s": 9}, "did you mean 'bay'"),
        ("PERMIT", {"for_s": 9}, "needs one of the camera's zones"),
        ("UNSPECIFIED", {}, "should be a shelf"),
    ],
)
def test_a_wrong_order_is_refused_with_its_cause_and_changes_nothing(kind, order, refusal):
    script = Script(INTRUSION)
    assert refusal in script.order(kind, **order).refusal
    assert len(script.sent) == 1


def test_a_command_cannot_reach_past_the_camera_that_it_names():
    script = Script(INTRUSION, {"id": "other"}).play(2, VISITOR)
    order = Override(kind="OVERRIDE_KIND_OUT_OF_SERVICE", camera_id="belt", reason="x")
    assert script.command("other", alarm=script.alarms()[0], acknowledge={}).refusal
    assert script.command("other", start_override=order).refusal
    assert script.command(alarm=Alarm(id="unknown", camera_id="belt"), acknowledge={}).refusal
    assert script.states() == ["unacknowledged"]


def test_an_unacknowledged_alarm_escalates_up_to_the_limit_even_across_restarts():
    script = intruded(alarms={"escalate_after_s": {"high": 10}})
    levels = []
    for _ in range(5):
        levels.append(script.restart().play(9, VISITOR, fps=2).alarms()[0].escalation)
    assert levels == [0, 1, 2, 3, 3]
    assert script.actions == ["escalate"] * 3


@pytest.mark.parametrize("step", ["acknowledge", "stop service", "leave"])
def test_an_alarm_that_is_answered_or_over_does_not_escalate(step):
    script = intruded(alarms={"escalate_after_s": {"high": 10}})
    STEPS[step](script)
    script.play(30, () if step == "leave" else VISITOR, fps=1)
    assert "escalate" not in script.actions


def test_a_fire_that_came_and_went_unacknowledged_still_escalates():
    [alarm] = Script().play(2, fire()).play(65, fps=1).alarms()
    assert (state(alarm), alarm.escalation) == ("returned", 1)


@pytest.mark.parametrize("setting", [{"shadow": True}, {"priority": "notice"}])
def test_a_notice_or_an_alarm_in_shadow_needs_nobody(setting):
    script = intruded({"rules": [{"kind": "intrusion", **setting}]}).play(400, VISITOR, fps=1)
    assert (script.play(3).states(), script.actions) == (["closed"], [])


def test_alarms_that_nobody_ever_acknowledges_do_not_pile_up():
    script = Script(INTRUSION)
    for _ in range(MAX_RETURNED + 2):
        script.play(1, VISITOR).play(2.4)
    assert script.states() == ["closed"] * 2 + ["returned"] * MAX_RETURNED
    assert script.actions == ["superseded"] * 2


def test_a_camera_that_moves_to_another_stage_takes_its_alarms_and_orders_along():
    cameras = INTRUSION, {"id": "other"}
    old, new = Script(*cameras), Script(*cameras)
    new.rules.assign(lambda id_: id_ == "other", old.saved)
    old.play(2, VISITOR + fire()).order("SHELF", 20, rule="intrusion")
    saved, sent = old.saved, len(old.sent)
    old.rules.assign(lambda _: False, saved)
    old.send(SystemCondition(kind="disk", problem="Full")).play(2, fire()).wait(30)
    assert len(old.sent) == sent

    new.now_s = 2
    new.rules.assign(lambda _: True, saved)
    new.play(22, VISITOR + fire(), cameras=["belt"]).wait(0.25)
    taken = [alarm for alarm in new.alarms() if alarm.camera_id == "belt"]
    assert {alarm.id for alarm in taken} == {alarm.id for alarm in saved.alarms}
    assert [(state(alarm), alarm.unverified) for alarm in taken] == [("unacknowledged", False)] * 2


def test_what_a_stage_has_kept_outranks_an_older_saved_copy():
    script = intruded()
    stale = script.saved
    script.acknowledge(script.alarms()[0])
    script.rules.assign(lambda _: True, stale)
    assert script.play(3).states() == ["closed"]
