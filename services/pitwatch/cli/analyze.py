"""`pitwatch analyze`"""

from collections import Counter
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from pitwatch.cli.options import ModelsOption
from pitwatch.cli.output import JsonOption, complain, progress_bar, say, say_json
from pitwatch.errors import BadInput

if TYPE_CHECKING:
    from pitwatch.v1.alarms_pb2 import Alarm
    from pitwatch.wiring.analysis import Analysis


def analyze(
    video: Annotated[str, typer.Argument(help="A recording.")],
    rule: Annotated[
        list[str] | None,
        typer.Option(metavar="KIND", help="Apply this rule, not the default ones. Repeatable."),
    ] = None,
    site: Annotated[Path | None, typer.Option(help="Take zones and rules from a site.")] = None,
    camera: Annotated[str | None, typer.Option(metavar="ID", help="Its camera.")] = None,
    start: Annotated[
        str | None,
        typer.Option(metavar="TIME", help="When it was shot, in the site's time: for schedules."),
    ] = None,
    annotate: Annotated[
        Path | None, typer.Option(metavar="OUT.mp4", help="Write a copy with boxes and alarms.")
    ] = None,
    models: ModelsOption = None,
    as_json: JsonOption = False,
) -> None:
    """Run a recording at full speed, and print the alarms that it would have raised live."""
    from pitwatch.cli.recorded_camera import choose_camera, read_start
    from pitwatch.cli.sources import require_labels
    from pitwatch.cores import share_cores_among_cameras
    from pitwatch.decoder.recording import Recording
    from pitwatch.models.detector import embedded_detector
    from pitwatch.wiring.analysis import Analysis
    from pitwatch.wiring.annotation import annotating

    share_cores_among_cameras()
    chosen, whole_site = choose_camera(video, site, camera, rule or [])
    started_unix_s = None if start is None else read_start(start, whole_site)
    recording = Recording(chosen, every_frame=bool(annotate))
    if annotate and annotate.exists() and annotate.samefile(str(chosen.source)):
        raise BadInput(f"{annotate}: is the recording itself; choose another name for the copy")
    analysis = Analysis(chosen, embedded_detector(models), whole_site, started_unix_s)
    labels = analysis.detector.repository.detector_by_label
    require_labels(analysis.site, labels, models or "The shipped models")

    length_s = 0.0
    with ExitStack() as stack:
        draw = annotate and stack.enter_context(
            annotating(annotate, analysis, recording.frame_rate)
        )
        progress = stack.enter_context(progress_bar())
        task = progress.add_task("Analysing", total=recording.duration_s or None)
        for decoded in analysis.run(recording):
            length_s = decoded.stream_s
            if draw:
                draw(decoded)
            if decoded.sample:
                progress.update(task, completed=length_s)

    for alarm in analysis.alarms.values():
        summary = _summary(alarm, length_s)
        if as_json:
            say_json(summary)
        else:
            say(_line(summary))
    for totals in _line_totals(analysis, length_s):
        if as_json:
            say_json(totals)
        else:
            say(f"{totals['line']}: {totals['inward']} in, {totals['outward']} out")
    if not as_json:
        count = len(analysis.alarms)
        say(f"{count or 'No'} alarm{'' if count == 1 else 's'} in {length_s:.1f} s of video")
    if recording.damage:
        complain(f"{chosen.source}: {recording.damage}. The rest was analysed.")


def _summary(alarm: "Alarm", length_s: float) -> dict[str, Any]:
    from pitwatch.cli.alarm_text import priority_name

    still_open = not alarm.HasField("end_s")
    return {
        "rule": alarm.rule,
        "camera": alarm.camera_id,
        "priority": priority_name(alarm),
        "start_s": round(alarm.start_s, 2),
        "raised_s": round(alarm.raised_s, 2),
        "end_s": round(length_s if still_open else alarm.end_s, 2),
        "open": still_open,
        "zone": alarm.zone or None,
        "label": alarm.label or None,
        "count": alarm.count,
        "shadow": alarm.shadow,
        "reason": alarm.reason,
        "id": alarm.id,
    }


def _line_totals(analysis: "Analysis", length_s: float) -> list[dict[str, Any]]:
    camera = analysis.camera
    totals = Counter((crossing.line, crossing.inward) for crossing in analysis.crossings)
    counted = {rule.key[2] for rule in camera.rules if rule.kind == "line_count"}
    return [
        {
            "rule": "line_count",
            "camera": camera.id,
            "priority": "notice",
            "start_s": 0.0,
            "raised_s": round(length_s, 2),
            "end_s": round(length_s, 2),
            "line": line,
            "inward": totals[line, True],
            "outward": totals[line, False],
        }
        for line in camera.lines
        if counted & {"", line}
    ]


def _line(summary: dict[str, Any]) -> str:
    start, raised, end = (_clock(summary[key]) for key in ("start_s", "raised_s", "end_s"))
    what = " in ".join(filter(None, (summary["label"] or summary["rule"], summary["zone"])))
    span = f"from {start} to {'the end' if summary['open'] else end}"
    shadow = " (shadow)" if summary["shadow"] else ""
    return f"{raised}  {summary['priority']:<8}  {what}, {span}{shadow}"


def _clock(seconds: float) -> str:
    minutes, tenths = divmod(round(seconds * 10), 600)
    return f"{minutes // 60}:{minutes % 60:02}:{tenths / 10:04.1f}"
