"""Change what a YAML text says, leaving every other character as its author wrote it.

A round-trip library would lay the whole file out anew, and move or drop the comments around a
removed camera.
"""

import codecs
import re
import sys
import textwrap
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from typing import Any, NamedTuple

import yaml

from pitwatch.errors import BadInput
from pitwatch.yamlfile import collector_paused

Edit = tuple[int, int, str]  # from, to, and what goes there


class Bare(str):
    """A scalar that was written with no quotes."""


@dataclass
class _Node:
    start: int
    end: int
    value: Any
    flow: bool = True
    entries: "list[_Entry]" = field(default_factory=list)
    stands_for: "_Node | None" = None  # of an alias


class _Entry(NamedTuple):
    key: _Node | None  # None in a list
    node: _Node


class YamlText:
    """Of a text that `parse_yaml` has accepted, and so is within its limits."""

    @collector_paused()
    def __init__(self, data: bytes) -> None:
        marks = {codecs.BOM_UTF8: "utf-8-sig", codecs.BOM_UTF16_LE: "utf-16"}
        marks[codecs.BOM_UTF16_BE] = "utf-16"
        self._encoding = next((e for mark, e in marks.items() if data.startswith(mark)), "utf-8")
        text = data.decode(self._encoding)
        self._newline = "\r\n" if "\r\n" in text else "\n"
        self._text = text.replace("\r\n", "\n").removesuffix("\n") + "\n"
        self._anchors: dict[str, _Node] = {}
        self._aliases: list[_Node] = []
        events = yaml.parse(self._text, yaml.CSafeLoader)
        self._root = self._read(next(e for e in events if isinstance(e, yaml.NodeEvent)), events)

    @property
    def values(self) -> Any:
        """Every scalar is text. Read only."""
        return self._root.value

    def saying(self, values: Any) -> bytes:
        edits = sorted(self._edits(self._root, values), key=lambda edit: edit[:2])
        edits = sorted([*edits, *self._unshared(edits)], key=lambda edit: edit[:2])
        pieces, at = [], 0
        for start, end, new in edits:
            pieces += [self._text[at:start], new]
            at = end
        text = "".join([*pieces, self._text[at:]])
        data = text.replace("\n", self._newline).encode(self._encoding)
        try:
            if _same(YamlText(data).values, values):
                return data
        except (yaml.YAMLError, KeyError):
            pass
        raise BadInput("The site file's layout cannot take this change: make it in the file")

    def _read(self, event: Any, events: Iterator[Any]) -> _Node:
        start, end = event.start_mark.index, event.end_mark.index
        if isinstance(event, yaml.AliasEvent):
            shared = self._anchors[str(event.anchor)]
            self._aliases.append(_Node(start, end, shared.value, stands_for=shared))
            return self._aliases[-1]
        if isinstance(event, yaml.ScalarEvent):
            value = event.value if event.style else Bare(event.value)
            absent = isinstance(value, Bare) and value in ("", "~", "null", "Null", "NULL")
            end = start + len(self._text[start:end].rstrip())
            node = _Node(start, end, None if absent else value)
        else:
            node = self._read_collection(event, events)
        if event.anchor:
            self._anchors[event.anchor] = node
        return node

    def _read_collection(self, opening: Any, events: Iterator[Any]) -> _Node:
        parts = []
        while not isinstance(event := next(events), yaml.CollectionEndEvent):
            parts.append(self._read(event, events))
        closing: Any = event
        end = closing.end_mark.index if opening.flow_style else parts[-1].end
        node = _Node(opening.start_mark.index, end, None, opening.flow_style)
        if isinstance(opening, yaml.SequenceStartEvent):
            node.entries = [_Entry(None, part) for part in parts]
            node.value = [part.value for part in parts]
            return node
        node.entries = list(map(_Entry, parts[::2], parts[1::2]))
        own = {key.value: part.value for key, part in zip(parts[::2], parts[1::2], strict=True)}
        merged = own.pop("<<", [])
        for inherited in merged if isinstance(merged, list) else [merged]:
            own = own | {key: value for key, value in inherited.items() if key not in own}
        node.value = own
        return node

    def _edits(self, node: _Node, new: Any, key: _Node | None = None) -> Iterator[Edit]:
        if _same(node.value, new):
            return
        if new and node.entries and type(new) is type(node.value):
            pairs, added = (_pair_keys if isinstance(new, dict) else _pair_items)(node, new)
            if pairs or (not node.flow and self._opens_its_line(self._start(node, 0))):
                for index, value in pairs.items():
                    entry = node.entries[index]
                    yield from self._edits(entry.node, value, entry.key)
                yield from (self._flow_edits if node.flow else self._block_edits)(
                    node, pairs, added
                )
                return
        if key and (not node.flow or node.start == node.end):
            yield key.end, node.end, f": {_flow(new)}"
        else:
            yield node.start, node.end, _flow(new)

    def _block_edits(
        self, node: _Node, kept: dict[int, Any], added: dict[int, Any]
    ) -> Iterator[Edit]:
        first = self._start(node, 0)
        indent = " " * (first - self._line_start(first))
        for index, values in added.items():
            at = self._line_end(node.entries[index - 1].node.end) if index else first - len(indent)
            yield at, at, textwrap.indent(_block(values), indent)
        for index, entry in enumerate(node.entries):
            if index not in kept:
                start, end = self._start(node, index), self._line_end(entry.node.end)
                whole_lines = self._opens_its_line(start)
                yield (self._line_start(start), end, "") if whole_lines else (start, end, "\n")

    def _flow_edits(
        self, node: _Node, kept: dict[int, Any], added: dict[int, Any]
    ) -> Iterator[Edit]:
        first = min(kept)
        for index, values in added.items():
            text = _flow(values)[1:-1]
            if index <= first:
                yield self._start(node, first), self._start(node, first), f"{text}, "
            else:
                yield (end := node.entries[index - 1].node.end), end, f", {text}"
        for index, entry in enumerate(node.entries):
            if index < first:
                yield self._start(node, index), self._start(node, index + 1), ""
            elif index not in kept:
                yield node.entries[index - 1].node.end, entry.node.end, ""

    def _unshared(self, edits: list[Edit]) -> Iterator[Edit]:
        """An alias of something that changed is written out, so that it keeps its meaning."""

        def touched(node: _Node, through: int) -> bool:
            place = bisect_left(edits, through, key=lambda edit: edit[0])
            return place > 0 and edits[place - 1][1] > node.start

        for alias in self._aliases:
            shared = alias.stands_for
            if shared and not touched(alias, alias.end):
                through = shared.end if shared.flow else self._line_end(shared.end) + 1
                if touched(shared, through):
                    yield alias.start, alias.end, _flow(alias.value)

    def _start(self, node: _Node, index: int) -> int:
        key, part = node.entries[index]
        if key or node.flow:
            return (key or part).start
        return self._text.rfind("-", 0, part.start)

    def _line_start(self, at: int) -> int:
        return self._text.rfind("\n", 0, at) + 1

    def _line_end(self, at: int) -> int:
        return self._text.index("\n", at) + 1

    def _opens_its_line(self, at: int) -> bool:
        return not self._text[self._line_start(at) : at].strip()


def _pair_keys(node: _Node, new: dict[str, Any]) -> tuple[dict[int, Any], dict[int, Any]]:
    """The new value of each entry that stays, and what goes in before each place."""
    own = {key.value: index for index, (key, _) in enumerate(node.entries) if key}
    pairs = {index: new[name] for name, index in own.items() if name in new}
    added = {
        name: new.get(name)
        for name in node.value | new
        if name not in own and not _same(node.value.get(name), new.get(name))
    }
    if "<<" in own:
        pairs[own["<<"]] = merged = node.entries[own["<<"]].node.value
        inherited = {n for one in (merged if isinstance(merged, list) else [merged]) for n in one}
        pairs |= {index: None for name, index in own.items() if name in inherited - new.keys()}
    return pairs, {len(node.entries): added} if added else {}


def _pair_items(node: _Node, new: list[Any]) -> tuple[dict[int, Any], dict[int, Any]]:
    pairs: dict[int, Any] = {}
    added = {}
    matcher = SequenceMatcher(None, [*map(_name, node.value)], [*map(_name, new)], autojunk=False)
    for how, start, end, new_start, new_end in matcher.get_opcodes():
        if how == "equal":
            pairs |= zip(range(start, end), new[new_start:new_end], strict=True)
        elif new_end > new_start:
            added[end] = new[new_start:new_end]
    return pairs, added


def _name(item: Any) -> Any:
    """What makes an item of a list the same item after a change. Corners go by their order."""
    if isinstance(item, dict):
        return item.get("id") or item.get("kind")
    return item if isinstance(item, str) and not re.fullmatch(r"[\d.]+", item) else None


def _same(written: Any, new: Any) -> bool:
    if written is new or written is None or new is None:
        return written is new
    if isinstance(new, dict) and isinstance(written, dict):
        return all(_same(written.get(name), new.get(name)) for name in written | new)
    if isinstance(new, list) and isinstance(written, list):
        return len(written) == len(new) and all(map(_same, written, new))
    if isinstance(new, bool):
        return str(written).lower() == str(new).lower()
    try:
        return bool(float(written) == new if isinstance(new, int | float) else written == new)
    except (TypeError, ValueError):
        return False


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)

    def bare(self, text: Bare) -> yaml.Node:
        resolve: Any = self.resolve
        return self.represent_scalar(resolve(yaml.ScalarNode, text, (True, False)), text)

    def text(self, text: str) -> yaml.Node:
        style = None if text.isprintable() else '"'  # which keeps it on one line
        return self.represent_scalar("tag:yaml.org,2002:str", text, style)

    def items(self, items: list[Any]) -> yaml.Node:
        flow = not any(isinstance(item, dict) for item in items)
        return self.represent_sequence("tag:yaml.org,2002:seq", items, flow)

    def block(self, block: dict[str, Any]) -> yaml.Node:
        return self.represent_mapping("tag:yaml.org,2002:map", block, "kind" in block)


_Dumper.add_representer(Bare, _Dumper.bare)
_Dumper.add_representer(str, _Dumper.text)
_Dumper.add_representer(list, _Dumper.items)
_Dumper.add_representer(dict, _Dumper.block)


def _dump(value: Any, flow: bool) -> str:
    representer = _Dumper(None, sort_keys=False)  # type: ignore[arg-type]
    node: Any = representer.represent_data(value)
    node.flow_style = flow
    return str(yaml.serialize(node, Dumper=_Dumper, allow_unicode=True, width=sys.maxsize))


def _flow(value: Any) -> str:
    return _dump([value], flow=True).strip()[1:-1]


def _block(values: Any) -> str:
    return _dump(values, flow=False)
