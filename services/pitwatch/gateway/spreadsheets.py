"""CSV files that Excel opens as they were meant, and in which no cell can run."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache, partial
from typing import Any, TypeVar

from google.protobuf.message import Message
from google.protobuf.timestamp_pb2 import Timestamp

from pitwatch.documents import short_name
from pitwatch.gateway.refusals import Invalid
from pitwatch.site.model import Site
from pitwatch.v1 import gateway_reports_pb2 as api
from pitwatch.v1.alarms_pb2 import Alarm
from pitwatch.v1.control_pb2 import AuditEntry
from pitwatch.vocabulary import chinese

LANGUAGES = ("en", "zh")
REMEMBERED_TEXTS = 4096
HEADINGS = {
    "id": ("Id", "编号"),
    "raised_at": ("Raised", "报警时间"),
    "ended_at": ("Ended", "结束时间"),
    "camera_id": ("Camera", "摄像机"),
    "camera_name": ("Camera's name", "摄像机名称"),
    "area": ("Area", "区域"),
    "location": ("Location", "位置"),
    "rule": ("Rule", "规则"),
    "zone": ("Zone", "防区"),
    "priority": ("Priority", "级别"),
    "state": ("State", "状态"),
    "reason": ("Reason", "原因"),
    "acknowledged_at": ("Acknowledged at", "确认时间"),
    "acknowledged_by": ("Acknowledged by", "确认人"),
    "verdict": ("Verdict", "核实结果"),
    "verdict_by": ("Marked by", "核实人"),
    "comment": ("Comment", "备注"),
    "simulated": ("Simulated", "模拟"),
    "shift": ("Shift", "班次"),
    "shift_start": ("Shift's start", "班次开始"),
    "alarms": ("Alarms", "报警数"),
    "annunciated": ("Needed acknowledging", "需确认数"),
    "acknowledged": ("Acknowledged", "已确认数"),
    "median_acknowledge_s": ("Median time to acknowledge (s)", "确认用时中位数（秒）"),
    "longest_acknowledge_s": ("Longest time to acknowledge (s)", "最长确认用时（秒）"),
    "marked_true": ("Marked true", "属实数"),
    "marked_false": ("Marked false", "误报数"),
    "false_share": ("False share", "误报率"),
    "per_ten_minutes": ("An operator in ten minutes", "人均每十分钟报警数"),
    "peak_ten_minutes": ("In the worst ten minutes", "人均十分钟峰值"),
    "line": ("Line", "计数线"),
    "inward": ("In", "进入"),
    "outward": ("Out", "离开"),
    "at": ("Time", "时间"),
    "by": ("By", "操作人"),
    "action": ("Action", "操作"),
    "alarm_id": ("Alarm", "报警编号"),
    "detail": ("Detail", "详情"),
}
ALARM_COLUMNS = list(HEADINGS)[: list(HEADINGS).index("shift")]
AUDIT_COLUMNS = ["at", "by", "action", "camera_id", "alarm_id", "detail"]
FIGURES = [field.name for field in api.ReportRow.DESCRIPTOR.fields][4:]
REPORT_COLUMNS: dict[int, list[str]] = {
    api.TABLE_SHIFTS: ["shift_start", "shift", *FIGURES],
    api.TABLE_CAMERAS: ["camera_id", "camera_name", *FIGURES],
    api.TABLE_RULES: ["rule", *FIGURES],
    api.TABLE_OFFENDERS: ["camera_id", "camera_name", "rule", *FIGURES],
    api.TABLE_LINES: ["shift_start", "shift", "camera_id", "line", "inward", "outward"],
}

# Where a semicolon or a tab is the list separator, Excel starts a new cell after each.
_CELL_START = re.compile(r"(^|[;\t\r\n])(?=([^;\t\r\n]*))")
# Excel would make a number of 007 or 1e5, and a date of 3-1.
_NUMBER_LIKE = re.compile(r"0\d+|\d{12,}|\d+(\.\d+)?e[+-]?\d+|\d+([-/:]\d+)+|\d+\.\d*0", re.I)

ItemT = TypeVar("ItemT")


def as_text(text: str) -> str:
    """With an apostrophe before whatever Excel would run or convert."""

    def guard(found: re.Match[str]) -> str:
        visible = (c for c in found[2] if c.isprintable() and not c.isspace() and c != '"')
        first = unicodedata.normalize("NFKC", next(visible, ""))
        return found[1] + "'" * first.startswith(("=", "+", "-", "@"))

    if _NUMBER_LIKE.fullmatch(text.strip()):
        return f"'{text}"
    return _CELL_START.sub(guard, text.replace("\0", "\ufffd"))


def at_most(limit: int, items: Iterable[ItemT]) -> Iterator[ItemT]:
    for number, item in enumerate(items):
        if number == limit:
            raise Invalid(f"That is more than {limit:,} rows; ask for a shorter time")
        yield item


@dataclass(frozen=True)
class Sheet:
    site: Site
    language: str

    def alarms(self, alarms: Iterable[Alarm]) -> bytes:
        return self._write(ALARM_COLUMNS, alarms)

    def audit(self, entries: Iterable[AuditEntry]) -> bytes:
        return self._write(AUDIT_COLUMNS, entries)

    def report(self, report: api.GetReportResponse, table: int) -> bytes:
        parts: dict[int, Iterable[Message]] = {
            api.TABLE_OFFENDERS: report.worst_offenders,
            api.TABLE_LINES: report.lines,
        }
        return self._write(REPORT_COLUMNS[table], parts.get(table, report.rows))

    def _write(self, columns: Sequence[str], rows: Iterable[Message]) -> bytes:
        text = io.StringIO()
        writer = csv.writer(text)
        writer.writerow(self._heading(column) for column in columns)
        cells: list[Callable[[Any], object]] = []
        for row in rows:
            cells = cells or [self._cell_of(row.DESCRIPTOR, column) for column in columns]
            writer.writerow([cell(row) for cell in cells])
        # Without the mark, Excel reads the file in the computer's own code page.
        return text.getvalue().encode("utf-8-sig")

    def _heading(self, column: str) -> str:
        heading = HEADINGS[column][LANGUAGES.index(self.language)]
        is_time = column.endswith(("_at", "_start")) or column == "at"
        return f"{heading} ({self.site.timezone})" if is_time else heading

    def _cell_of(self, kind: Any, column: str) -> Callable[[Any], object]:
        """Chosen once a column: a long export shares its core with the cameras."""
        field, cameras = kind.fields_by_name.get(column), self.site.by_id
        text = lru_cache(REMEMBERED_TEXTS)(as_text)
        say = chinese if self.language == "zh" else str
        if field is None:
            return lambda row: text(one.title) if (one := cameras.get(row.camera_id)) else ""
        shown: Callable[[Any], object]
        if field.message_type:
            shown = self._time
        elif words := field.enum_type:
            shown = cache(lambda number: text(say(short_name(words, number))) if number else "")
        elif column == "rule":
            shown = cache(lambda rule: text(say(rule)))
        else:
            shown = text if field.type == field.TYPE_STRING else partial(round, ndigits=3)
        if field.has_presence:
            return lambda row: shown(getattr(row, column)) if row.HasField(column) else ""
        return lambda row: shown(getattr(row, column))

    def _time(self, moment: Timestamp) -> str:
        return self.site.calendar.local(moment.seconds).isoformat(" ")[:19]
