"""The schema of a site file."""

import os
import unicodedata
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from zoneinfo import ZoneInfo

import shapely
from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PlainValidator,
    ValidationInfo,
    model_validator,
)

from pitwatch.pictures import DEFAULT_ANALYSIS_WIDTH
from pitwatch.rulebook import DEFAULT_RULES, HEALTH_RULES, RULE_KINDS
from pitwatch.rulebook.belt import Belt
from pitwatch.rulebook.conditions import parse_period, shift_key
from pitwatch.rulebook.line_count import LineCount
from pitwatch.rulebook.rule import Instructions, OneOrMany, Priority, Rule, RuleKey
from pitwatch.rulebook.shapes import Line, Outline
from pitwatch.site.calendar import Calendar, ShiftStart, TimeZoneName
from pitwatch.site.handling import Handling
from pitwatch.site.outputs import Outputs
from pitwatch.site.source import Source, parse_source
from pitwatch.yamlfile import MAX_PROBLEMS_SHOWN, Place, Settings, load_yaml, nearest_hint, refuse

MAX_CAMERAS = 2000
MAX_ZONES = 64
MAX_SIGNALS = 5000
MAX_NAME_LENGTH = 200


@dataclass(frozen=True)
class Reading:
    """How much of the world around a site file has to be in place."""

    folder: Path = Path()
    needs_passwords: bool = True
    files_must_exist: bool = False


def _source(given: Any, info: ValidationInfo) -> Source:
    if isinstance(given, Source):
        return given
    if not isinstance(given, str):
        raise ValueError("should be a camera's address or a file's name")
    reading = info.context or Reading()
    source = parse_source(given, reading.folder, None if reading.needs_passwords else "0")
    if reading.files_must_exist and source.path and not os.path.isfile(source.path):  # noqa: PTH113
        raise ValueError(f"there is no file {source.path}")
    return source


def _rule(given: Any) -> Rule:
    """A kind alone, or a block with a kind and its settings."""
    if isinstance(given, Rule):
        return given
    settings = dict(given) if isinstance(given, dict) else {"kind": given}
    kind = settings.pop("kind", None)
    if not isinstance(kind, str):
        refuse(
            {(key,): "unknown key; did you mean 'kind'?" for key in settings if _is_like_kind(key)}
        )
        raise ValueError("a rule needs a kind, as in {kind: fire}")
    if kind not in RULE_KINDS:
        place: Place = ("kind",) if isinstance(given, dict) else ()
        refuse({place: f"unknown rule '{kind}'; {nearest_hint(kind, RULE_KINDS)}"})
    return RULE_KINDS[kind].model_validate(settings)


def _is_like_kind(key: str) -> bool:
    return nearest_hint(key, ["kind", *Rule.model_fields]).endswith("'kind'?")


def _printable(name: str) -> str:
    if not name.strip() or any(
        ord(letter) < 32 or 0xD7FF < ord(letter) < 0xE000 for letter in name
    ):
        raise ValueError("should be one line of text")
    return name.strip()


def _repeats(keys: Sequence[Hashable]) -> list[int]:
    first = {key: index for index, key in reversed(list(enumerate(keys)))}
    return [index for index, key in enumerate(keys) if first[key] != index]


def _unknown(
    what: str, named: Mapping[Place, str | None], known: Collection[str]
) -> dict[Place, str]:
    wrong = [
        (place, name) for place, name in named.items() if name is not None and name not in known
    ]
    # A hint searches every known name, and only the first few problems are shown.
    hints = {name: f"; {nearest_hint(name, known)}" for _, name in wrong[:MAX_PROBLEMS_SHOWN]}
    return {place: f"unknown {what} '{name}'{hints.get(name, '')}" for place, name in wrong}


Name = Annotated[str, Field(max_length=MAX_NAME_LENGTH), AfterValidator(_printable)]
GivenSource = Annotated[Source, PlainValidator(_source)]


class Camera(Settings):
    id: Name
    name: Name | None = None
    area: Name | None = Field(default=None, description="Users can be limited to some areas")
    location: Name | None = Field(default=None, description="Where to send people to")
    source: GivenSource = Field(description="The stream to analyse: the sub-stream, if it has one")
    main_source: GivenSource | None = Field(
        default=None, description="The stream to keep as evidence"
    )
    transport: Literal["tcp", "udp"] = "tcp"
    loop: bool = Field(default=False, description="Play a file over and over")
    moving: bool = Field(default=False, description="It pans, or rides on a roof support")
    simulated: bool = False
    analysis_width: int | None = Field(default=None, ge=160, le=3840)
    zones: dict[Name, Outline] = Field(default={}, max_length=MAX_ZONES)
    masks: dict[Name, Outline] = Field(
        default={}, max_length=MAX_ZONES, description="Places that a rule can be told to ignore"
    )
    lines: dict[Name, Line] = Field(
        default={},
        max_length=MAX_ZONES,
        description="Counting lines. Drawn from left to right, inward is down the picture",
    )
    belt: Belt | None = None
    signals: Annotated[tuple[str, ...], OneOrMany] = Field(
        default=(), max_length=MAX_ZONES, description="Plant readings that its alarms carry"
    )
    rules: tuple[Annotated[Rule, PlainValidator(_rule)], ...] = ()

    @model_validator(mode="after")
    def _rules_fit(self) -> Self:
        problems: dict[Place, str] = {
            ("rules", index): "repeats an earlier rule with the same zone"
            for index in _repeats([rule.key for rule in self.rules])
        }
        for index, rule in enumerate(self.rules):
            place = "rules", index
            masks: dict[Place, str] = {(*place, "masks", i): m for i, m in enumerate(rule.masks)}
            problems |= _unknown("zone", {(*place, "zone"): rule.zone}, self.zones)
            problems |= _unknown("mask", masks, self.masks)
            if rule.needs_belt and self.belt is None:
                problems[place] = f"{rule.kind} needs the camera's belt: its corners and width_mm"
            if isinstance(rule, LineCount):
                problems |= _unknown("line", {(*place, "line"): rule.line}, self.lines)
                if not self.lines:
                    problems[place] = "line_count needs one of the camera's lines; none is defined"
        refuse(problems)
        return self

    def changed(self, **settings: Any) -> Self:
        """Checked anew, and with nothing cached from this one."""
        own = {name: getattr(self, name) for name in type(self).model_fields}
        return self.model_validate(own | settings)

    @property
    def title(self) -> str:
        return self.name or self.id

    @property
    def width_analysed(self) -> int:
        return self.analysis_width or DEFAULT_ANALYSIS_WIDTH

    @property
    def connection(self) -> tuple[object, ...]:
        """The settings that cannot change without connecting again."""
        return self.source, self.main_source, self.transport, self.loop, self.analysis_width

    @cached_property
    def active_rules(self) -> tuple[Rule, ...]:
        """Those named, the default ones if only health rules are, and the other health rules."""
        watching = () if any(rule.labels for rule in self.rules) else DEFAULT_RULES
        named = {rule.kind for rule in self.rules}
        return *self.rules, *watching, *(rule for rule in HEALTH_RULES if rule.kind not in named)

    def detectors(self, by_label: Mapping[str, str]) -> list[str]:
        """Those that its rules need."""
        labels = (label for rule in self.active_rules for label in rule.labels)
        return sorted({by_label[label] for label in labels if label in by_label})

    @cached_property
    def rule_by_key(self) -> dict[RuleKey, Rule]:
        return {rule.key: rule for rule in self.active_rules}

    @cached_property
    def outlines(self) -> dict[str, shapely.Polygon]:
        return {name: shapely.Polygon(corners) for name, corners in self.zones.items()}

    @cached_property
    def mask_outlines(self) -> dict[str, shapely.Polygon]:
        return {name: shapely.Polygon(corners) for name, corners in self.masks.items()}


class Retention(Settings):
    days: float = Field(
        default=90, gt=0, le=36_500, description="Evidence older than this is removed"
    )
    max_gb: float = Field(default=20, gt=0, description="Past this, the oldest evidence is removed")


class Signal(Settings):
    """A value from the plant. A switch is 0 or 1."""

    unit: str = Field(default="", max_length=20, description="Such as ppm")


class Site(Settings):
    cameras: tuple[Camera, ...]
    timezone: TimeZoneName = Field(default="UTC", description="Such as Asia/Shanghai")
    shifts: dict[Name, ShiftStart] = Field(
        default={}, max_length=24, description="When each starts. It lasts until the next does"
    )
    signals: dict[Name, Annotated[Signal, BeforeValidator(lambda given: given or {})]] = Field(
        default={}, max_length=MAX_SIGNALS
    )
    instructions: dict[str, Instructions] = Field(
        default={}, description="What dispatch should do, by the kind of rule"
    )
    alarms: Handling = Handling()
    evidence: Retention = Retention()
    outputs: Outputs = Outputs()

    @model_validator(mode="before")
    @classmethod
    def _within_limit(cls, given: Any) -> Any:
        cameras = given.get("cameras") if isinstance(given, dict) else None
        if isinstance(cameras, list) and len(cameras) > MAX_CAMERAS:
            refuse({("cameras",): f"has more than the limit of {MAX_CAMERAS:,} cameras"})
        return given

    @model_validator(mode="after")
    def _ids_differ(self) -> Self:
        ids = [camera.id for camera in self.cameras]
        if not ids:
            refuse({("cameras",): "needs at least one camera"})
        refuse({("cameras", i, "id"): f"'{ids[i]}' is used twice" for i in _repeats(ids)})
        return self

    @model_validator(mode="after")
    def _areas_are_spelled_one_way(self) -> Self:
        """A login or an output that is limited to one spelling would miss the other's alarms."""
        spellings: dict[str, str] = {}
        for index, area in enumerate(camera.area or "" for camera in self.cameras):
            key = "".join(unicodedata.normalize("NFKC", area).casefold().split())
            if (first := spellings.setdefault(key, area)) != area:
                refuse({("cameras", index, "area"): f"another camera spells it '{first}'"})
        return self

    @model_validator(mode="after")
    def _names_are_known(self) -> Self:
        signals: dict[Place, str | None] = {}
        shifts: dict[Place, str | None] = {}
        for c, camera in enumerate(self.cameras):
            signals |= {("cameras", c, "signals", i): s for i, s in enumerate(camera.signals)}
            signals["cameras", c, "belt", "signal"] = camera.belt.signal if camera.belt else None
            for r, rule in enumerate(camera.rules):
                signals["cameras", c, "rules", r, "when"] = rule.when.signal if rule.when else None
                for i, text in enumerate(rule.schedule):
                    shifts["cameras", c, "rules", r, "schedule", i] = parse_period(text).shift
        kinds: dict[Place, str] = {("instructions", kind): kind for kind in self.instructions}
        problems = _unknown("signal", signals, self.signals) | _unknown("rule", kinds, RULE_KINDS)
        problems |= _unknown("shift", shifts, [shift_key(name) for name in self.shifts])
        problems |= self.outputs.unknown_names(
            cameras={camera.id for camera in self.cameras},
            areas={camera.area for camera in self.cameras if camera.area},
            rules=RULE_KINDS,
            signals=self.signals,
        )
        names = list(self.shifts)
        for index in _repeats(list(self.shifts.values())):
            problems["shifts", names[index]] = "starts at the same time as another shift"
        if (shifts or self.shifts) and "timezone" not in self.model_fields_set:
            problems["timezone",] = "is needed for shifts and schedules, as in Asia/Shanghai"
        refuse(problems)
        return self

    @cached_property
    def shadow_notes(self) -> list[str]:
        """A rule that starts in shadow says so: nobody should think that it is guarding anyone."""
        rules = (rule for camera in self.cameras for rule in camera.active_rules)
        unproven = {rule.kind: rule.unproven for rule in rules if rule.shadow and rule.unproven}
        return [
            f"{kind} runs in shadow, shown to no dispatcher: {why}. Set `shadow: false` to show it"
            for kind, why in unproven.items()
        ]

    @cached_property
    def notes(self) -> list[str]:
        """What is valid, and guards less than it seems to."""
        notes = list(self.shadow_notes)
        for stop in self.outputs.stops.values():
            rules = (rule for id_ in stop.cameras for rule in self.by_id[id_].active_rules)
            acting = {r.kind for r in rules if not r.shadow and r.priority != Priority.NOTICE}
            notes += (
                f"{kind} will never set the stop '{stop.name}': its cameras lack that rule, "
                "or have it only in shadow or as a notice"
                for kind in stop.rules
                if kind not in acting
            )
        return notes

    @cached_property
    def calendar(self) -> Calendar:
        return Calendar(ZoneInfo(self.timezone), self.shifts)

    @cached_property
    def by_id(self) -> dict[str, Camera]:
        return {camera.id: camera for camera in self.cameras}


# Stages ask for the site each time they need it, which is how an edit reaches them.
CurrentSite = Callable[[], Site]


def load_site(path: Path, needs_passwords: bool = True, files_must_exist: bool = False) -> Site:
    return load_yaml(path, Site, Reading(path.parent, needs_passwords, files_must_exist))
