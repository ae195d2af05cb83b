"""An experiment's figures as JSON, and its tables and plots as one self-contained HTML page."""

import base64
import io
import json
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

import sellion
from sellion.errors import InputError, require_extra

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Progress = Callable[[str, float], None]
"""Told the name of a stage, and the share of it that is done."""

_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; max-width: 64rem; margin: 2rem auto; padding: 0 1rem }
table { border-collapse: collapse; margin: 1rem 0; font-variant-numeric: tabular-nums }
caption, figcaption { font-weight: 600; text-align: left }
th, td { border-bottom: 1px solid #ccc; padding: .25rem .75rem; text-align: right }
th:first-child, td:first-child { text-align: left }
figure { display: inline-block; width: 30rem; max-width: 100%; margin: 1rem 1rem 1rem 0 }
figure { vertical-align: top } img { width: 100% } footer { color: #666; margin-top: 2rem }
"""


class Report:
    """Collects what an experiment finds. Every text is shown as it is, never as markup.

    Make it before the work starts, so that a missing Matplotlib is said at once.
    """

    def __init__(self, title: str) -> None:
        require_extra("matplotlib", "evaluate", "A report")
        self.title = title
        self.figures: dict[str, Any] = {}
        """What the JSON holds: numbers, texts, arrays, and dicts and lists of them."""
        self._parts: list[str] = []

    def heading(self, text: str) -> None:
        self._parts.append(f"<h2>{escape(text)}</h2>")

    def paragraph(self, text: str) -> None:
        self._parts.append(f"<p>{escape(text)}</p>")

    def table(self, caption: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
        """Floats are shown to three decimals; format a cell yourself for anything else."""
        lines = [_row("th", header), *(_row("td", row) for row in rows)]
        self._parts.append(f"<table><caption>{escape(caption)}</caption>{''.join(lines)}</table>")

    @contextmanager
    def plot(self, caption: str, x_label: str = "", y_label: str = "") -> Iterator["Axes"]:
        """Axes to draw on. Whatever is drawn with a `label` gets a legend."""
        import matplotlib as mpl
        from matplotlib.figure import Figure

        # A dollar sign in a file's name must not start a formula.
        with mpl.rc_context({"text.parse_math": False, "svg.hashsalt": "sellion"}):
            figure = Figure(figsize=(5.2, 3.9), layout="constrained")
            axes = figure.add_subplot(xlabel=x_label, ylabel=y_label)
            yield axes
            if axes.get_legend_handles_labels()[0]:
                axes.legend(fontsize="small")
            svg = io.BytesIO()
            figure.savefig(svg, format="svg", metadata={"Date": None})
        source = "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode()
        self._parts.append(
            f"<figure><figcaption>{escape(caption)}</figcaption>"
            f'<img alt="{escape(caption)}" src="{source}"></figure>'
        )

    def as_json(self) -> str:
        """Strict JSON: a figure that could not be measured is null."""
        figures = {"sellion": sellion.__version__, **self.figures}
        return json.dumps(_plain(figures), indent=1) + "\n"

    def as_html(self) -> str:
        title, body = escape(self.title), "\n".join(self._parts)
        return (
            f'<!doctype html>\n<html lang="en"><head><meta charset="utf-8"><title>{title}</title>'
            '<meta name="viewport" content="width=device-width, initial-scale=1">'
            f"<style>{_STYLE}</style></head>\n<body><h1>{title}</h1>\n{body}\n"
            f"<footer>sellion {sellion.__version__}</footer></body></html>\n"
        )

    def write(self, json_path: Path, html_path: Path) -> None:
        for path, text in ((json_path, self.as_json()), (html_path, self.as_html())):
            try:
                path.write_text(text, encoding="utf-8", errors="backslashreplace")
            except OSError as error:
                raise InputError(f"{path}: {error.strerror}") from error


def no_progress(_stage: str, _share_done: float) -> None:
    """The `Progress` of a caller who does not watch."""


def _row(tag: str, cells: Sequence[object]) -> str:
    return "<tr>" + "".join(f"<{tag}>{escape(_text(cell))}</{tag}>" for cell in cells) + "</tr>"


def _text(cell: object) -> str:
    cell = _plain(cell)
    return "" if cell is None else f"{cell:.3f}" if isinstance(cell, float) else str(cell)


def _plain(value: object) -> object:
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, float):
        return float(f"{value:.6g}") if math.isfinite(value) else None
    return value
