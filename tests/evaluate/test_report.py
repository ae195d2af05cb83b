import json
import math

import numpy as np

from sellion.evaluate.report import Report


def test_text_stays_text_and_the_page_needs_nothing_else():
    text = '<b onclick="x">$\\oops$'
    report = Report(text)
    report.heading(text)
    report.paragraph(text)
    report.table(text, [text], [[text, np.float32(0.12345)]])
    with report.plot(text, text, text) as axes:
        axes.plot([0, 1], label=text)
    page = report.as_html()
    assert "<b " not in page
    assert "<td>0.123</td>" in page
    assert page.count("src=") == page.count('src="data:image/svg+xml') == 1


def test_figures_are_strict_json():
    report = Report("x")
    report.figures["a"] = {3: np.array([1.5, math.nan]), "n": np.int64(2)}
    assert json.loads(report.as_json())["a"] == {"3": [1.5, None], "n": 2}
