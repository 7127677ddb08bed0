import codecs
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pitwatch.errors import BadInput
from pitwatch.site.editing import Changes, Clash, NoSuchCamera, SiteEditor, describe, settings_of
from pitwatch.site.model import Camera, Site, load_site
from pitwatch.site.source import file_source
from pitwatch.site.text import SiteFile, parse_site
from pitwatch.site.unsaved import UnsavedSite
from pitwatch.site.watch import SiteWatcher

SITE = """\
# 东翼 😀
cameras:
  # The face
  - name: 3101 综采工作面   # as on the plan
    id: 007
    source: rtsp://admin:p@ss#1/%@cam.example/102
    zones:
      # surveyed in May
      shearer: [[0.10, 0.5], [0.9, 0.5], [0.9, 1.0]]  # to the rail
    rules: &usual
    - no_helmet  # order 12
    - {kind: fire, priority: HIGH}

  # The belt
  - &belt
    id: belt
    source: "rtsp://admin:${BELT_PASSWORD}@cam.example/2"
    area: east
    rules: *usual
  - {<<: *belt, id: belt-2}
evidence: {days: 30}  # by law
"""
TRIANGLE = [[0.1, 0.1], [0.5, 0.1], [0.5, 0.5]]
NEW = {"id": "new", "source": "rtsp://u:secret@cam.example/3"}


def edit(path, **changes):
    editor = SiteEditor(SiteFile(path), lambda data: parse_site(data, path, needs_passwords=False))
    editor.apply(Changes(**changes))
    return load_site(path, needs_passwords=False)


@pytest.fixture
def path(tmp_path):
    (tmp_path / "site.yaml").write_text(SITE)
    return tmp_path / "site.yaml"


def test_moving_one_corner_changes_one_number(path):
    edit(path, change=[{"id": "007", "zones": {"shearer": [[0.1, 0.5], [0.8, 0.5], [0.9, 1]]}}])
    assert path.read_text() == SITE.replace("[0.9, 0.5]", "[0.8, 0.5]")


def test_sending_back_what_was_shown_shows_no_password_and_changes_nothing(path):
    shown = list(map(describe, load_site(path, needs_passwords=False).cameras))
    assert "ss#1" not in json.dumps(shown)
    assert shown[0]["shown"] == {"source": "rtsp://cam.example"}
    edit(path, change=shown)
    assert path.read_text() == SITE


@pytest.mark.parametrize(
    "saved",
    [
        str.encode,
        lambda text: codecs.BOM_UTF8 + text.replace("\n", "\r\n").encode(),
        lambda text: text.encode("utf-16"),
    ],
)
def test_adding_and_then_removing_a_camera_leaves_the_same_bytes(path, saved):
    path.write_bytes(saved(SITE))
    path.chmod(0o640)
    assert list(edit(path, add=[NEW]).by_id) == ["007", "belt", "belt-2", "new"]
    edit(path, remove=["new"])
    assert path.read_bytes() == saved(SITE)
    assert path.stat().st_mode & 0o777 == 0o640


def test_a_rule_added_to_a_shared_list_reaches_one_camera_and_keeps_the_comments(path):
    rules = settings_of(load_site(path, needs_passwords=False).cameras[0])["rules"]
    site = edit(path, change=[{"id": "007", "rules": [*rules, {"kind": "smoke"}]}])
    assert [len(camera.rules) for camera in site.cameras] == [3, 2, 2]
    assert "- no_helmet  # order 12\n    - {kind: fire, priority: HIGH}\n    - smoke\n" in (
        path.read_text()
    )


def test_removing_a_camera_keeps_the_comments_and_passwords_of_the_others(path):
    edit(path, remove=["007", "belt"])
    text = path.read_text()
    assert all(kept in text for kept in ("# 东翼", "# The belt", "# by law", "${BELT_PASSWORD}"))


@pytest.mark.parametrize(
    ("changes", "kind", "message"),
    [
        ({"add": [NEW, NEW]}, Clash, "'new' already"),
        ({"add": [NEW], "remove": ["nobody"]}, NoSuchCamera, "no camera 'nobody'"),
        ({"remove": ["007", "belt", "belt-2"]}, BadInput, "at least one camera"),
        ({"change": [{"id": "007", "name": "x", "revision": "old"}]}, Clash, "Someone else"),
        ({"change": [{"id": "007", "rules": ["fyre"]}]}, BadInput, "did you mean 'fire'"),
        ({"change": [{"id": "007", "source": None}]}, BadInput, "source: is missing"),
        ({"add": [NEW | {"source": "rtsp://u:secret@"}]}, BadInput, "should look like"),
        ({"add": [NEW | {"source": "rtsp://${HOME}/"}]}, BadInput, "only be the user or"),
        ({"add": [NEW | {"source": "${HOME}"}]}, BadInput, "only be the user or"),
        ({"add": [NEW | {"source": "rtsp://u:${PGPASSWORD}@cam.example"}]}, BadInput, "own var"),
    ],
)
def test_a_wrong_change_is_named_and_changes_nothing(path, changes, kind, message):
    with pytest.raises(kind, match=message) as refusal:
        edit(path, **changes)
    assert "secret" not in str(refusal.value)
    assert path.read_text() == SITE


def test_an_edit_made_by_hand_meanwhile_is_kept(path):
    def parse(data):
        if "# by hand" not in path.read_text():
            path.write_text(SITE + "# by hand\n")
        return parse_site(data, path, needs_passwords=False)

    SiteEditor(SiteFile(path), parse).apply(Changes(add=[NEW]))
    assert "# by hand" in path.read_text()
    assert "id: new" in path.read_text()


def test_a_watched_file_applies_an_edit_at_once(path, monkeypatch):
    monkeypatch.setenv("BELT_PASSWORD", "x")
    watcher = SiteWatcher(path, load_site)
    SiteEditor(watcher, lambda data: parse_site(data, path)).apply(Changes(add=[NEW]))
    assert "new" in watcher.site().by_id


def test_a_site_with_no_file_can_be_edited_and_keeps_its_source(tmp_path):
    source = file_source(tmp_path / "${odd}.mp4")
    unsaved = UnsavedSite(Site(cameras=(Camera(id="a", source=source, loop=True),)))
    changes = Changes(add=[NEW], change=[{"id": "a", "zones": {"z": TRIANGLE}}])
    SiteEditor(unsaved, unsaved.parse).apply(changes)
    assert list(unsaved.site().by_id) == ["a", "new"]
    assert unsaved.site().cameras[0].source == source
    assert list(unsaved.site().cameras[0].outlines) == ["z"]


NAMES = st.text("ab 0null:#-'\",{}[]&*!|>%@`=<~矿😀", min_size=1).map(str.strip).filter(bool)
RULES = st.lists(
    st.fixed_dictionaries(
        {"kind": st.sampled_from(["fire", "smoke", "no_helmet", "intrusion"])},
        optional={"shadow": st.booleans(), "instructions": st.text("a \n\t#:\x85矿", min_size=1)},
    ),
    unique_by=lambda rule: rule["kind"],
)
CHANGE = st.fixed_dictionaries(
    {"id": st.sampled_from(["007", "belt", "belt-2"])},
    optional={
        "name": st.none() | NAMES,
        "area": st.none() | NAMES,
        "zones": st.dictionaries(NAMES | st.just("shearer"), st.just(TRIANGLE), max_size=3),
        "rules": RULES,
    },
)
AS_JSON = json.dumps(
    {"cameras": [{"id": name, "source": NEW["source"]} for name in ("007", "belt", "belt-2")]},
    indent=1,
)


@given(text=st.sampled_from([SITE, AS_JSON]), changes=st.lists(CHANGE, min_size=1, max_size=3))
def test_any_change_gives_just_that_site_and_keeps_every_password(path, text, changes):
    path.write_text(text)
    before = load_site(path, needs_passwords=False)
    wanted = {camera.id: settings_of(camera) for camera in before.cameras}
    for change in changes:
        edit(path, change=[change])
        wanted[change["id"]] = {k: v for k, v in (wanted[change["id"]] | change).items() if v}
    after = load_site(path, needs_passwords=False)
    assert {camera.id: settings_of(camera) for camera in after.cameras} == wanted
    assert [camera.source for camera in after.cameras] == [c.source for c in before.cameras]
    assert text is AS_JSON or "# The belt" in path.read_text()


def test_an_outputs_secret_cannot_be_made_a_cameras_password(tmp_path):
    hook = "{name: scada, url: 'http://127.0.0.1/', secret: '${SCADA_SECRET}'}"
    path = tmp_path / "site.yaml"
    path.write_text(f"cameras: [{{id: a, source: a.mp4}}]\noutputs: {{webhooks: [{hook}]}}\n")
    camera = {"id": "b", "source": "rtsp://x:${SCADA_SECRET}@127.0.0.1/"}
    with pytest.raises(BadInput, match="the outputs' variables are not for cameras"):
        edit(path, add=[camera])
