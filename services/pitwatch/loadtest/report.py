"""A load test's steps as rows of text, and as a page with plots."""

from collections.abc import Sequence

import jinja2

from pitwatch.loadtest.steps import MAX_DELAY_S, Step, capacity
from pitwatch.plots import line_plot

COLUMNS = "cameras", "found", "alarm p99", "frame p99", "dropped", "cores", "MB", "generator"


def row(step: Step) -> list[str]:
    delays = ("-" if s is None else f"{s:.2f} s" for s in (step.event_p99_s, step.frame_p99_s))
    return [
        str(step.cameras),
        f"{step.events - step.missed}/{step.events}",
        *delays,
        f"{step.dropped_share:.1%}",
        f"{sum(step.cores.values()):.2f}",
        f"{sum(step.memory_mb.values()):.0f}",
        f"{step.generator_cores:.2f}",
    ]


def conclusion(steps: Sequence[Step]) -> str:
    most = capacity(steps)
    if not most:
        return "No step passed."
    bound = "" if any(step.failure for step in steps) else "at least "
    cores = next(sum(step.cores.values()) for step in steps if step.cameras == most)
    return f"Capacity: {bound}{most} camera{'s' * (most > 1)}, on {cores:.2f} cores."


def page(steps: Sequence[Step], title: str) -> str:
    steps = sorted(steps, key=lambda step: step.cameras)
    stages = dict.fromkeys(stage for step in steps for stage in step.cores)
    processes = dict.fromkeys(name for step in steps for name in step.memory_mb)
    delay = {
        "fire to alarm": [(s.cameras, s.event_p99_s) for s in steps if s.event_p99_s],
        "frame to client": [(s.cameras, s.frame_p99_s) for s in steps if s.frame_p99_s],
        "limit": [(0, MAX_DELAY_S), (steps[-1].cameras, MAX_DELAY_S)],
    }
    cpu = {name: [(s.cameras, s.cores.get(name, 0)) for s in steps] for name in stages}
    cpu["generator"] = [(step.cameras, step.generator_cores) for step in steps]
    memory = {name: [(s.cameras, s.memory_mb.get(name, 0)) for s in steps] for name in processes}
    plots = {"p99 delay, s": delay, "CPU, cores": cpu, "memory, MB": memory}
    pages = jinja2.Environment(
        loader=jinja2.PackageLoader("pitwatch.loadtest", ""), autoescape=True
    )
    return pages.get_template("report.html").render(
        title=title,
        conclusion=conclusion(steps),
        columns=COLUMNS,
        rows=[(row(step), step) for step in steps],
        plots=[line_plot(lines, "cameras", name) for name, lines in plots.items()],
    )
