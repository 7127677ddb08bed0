"""Read a YAML file into a pydantic model, naming the line of everything that is wrong."""

import difflib
import gc
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ConfigDict, ValidationError, model_validator
from pydantic_core import InitErrorDetails, PydanticCustomError

from pitwatch.errors import BadInput

MAX_BYTES = 2_000_000
MAX_DEPTH = 20
MAX_VALUES = 500_000  # counted with aliases expanded
MAX_PROBLEMS_SHOWN = 10
SLIPS = {
    "\t": "indent with spaces, not tabs",
    "```": "remove the lines of ```",
    "\u00a0": "retype the no-break space on this line or the one before",
    "\u3000": "retype the full-width space on this line or the one before",
    "\uff1a": "a key needs ': ', and this line or the one before has a full-width colon",
}

Place = tuple[str | int, ...]
ModelT = TypeVar("ModelT", bound=BaseModel)


def nearest_hint(word: str, valid: Iterable[str]) -> str:
    names = sorted(valid)
    close = difflib.get_close_matches(word.lower(), names, n=1, cutoff=0.5)
    if close:
        return f"did you mean '{close[0]}'?"
    return f"choose from: {', '.join(names)}" if names else "none is defined"


def refuse(problems: Mapping[Place, str]) -> None:
    """From a validator: report problems at places below the value that is being validated."""
    if problems:
        raise ValidationError.from_exception_data(
            "settings",
            [
                InitErrorDetails(
                    type=PydanticCustomError("refused", "{cause}", {"cause": cause}),
                    loc=place,
                    input=None,
                )
                for place, cause in problems.items()
            ],
        )


class Settings(BaseModel):
    """A block of a file that people edit: frozen, and strict about its keys."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, hide_input_in_errors=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys_only(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        refuse(
            {
                (key,): f"unknown key; {nearest_hint(key, cls.model_fields)}"
                for key in given
                if key not in cls.model_fields
            }
        )
        return {key: value for key, value in given.items() if value is not None}


def read_limited(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise BadInput(f"{path}: {error.strerror}") from None
    return _within_limit(data, path)


def _within_limit(data: bytes, path: Path) -> bytes:
    if len(data) > MAX_BYTES:
        raise BadInput(f"{path}: is larger than the limit of {MAX_BYTES:,} bytes")
    return data


def load_yaml(path: Path, model: type[ModelT], context: object = None) -> ModelT:
    return parse_yaml(read_limited(path), path, model, context)


@contextmanager
def collector_paused() -> Iterator[None]:
    """A large document's nodes set off full collections, which triple the time to read it."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


@collector_paused()
def parse_yaml(data: bytes, path: Path, model: type[ModelT], context: object = None) -> ModelT:
    """The path only names the text in messages."""
    document = _Document(path)
    values = document.read(_within_limit(data, path))
    try:
        return model.model_validate(values, context=context)
    except ValidationError as error:
        problems = [document.describe(found["loc"], cause_of(found)) for found in error.errors()]
        if len(problems) > MAX_PROBLEMS_SHOWN:
            problems[MAX_PROBLEMS_SHOWN:] = [f"and {len(problems) - MAX_PROBLEMS_SHOWN} more"]
        raise BadInput("\n".join(problems)) from None


def first_problem(error: ValidationError) -> str:
    """Of values that come from no file."""
    first = error.errors()[0]
    return ": ".join(filter(None, (_spelled(first["loc"]), cause_of(first))))


def _spelled(place: Place) -> str:
    return "".join(f"[{p}]" if isinstance(p, int) else f".{p}" for p in place).lstrip(".")


def cause_of(error: Mapping[str, Any]) -> str:
    match error["type"]:
        case "missing":
            return "is missing"
        case "model_type" | "dict_type":
            return "should be a block of 'key: value' lines"
        case "tuple_type" | "list_type":
            return "should be a list"
    return str(error["msg"]).removeprefix("Value error, ").replace("Input should", "should")


def _has_address_in_keys(block: yaml.Node) -> bool:
    """Messages name keys, and these would be pieces of a password."""
    keys, values = (
        " ".join(
            str(pair[side].value) for pair in block.value if isinstance(pair[side], yaml.ScalarNode)
        )
        for side in (0, 1)
    )
    return "://" in keys or ("@" in keys and "://" in values)


@dataclass
class _Document:
    """Every scalar stays text until its field converts it, so ids like 007 or NO survive."""

    path: Path
    lines: dict[Place, int] = field(default_factory=dict)
    values_left: int = MAX_VALUES

    def read(self, data: bytes) -> Any:
        try:
            self._check_depth(yaml.parse(data, yaml.CSafeLoader))
            root = yaml.compose(data, yaml.CSafeLoader)
        except yaml.reader.ReaderError as error:
            line = data.count(b"\n", 0, error.position) + 1
            raise BadInput(f"{self.path}:{line}: is not UTF-8 text; save it as UTF-8") from None
        except yaml.MarkedYAMLError as error:
            # Never the error's own text: it quotes the line, which may hold a password.
            mark = error.problem_mark
            line = mark.line + 1 if mark else 1
            cause = f"not valid YAML: {error.problem}"
            # A colon that is not one shows only on the line after its own.
            near = b"\n".join(data.splitlines()[max(0, line - 2) : line])
            if slip := next((told for typed, told in SLIPS.items() if typed.encode() in near), ""):
                cause += f"; {slip}"
            elif error.context_mark and error.context_mark.line + 1 != line:
                cause += f" ({error.context} that starts on line {error.context_mark.line + 1})"
            raise BadInput(f"{self.path}:{line}: {cause}") from None
        if root is None:
            raise BadInput(f"{self.path}:1: is empty")
        return self._convert(root, ())

    def describe(self, place: Place, cause: str) -> str:
        known = place
        while known and known not in self.lines:
            known = known[:-1]
        return f"{self.path}:{self.lines.get(known, 1)}: {_spelled(place) or 'the file'}: {cause}"

    def _check_depth(self, events: Iterator[yaml.Event]) -> None:
        # Ahead of composing, which recurses in C.
        depth = 0
        for event in events:
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            if depth > MAX_DEPTH:
                line = event.start_mark.line + 1 if event.start_mark else 1
                raise BadInput(f"{self.path}:{line}: is nested deeper than {MAX_DEPTH} levels")

    def _convert(self, node: yaml.Node, place: Place, depth: int = 0) -> Any:
        self.lines.setdefault(place, node.start_mark.line + 1)
        self.values_left -= 1
        if self.values_left < 0 or depth > MAX_DEPTH:
            cause = f"aliases expand past {MAX_VALUES:,} values or {MAX_DEPTH} levels"
            raise BadInput(self.describe(place[:1], cause))
        if isinstance(node, yaml.ScalarNode):
            return None if node.tag.endswith(":null") else node.value
        if isinstance(node, yaml.SequenceNode):
            return [self._convert(v, (*place, i), depth + 1) for i, v in enumerate(node.value)]
        if _has_address_in_keys(node):
            cause = "an address is read as a key; put it in quotes, with a space after its 'key:'"
            raise BadInput(self.describe(place, cause))
        inherited: dict[str, Any] = {}
        own: dict[str, Any] = {}
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise BadInput(self.describe(place, "a key should be a plain name"))
            if key.tag.endswith(":merge"):
                for part in value.value if isinstance(value, yaml.SequenceNode) else [value]:
                    if not isinstance(part, yaml.MappingNode):
                        raise BadInput(self.describe(place, "'<<' should name a block"))
                    inherited = self._convert(part, place, depth + 1) | inherited
                continue
            self.lines[(*place, key.value)] = key.start_mark.line + 1
            if key.value in own:
                raise BadInput(self.describe((*place, key.value), "is given twice"))
            own[key.value] = self._convert(value, (*place, key.value), depth + 1)
        return inherited | own
