"""The console's own behaviour, in Chromium, on a real gateway and rules with scripted boxes."""

import re

import pytest
from playwright.sync_api import expect

from pitwatch.gateway import access
from pitwatch.gateway.callers import Role
from support.browser import chromium, log_in, strict_page
from support.control_room import SHIFTS, cameras_of, control_room
from support.gateway import SECRET
from support.running import wait_for
from support.scripts import fire, person

MARKUP = "<b onmouseover=alert(1)>焊接</b>"
LISTEN = """
window.sounding = new Set();
for (const [name, note] of [["start", "add"], ["stop", "delete"]]) {
  const real = AudioBufferSourceNode.prototype[name];
  AudioBufferSourceNode.prototype[name] = function () { sounding[note](this); real.call(this); };
}"""


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser):
    with strict_page(browser) as page:
        yield page


@pytest.fixture
def room(tmp_path, detector):
    rules = ["fire", {"kind": "intrusion", "shadow": True}]
    cameras = [camera | {"rules": rules} for camera in cameras_of(4)]
    with control_room(tmp_path, cameras, detector, **SHIFTS) as room:
        yield room


def is_sounding(page, wanted):
    wait_for(lambda: page.evaluate("sounding.size") == wanted)


def test_alarms_sound_come_forward_and_are_answered_from_the_keyboard(page, room):
    page.add_init_script(LISTEN)
    log_in(page, f"{room.gateway.url}#/cameras", SECRET)
    room.found["cam-2"] = fire()
    expect(page.locator(".tile.forward")).to_have_attribute("data-camera", "cam-2")
    is_sounding(page, True)
    page.keyboard.press("m")
    is_sounding(page, False)
    room.found["cam-1"] = fire() + person()
    is_sounding(page, True)

    page.locator(".banner.raised").click()
    expect(page.locator(".alarm .where")).to_have_text([re.compile(" 3$"), re.compile(" 2$")])
    page.keyboard.press("f")
    page.locator("dialog input").fill(MARKUP)
    page.keyboard.press("Enter")
    expect(page.locator(".detail")).to_contain_text(f"False · admin · {MARKUP}")
    expect(page.locator("dialog")).to_have_count(0)
    page.keyboard.press("ArrowDown")
    expect(page.locator(".detail .where")).to_contain_text("主运皮带机头 2")
    page.keyboard.press("s")
    page.locator("dialog input").fill(MARKUP)
    page.keyboard.press("Enter")
    expect(page.locator(".alarm")).to_have_count(1)
    page.get_by_role("button", name="Acknowledge").click()
    is_sounding(page, False)

    page.goto(f"{room.gateway.url}#/reports/handover")
    expect(page.locator(".paper")).to_contain_text(
        re.compile(rf"Open alarms \(1\).*{re.escape(MARKUP)}")
    )
    assert page.pdf().startswith(b"%PDF")
    page.goto(f"{room.gateway.url}#/alarms/aside")
    page.get_by_role("button", name="End").click()
    is_sounding(page, True)

    page.goto(f"{room.gateway.url}#/history/shadow")
    expect(page.locator(".detail h1")).to_contain_text("Intrusion")
    page.keyboard.press("t")
    expect(page.locator("tbody")).to_contain_text("True")
    with page.expect_download() as saving:
        page.get_by_role("link", name="Export").click()
    assert "intrusion" in saving.value.path().read_text()


def test_the_page_says_when_it_is_mute_stale_stalled_or_lapsing(page, room, monkeypatch):
    page.add_init_script(LISTEN)
    with monkeypatch.context() as patch:
        patch.setattr(access, "SESSION_S", 600)
        room.gateway.registry.add_user("wall", Role.VIEWER, ["West"], "a long password")
        page.goto(room.gateway.url + room.gateway.registry.make_link("wall"))
        # Playwright's own looks at a page count as a gesture, so it waits without looking.
        page.wait_for_event("response", lambda response: response.url.endswith("/status"))
    expect(page.locator("#blocked")).to_be_visible()
    page.get_by_role("button", name="Stay logged in").click()
    expect(page.locator("#lapsing, #blocked")).to_have_count(0)
    expect(page.locator(".tile")).to_have_count(2)
    expect(page.get_by_role("link", name="Set-up")).to_have_count(0)

    room.dark.add("cam-1")
    room.gateway.stalled = ["inference"]
    expect(page.locator(".tile.stale[data-camera=cam-1]")).to_contain_text("No live picture")
    expect(page.locator("#stalled")).to_contain_text("Inference")
    expect(page.locator(".detail h1")).to_contain_text("Camera offline")
    expect(page.locator(".actions")).to_have_count(0)

    room.gateway.registry.remove_user("wall")
    expect(page.get_by_text("The login has lapsed")).to_be_visible()
    is_sounding(page, True)


def test_an_admin_draws_a_belt_and_a_line_and_manages_accounts(page, room):
    log_in(page, f"{room.gateway.url}#/setup/cameras/cam-2", SECRET)
    expect(page.locator(".canvas img")).to_be_visible()

    def at(x, y):
        box = page.locator(".canvas svg").bounding_box()
        return box["x"] + x * box["width"], box["y"] + y * box["height"]

    def draw(what, *points):
        page.get_by_role("button", name=f"+ {what}").click()
        for point in points:
            page.mouse.click(*at(*point))

    draw("Belt", (0.4, 0.2), (0.6, 0.2), (0.7, 0.9), (0.3, 0.9))
    page.get_by_label("Belt width").fill("1200")
    draw("Line", (0.1, 0.4), (0.9, 0.4))
    page.mouse.move(*at(0.9, 0.4))
    page.mouse.down()
    page.mouse.move(*at(0.8, 0.5), steps=2)
    page.mouse.up()
    for kind in ("oversized_lump", "line_count"):
        page.get_by_label("Add a rule").select_option(kind)
    page.locator("[data-rule=oversized_lump]").get_by_role("button", name="More").click()
    page.get_by_label("Largest lump").fill("450")
    page.get_by_label("Armed only during").fill("早班；22:00-06:00")
    # Going to look at the alarms loses none of it.
    page.get_by_role("link", name="Alarms", exact=True).click()
    page.go_back()
    page.get_by_role("button", name="Save and apply").click()
    expect(page.locator(".toast")).to_have_text("Saved and applied")
    camera = room.site().by_id["cam-2"]
    assert camera.belt.width_mm == 1200
    assert camera.lines["Line 1"][1] == pytest.approx((0.8, 0.5), abs=0.005)
    assert (camera.rules[2].max_mm, camera.rules[2].schedule) == (450, ("早班", "22:00-06:00"))
    assert "hidden-word" in camera.source.addresses[0]

    page.get_by_role("link", name="Users").click()
    page.get_by_role("button", name="Add a user").click()
    page.locator("dialog [name=name]").fill("调度")
    page.locator("dialog [name=password]").fill("short")
    page.get_by_label("West").check()
    page.get_by_role("button", name="Add", exact=True).click()
    expect(page.locator("dialog .problem")).to_contain_text("10 to")
    page.locator("dialog [name=password]").fill("a long password")
    page.keyboard.press("Enter")
    user = page.locator("tr", has_text="调度")
    expect(user).to_contain_text("OperatorWest")
    user.get_by_role("button", name="Change").click()
    page.get_by_label("West").uncheck()
    page.get_by_role("button", name="Save").click()
    expect(user).to_contain_text("Whole site")

    page.get_by_role("link", name="API tokens").click()
    page.get_by_role("button", name="Make a token").click()
    page.locator("dialog [name=name]").fill("scada")
    page.keyboard.press("Enter")
    program = room.gateway.browser(page.locator(".secret").input_value())
    assert program.get("/alarms").status_code == 200
    page.get_by_role("button", name="Done").click()
    page.locator("tbody").get_by_role("button", name="Remove").click()
    page.locator("dialog").get_by_role("button", name="Remove").click()
    wait_for(lambda: program.get("/alarms").status_code == 401)


def test_a_page_that_was_cut_off_drops_the_alarms_that_went_meanwhile(page, room):
    gateway, rows = room.gateway, page.locator("li.alarm")
    gateway.post(*(room.alarm(name) for name in ("closes", "hides", "stays")))
    log_in(page, gateway.url, SECRET)
    expect(rows).to_have_count(3)
    gateway.dispatch.stopping.set()
    expect(page.locator("#lost")).to_be_visible()
    gateway.post(
        room.alarm("closes", revision=2, state="CLOSED"),
        room.alarm("hides", revision=2, shadow=True),
    )
    gateway.dispatch.stopping.clear()
    expect(rows).to_have_count(1)


def test_one_rule_of_several_of_its_kind_is_taken_out_of_service(page, tmp_path, detector):
    [camera] = cameras_of(1)
    camera["rules"] = ["fire", "intrusion", {"kind": "intrusion", "zone": "walkway"}]
    with control_room(tmp_path, [camera], detector) as room:
        log_in(page, f"{room.gateway.url}#/cameras/cam-0", SECRET)
        for choice in ("Intrusion · walkway", "Intrusion", "Fire", "The whole camera"):
            page.get_by_role("button", name="Out of service").click()
            page.locator("[name=reason]").fill("repair")
            page.locator("[name=what]").select_option(label=choice)
            page.get_by_role("button", name="Take out of service").click()
            expect(page.locator("dialog")).to_have_count(0)
        orders = room.gateway.http.get("/overrides").json()["overrides"]
    assert [(order["rule"], order["zone"]) for order in orders] == [
        ("intrusion", "walkway"),
        ("intrusion", ""),
        ("fire", ""),
        ("", ""),
    ]
