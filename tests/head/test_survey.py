import csv

import numpy as np
import pytest

from sellion.errors import InputError
from sellion.head.survey import read_survey

HEADER = "dimension,mean_male_mm,sd_male_mm,mean_female_mm,sd_female_mm,quality"
HEADER += ",head_breadth,head_length\n"
BREADTH, LENGTH, ROUND = (
    "head_breadth,152,5,144,5",
    "head_length,197,7,187,6",
    "head_circumference,568,15,546,15",
)


@pytest.fixture
def read(tmp_path):
    def read(*rows):
        (tmp_path / "mine.csv").write_text(HEADER + "\n".join(rows))
        return read_survey(tmp_path / "mine.csv")

    return read


def test_the_shipped_table_has_the_figures_of_its_sources(shared_data):
    survey = read_survey()
    with (shared_data / "survey" / "dimensions.csv").open() as file:
        source = {row["name"]: row for row in csv.DictReader(file)}
    for name, means_mm, sd_mm in zip(survey.names, survey.mean_mm.T, survey.sd_mm[0], strict=True):
        columns = ("mean_male_mm", "mean_female_mm", "sd_male_mm")
        assert [*means_mm, sd_mm] == [float(source[name][column]) for column in columns]
    with (shared_data / "survey" / "correlation.csv").open() as file:
        (_, *names), *rows = csv.reader(file)
    order = [survey.names.index(name) for name in names]
    expected = np.array([row[1:] for row in rows], float)
    assert np.allclose(survey.correlation[order][:, order], expected, atol=1e-6)


def test_row_order_spelling_and_the_triangle_used_do_not_matter(read):
    lower = read(BREADTH, f"{LENGTH},proxy,0.3")
    upper = read("Head Length,197,7,187,6,PROXY", f"{BREADTH},,1,0.3")
    for survey in (lower, upper):
        assert survey.names == ("head_breadth", "head_length")
        assert survey.mean_mm.tolist() == [[152, 197], [144, 187]]
        assert survey.direct.tolist() == [True, False]
        assert survey.correlation == pytest.approx(np.array([[1, 0.3], [0.3, 1]]), abs=1e-6)


def test_a_missing_correlation_follows_from_the_shape_of_heads(read):
    correlation = read(ROUND, BREADTH, f"{LENGTH},,0.06").correlation
    assert correlation[1, 2] == pytest.approx(0.06, abs=1e-6)
    assert correlation[0, 2] > 0.6  # long heads are large around


def test_a_misspelt_column_of_correlations_is_not_passed_over(tmp_path):
    (tmp_path / "mine.csv").write_text(HEADER.replace("length", "lenght") + BREADTH)
    with pytest.raises(InputError, match="unknown column head_lenght: try head_length"):
        read_survey(tmp_path / "mine.csv")


def test_draws_of_both_sexes_together_have_the_pooled_figures():
    survey = read_survey()
    drawn_mm = survey.draw_mm(np.arange(200_000) % 2 == 1, np.random.default_rng(0))
    mean_mm, covariance = survey.pooled()
    assert np.allclose(drawn_mm.mean(axis=0), mean_mm, atol=0.15)
    assert np.allclose(np.cov(drawn_mm.T), covariance, rtol=0.02, atol=0.3)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([], "no dimensions"),
        (["head_bredth,152,5,144,5"], "line 2: unknown dimension .* try head_breadth$"),
        ([BREADTH, BREADTH], "line 3: head_breadth was already given on line 2"),
        (["head_breadth,15.2,0.5,14.4,0.5"], "line 2: mean_male_mm is 15.2.*millimetres"),
        (["head_breadth,152,5,144,"], "line 2: sd_female_mm is empty"),
        (["head_breadth,152,0,144,5"], "line 2: sd_male_mm is 0"),
        ([f"{BREADTH},good"], "line 2: quality is 'good'"),
        ([BREADTH, f"{LENGTH},,30"], "line 3: .*30, outside"),
        ([f"{BREADTH},,,0.2", f"{LENGTH},,0.4"], "line 3: .*0.4, not 0.2"),
        ([f"{ROUND},,0.9,0.9", BREADTH, f"{LENGTH},,-0.9"], "cannot all hold"),
        ([BREADTH, f"{LENGTH},,1"], "cannot all hold"),
    ],
)
def test_a_slip_is_named(read, rows, message):
    with pytest.raises(InputError, match=f"mine.csv.*{message}"):
        read(*rows)
