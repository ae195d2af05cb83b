"""Figures as a Markdown table and as JSON, with the machine they were measured on."""

import json
import math
import os
import platform
import re
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path

from benchmarks.figures import Figure

VERDICTS = {True: "met", False: "**missed**", None: ""}


def describe_machine() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    models = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    libraries = ", ".join(f"{name} {version(name)}" for name in ("numba", "ai-edge-litert", "av"))
    return (
        f"{next(models, platform.machine())}, {os.cpu_count()} cores, {platform.system()}, "
        f"Python {platform.python_version()}, {libraries}"
    )


def as_table(figures: list[Figure]) -> str:
    rows = [("Figure", "sellion", "Peer", "Target", ""), ("---",) * 5, *map(_cells, figures)]
    if all(figure.peer is None for figure in figures):
        rows = [row[:2] + row[3:] for row in rows]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def write_into(page: Path, name: str, figures: list[Figure]) -> None:
    """Replace the table that follows the benchmark's mark in a Markdown page."""
    mark = f"<!-- {name} -->\n"
    before, found, after = page.read_text("utf-8").partition(mark)
    if not found:
        raise ValueError(f"{page} has no line {mark.strip()}")
    after = re.sub(r"\A(\|.*\n)*", "", after)
    page.write_text(f"{before}{mark}{as_table(figures)}\n{after}", "utf-8")


def as_json(figures: list[Figure], heading: str) -> str:
    rows = [
        asdict(f) | {"ours": _finite(f.ours), "peer": _finite(f.peer), "met": f.met}
        for f in figures
    ]
    return json.dumps({"measured_on": heading, "figures": rows}, indent=2)


def _cells(figure: Figure) -> tuple[str, ...]:
    ours, peer = (_value(value, figure.unit) for value in (figure.ours, figure.peer))
    target = ""
    if figure.target is not None:
        unit = "× the peer" if figure.target.times_peer else figure.unit
        target = f"{figure.target.side} {figure.target.limit:g}{unit}"
        if figure.target.times_peer and figure.peer:
            ours += f" ({figure.ours / figure.peer:.2f}×)"
    return figure.name, ours, peer, target, VERDICTS[figure.met]


def _value(value: float | None, unit: str) -> str:
    if value is None:
        return ""
    return f"{value:,.0f}{unit}" if abs(value) >= 100 else f"{value:.3g}{unit}"


def _finite(value: float | None) -> float | None:
    """JSON has no NaN."""
    return float(value) if value is not None and math.isfinite(value) else None
