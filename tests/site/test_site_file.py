import contextlib
import gc
from urllib.parse import quote, unquote, urlsplit

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from pitwatch.errors import BadInput
from pitwatch.site.model import load_site
from pitwatch.site.source import parse_source
from pitwatch.site.watch import SiteWatcher

SITE = """\
cameras:
  - id: face-1
    name: 3101 综采工作面
    source: rtsp://admin:${FACE_1_PASSWORD}@camera.example/Streaming/Channels/102
    zones:
      shearer: [[0.1, 0.5], [0.9, 0.5], [0.9, 1.0], [0.1, 1.0]]   # fractions of the picture
    rules:
      - kind: no_helmet
      - {kind: intrusion, zone: shearer, priority: critical}
"""


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.setenv("FACE_1_PASSWORD", "s3cret#")
    monkeypatch.chdir(tmp_path)

    def load(text):
        path = tmp_path / "site.yaml"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return load_site(path.relative_to(tmp_path))

    return load


def test_a_site_gives_its_rules_and_the_health_rules(load):
    [camera] = load(SITE).cameras
    assert camera.title == "3101 综采工作面"
    assert [rule.kind for rule in camera.active_rules][:3] == [
        "no_helmet",
        "intrusion",
        "camera_offline",
    ]
    assert camera.source.addresses == (
        "rtsp://admin:s3cret%23@camera.example/Streaming/Channels/102",
    )


def test_a_camera_needs_only_an_id_and_a_source(load):
    [camera] = load("cameras:\n- {id: a, source: a.mp4}").cameras
    assert [rule.kind for rule in camera.active_rules][:4] == [
        "fire",
        "smoke",
        "no_helmet",
        "man_down",
    ]


@pytest.mark.parametrize(
    "saved",
    [
        SITE.encode("utf-8-sig"),
        SITE.encode("utf-16"),
        SITE.replace("\n", "\r\n"),
        SITE.replace("\n", "  \n\n"),
        f"---\n{SITE}...\n",
        SITE.rstrip(),
        SITE.replace("critical", "Critical"),
        SITE.replace("- kind: no_helmet", "- no_helmet"),
        SITE + "    main_source:\n",
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(load, saved):
    assert load(saved) == load(SITE)


@pytest.mark.parametrize("name", ["007", "1.10", "no", "12:30", "2027-01-01", "1e3"])
def test_an_id_stays_as_it_was_typed(load, name):
    assert load(f"cameras:\n- id: {name}\n  source: a.mp4").cameras[0].id == name


def test_cameras_can_share_settings(load):
    text = "cameras:\n- &a {id: a, source: a.mp4, rules: [fire]}\n- {<<: *a, id: b}"
    assert [(c.id, len(c.rules)) for c in load(text).cameras] == [("a", 1), ("b", 1)]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("cameras:", "camera:", ":1: camera: unknown key; did you mean 'cameras'?"),
        ("    zones:", "    zone:", ":5: cameras[0].zone: unknown key; did you mean 'zones'?"),
        (
            "priority:",
            "priorty:",
            ":9: cameras[0].rules[1].priorty: unknown key; did you mean 'pri",
        ),
        ("kind: no_helmet", "knd: no_helmet", ":8: cameras[0].rules[0].knd: unknown key; did you"),
        ("no_helmet", "no-helmet", ":8: cameras[0].rules[0].kind: unknown rule 'no-helmet'; did"),
        ("critical", "critcal", "unknown priority 'critcal'; did you mean 'critical'?"),
        ("zone: shearer", "zone: sheerer", ":9: cameras[0].rules[1].zone: unknown zone 'sheerer'"),
        ("[0.9, 1.0]", "[576, 360]", ":6: cameras[0].zones.shearer: corners are fractions"),
        (
            "[0.9, 0.5], [0.9, 1.0]",
            "[0.9, 1.0], [0.9, 0.5]",
            ":6: cameras[0].zones.shearer: its si",
        ),
        ("[0.9, 1.0]", "[0.9, .nan]", ":6: cameras[0].zones.shearer[2][1]: should be a valid"),
        ("FACE_1_", "FACE_2_", ":4: cameras[0].source: the environment variable FACE_2_PASSWORD"),
        ("rtsp://", "rtps://", ":4: cameras[0].source: an address should start with rtsp://"),
        ("rtsp://", "", ":4: cameras[0].source: a camera's address should start with rtsp://"),
        ("rtsp://", "rtsp:/", ":4: cameras[0].source: an address should start with rtsp://"),
        ("    name: 3101", "    id: 3101", ":3: cameras[0].id: is given twice"),
        ("  - id: face-1\n    name", "  - name", ":2: cameras[0].id: is missing"),
        ("    zones:", "\tzones:", ":5: not valid YAML"),
        ("${FACE_1_PASSWORD}", "s3cret: x", ":4: not valid YAML"),
        ("- kind: no_helmet", "- {kind: intrusion, zone: shearer}", ":9: cameras[0].rules[1]: rep"),
        ("kind: intrusion", "kind: camera_moved", ":9: cameras[0].rules[1].zone: this rule is"),
        (SITE, SITE + "  - {id: face-1, source: a.mp4}", ":10: cameras[1].id: 'face-1' is used"),
        (SITE, "", ":1: is empty"),
        (SITE, "- a", ":1: the file: should be a block"),
        (SITE, "cameras: []", ":1: cameras: needs at least one camera"),
    ],
)
def test_a_mistake_is_named_with_its_file_and_line_and_no_password(load, old, new, message):
    with pytest.raises(BadInput) as refusal:
        load(SITE.replace(old, new))
    assert str(refusal.value).startswith("site.yaml:")
    assert message in str(refusal.value)
    assert "s3cret" not in str(refusal.value)


def test_a_file_in_a_legacy_encoding_is_named_as_such(load):
    with pytest.raises(BadInput, match=r"site\.yaml:3: is not UTF-8"):
        load(SITE.encode("gbk"))


LAUGHS = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [{f'*a{n - 1},' * 9}]\n" for n in range(1, 15))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("#" * 2_000_001, "limit of 2,000,000 bytes"),
        ("[" * 21 + "]" * 21, "nested deeper"),
        ("[" * 500_000, "nest"),
        (LAUGHS, "aliases expand"),
        ("cameras: &a [*a]", "aliases expand"),
        ("cameras: &a {<<: *a}", "aliases expand"),
        ("cameras: [" + "{id: a, source: a}," * 2001 + "]", "limit of 2,000 cameras"),
    ],
    ids=["size", "nesting", "deep nesting", "aliases", "a loop", "a merge loop", "cameras"],
)
def test_a_file_past_a_limit_is_refused(load, text, message):
    with pytest.raises(BadInput, match=message):
        load(text)


KEYS = st.sampled_from(["cameras", "id", "source", "zones", "rules", "kind", "zone", "evidence"])
VALUES = st.recursive(
    st.none() | st.floats() | st.text(max_size=8) | st.sampled_from(["fire", "rtsp://a:b@"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4),
)


@given(key=KEYS, value=VALUES)
def test_any_value_anywhere_gives_a_site_or_a_message(load, key, value):
    with contextlib.suppress(BadInput):
        site = load(yaml.safe_dump({"cameras": [{"id": "a", "source": "a.mp4", key: value}]}))
        assert site.cameras[0].active_rules


@given(
    st.text(st.characters(codec="utf-8", min_codepoint=32), min_size=1, max_size=16), st.booleans()
)
def test_any_password_reaches_the_camera_and_is_never_shown(password, encoded):
    password = f"Zq{password.replace('${', '')}"
    typed = quote(password, safe="") if encoded else password
    source = parse_source(f"rtsp://admin:{typed}@cam.example:554/a?b=1")
    assert str(source) == "rtsp://cam.example:554"
    assert "Zq" not in repr(source)
    assert password in [unquote(urlsplit(address).password) for address in source.addresses]


@pytest.mark.parametrize(
    "address",
    [
        "rtsp://cam.example:554/user=admin&password=s3cret@&channel=1",
        "rtsp://admin:s3cret@cam.example:554/live@1",
        "rtsp://admin:s3cret@cam.example:554/live?name=a@b",
    ],
)
def test_an_at_sign_or_a_password_in_the_path_is_sent_and_not_shown(address):
    source = parse_source(address)
    assert (str(source), source.addresses) == ("rtsp://cam.example:554", (address,))


def test_an_edit_applies_once_settled_and_a_wrong_one_leaves_the_site_running(tmp_path):
    path, now = tmp_path / "site.yaml", [0.0]
    path.write_text("cameras: [{id: a, source: a.mp4}]")
    watcher = SiteWatcher(path, load_site, lambda: now[0])

    def save(text, wait_s=1.0):
        path.write_text(text)
        said = list(watcher.handle([]))
        now[0] += wait_s
        return [condition.problem for condition in (*said, *watcher.handle([]))]

    save("cameras: [{id: half, source: a.mp4}]", wait_s=0.1)
    assert list(watcher.site().by_id) == ["a"]
    assert save("cameras: [{id: b, source: a.mp4}]") == [""]
    running = watcher.site()
    assert list(running.by_id) == ["b"]
    assert "did you mean 'source'" in save("cameras: [{id: c, sorce: a.mp4}]")[0]
    assert watcher.site() is running


@pytest.mark.parametrize(
    "entry", ["source:rtsp://admin:s3cret@cam.example/1", "source: rtsp://a:x,s3cret,y@cam.example"]
)
def test_a_password_that_yaml_takes_for_a_key_is_not_shown(load, entry):
    with pytest.raises(BadInput, match=r":2: cameras\[0\]: an address is read as a key") as refusal:
        load(f"cameras:\n  - {{id: a, {entry}}}\n")
    assert "s3cret" not in str(refusal.value)


@pytest.mark.parametrize("start", ["rtsp：//", "rtsp//", "rtsp;//", "RTSP:\\\\", "rtps//", "//"])
def test_an_address_with_a_slip_in_its_scheme_is_not_repeated_as_a_files_name(start):
    with pytest.raises(ValueError, match="should start with") as refusal:
        parse_source(f"{start}admin:S3cret@10.0.0.5/x")
    assert "S3cret" not in str(refusal.value)


@pytest.mark.parametrize(
    ("clean", "typed", "told"),
    [
        ("name: ", "name:\u00a0", "no-break space"),
        ("name: ", "name:\u3000", "full-width space"),
        ("name: ", "name\uff1a", "full-width colon"),
        ("    name", "\tname", "not tabs"),
        ("cameras:", "```yaml\ncameras:", "remove the lines of"),
    ],
)
def test_a_slip_that_is_hard_to_see_is_named(load, clean, typed, told):
    with pytest.raises(BadInput, match=told):
        load(SITE.replace(clean, typed))


@pytest.mark.parametrize("other", ["East 1", "ｅａｓｔ 1", "east\u00a01"])
def test_an_area_that_is_spelled_two_ways_is_refused(load, other):
    cameras = [{"id": area, "source": "a.mp4", "area": area} for area in ("east 1", other)]
    with pytest.raises(BadInput, match=r"cameras\[1\].area: another camera spells it 'east 1'"):
        load(yaml.safe_dump({"cameras": cameras}))


def test_garbage_is_collected_again_after_a_site_is_refused(load):
    with pytest.raises(BadInput):
        load("cameras: [")
    assert gc.isenabled()
