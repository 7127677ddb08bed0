"""Add, change and remove a site's cameras in its text."""

import hashlib
import json
import re
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import ValidationError

from pitwatch.errors import BadInput
from pitwatch.rulebook.rule import Rule
from pitwatch.site.model import Camera, Reading, Site
from pitwatch.site.splice import YamlText
from pitwatch.site.text import Outdated, SiteText, parse_site
from pitwatch.yamlfile import first_problem

SOURCES = ("source", "main_source")
TRIES = 5

Values = Mapping[str, Any]  # a camera's settings, by the keys of the site file
ParseSite = Callable[[bytes], Site]

_IN_LOGIN = re.compile(r"\s*\w+://[^/]*@")
_VARIABLE = re.compile(r"\$\{\w+\}")
_OWN_VARIABLE = re.compile(r"\$\{(PITWATCH_|PG)")


class NoSuchCamera(BadInput):
    pass


class Clash(BadInput):
    """The change was meant for a site that is not, or is no longer, this one."""


@dataclass(frozen=True)
class Changes:
    add: Sequence[Values] = ()
    # Each has an id. A key that is left out stays as it is, and None removes one.
    change: Sequence[Values] = ()
    remove: Sequence[str] = ()


class Step(NamedTuple):
    camera_id: str
    before: Camera | None
    after: Camera | None


def settings_of(camera: Camera) -> dict[str, Any]:
    """Those that the site gives it, without its addresses: any part of one may be a password."""
    settings = camera.model_dump(mode="json", exclude_unset=True, exclude={*SOURCES, "rules"})
    return settings | ({"rules": list(map(_rule_settings, camera.rules))} if camera.rules else {})


def describe(camera: Camera) -> dict[str, Any]:
    """A change may carry all of this back: it cannot overwrite an address with its stump."""
    sources = {name: getattr(camera, name) for name in SOURCES}
    shown = {name: str(source) for name, source in sources.items() if source}
    return settings_of(camera) | {"shown": shown, "revision": _revision(camera)}


def _revision(camera: Camera) -> str:
    return hashlib.sha256(json.dumps(settings_of(camera), sort_keys=True).encode()).hexdigest()[:16]


def _rule_settings(rule: Rule) -> dict[str, Any]:
    return {"kind": rule.kind, **rule.model_dump(mode="json", exclude_unset=True)}


class SiteEditor:
    def __init__(self, text: SiteText, parse: ParseSite) -> None:
        self._text = text
        self._parse = parse
        self._lock = threading.Lock()

    def apply(self, changes: Changes) -> list[Step]:
        """All of them or none."""
        with self._lock:
            for _ in range(TRIES):
                data, version = self._text.read()
                draft = _Draft(data, changes)
                self._parse(draft.data)
                with suppress(Outdated):
                    self._text.replace(draft.data, version)
                    return draft.steps
        raise Clash("The site keeps being changed by someone else; try again")

    def try_out(self, given: Values, is_new: bool) -> Camera:
        """The camera as it would be, passwords and all. Nothing is written."""
        changes = Changes(add=[given]) if is_new else Changes(change=[given])
        draft = _Draft(self._text.read().data, changes)
        camera_id = draft.steps[0].camera_id
        # A stand-in for a password that this process lacks could lock the camera's account.
        _read_camera(draft.written[camera_id], needs_passwords=True)
        return self._parse(draft.data).by_id[camera_id]


class _Draft:
    def __init__(self, data: bytes, changes: Changes) -> None:
        try:
            cameras = parse_site(data, Path("site file"), needs_passwords=False).by_id
        except BadInput as error:
            raise Clash(f"Correct the site file first. {error}") from None
        text = YamlText(data)
        self.written: dict[str, Values] = dict(zip(cameras, text.values["cameras"], strict=True))
        self.steps: list[Step] = []
        _keep_from_cameras(text.values.get("outputs"), [*changes.add, *changes.change])
        for camera_id in changes.remove:
            del self.written[_known(camera_id, self.written)]
            self.steps.append(Step(camera_id, cameras[camera_id], None))
        for given in changes.change:
            camera_id = _known(given.get("id"), self.written)
            before = cameras[camera_id]
            if given.get("revision") not in (None, _revision(before)):
                raise Clash(f"Someone else has changed '{camera_id}' meanwhile; discard your edit")
            self.written[camera_id], cameras[camera_id] = _merged(
                self.written[camera_id], given, before
            )
            self.steps.append(Step(camera_id, before, cameras[camera_id]))
        for given in changes.add:
            values, camera = _merged({}, given)
            if camera.id in self.written:
                raise Clash(f"There is a camera '{camera.id}' already")
            self.written[camera.id] = values
            self.steps.append(Step(camera.id, None, camera))
        self.data = text.saying(text.values | {"cameras": list(self.written.values())})


def _known(camera_id: object, written: Mapping[str, Any]) -> str:
    if not isinstance(camera_id, str) or camera_id not in written:
        raise NoSuchCamera(f"There is no camera '{camera_id}'")
    return camera_id


def _merged(written: Values, given: Values, before: Camera | None = None) -> tuple[Values, Camera]:
    """What means the same as before stays as it was written."""
    old = settings_of(before) if before else {}
    new = {
        name: value
        for name, value in given.items()
        if name not in ("shown", "revision") and (name not in old or value != old[name])
    }
    for name in SOURCES:
        _check_variables(name, new.get(name))
    values = {name: v for name, v in {**written, **new}.items() if v not in (None, [], {})}
    camera = _read_camera(values, needs_passwords=False)
    if new.get("rules"):
        kept = list(zip(old.get("rules", ()), written.get("rules") or (), strict=False))
        values["rules"] = [
            next((text for meant, text in kept if meant == rule), _shortest(rule))
            for rule in new["rules"]
        ]
    return values, camera


def _shortest(rule: Any) -> Any:
    return rule["kind"] if isinstance(rule, dict) and len(rule) == 1 else rule


def _check_variables(name: str, address: object) -> None:
    """Anywhere but in a login, the value of a variable could be read back."""
    if isinstance(address, str) and "${" in address:
        login = _IN_LOGIN.match(address)
        if not login or "${" in address[login.end() :]:
            raise BadInput(f"{name}: here a variable may only be the user or the password")
        if _OWN_VARIABLE.search(address):
            raise BadInput(f"{name}: pitwatch's own variables are not for cameras")


def _keep_from_cameras(outputs: object, cameras: Sequence[Values]) -> None:
    """A camera's login is sent to whichever host it names."""
    secrets = set(_VARIABLE.findall(str(outputs)))
    for camera, name in product(cameras, SOURCES):
        if secrets.intersection(_VARIABLE.findall(str(camera.get(name)))):
            raise BadInput(f"{name}: the outputs' variables are not for cameras")


def _read_camera(values: Values, needs_passwords: bool) -> Camera:
    try:
        return Camera.model_validate(values, context=Reading(needs_passwords=needs_passwords))
    except ValidationError as error:
        raise BadInput(first_problem(error)) from None
