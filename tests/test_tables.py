import csv
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sellion import tables
from sellion.errors import InputError
from sellion.tables import read_table


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("tables") / "points.csv"

    def read(content):
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        rows = read_table(path, ["name", "x_mm"])
        return [(row.cells["name"], row.number("x_mm")) for row in rows]

    return read


@pytest.mark.parametrize(
    "text",
    [
        "name,x_mm\nZoë,1.5\nb,-2\n",
        "\ufeffname,x_mm\r\nZoë,1.5\r\nb,-2",
        "name,x_mm\rZoë,1.5\rb,-2\r",
        "sep=;\nName;X (mm)\nZoë;1,5\nb;\N{MINUS SIGN}2\n",
        'The 5" set, by name\n\n X mm \t NAME\tnote\n1.5\tZoë\n\t\t\n-2e0\tb\tok\n',
        '"name", "x_mm",,\n"Zoë", "1,5",,\n,,,\nb, -2,,\n',
        "name|x_mm\nZoë|1.5\nname|x_mm\nb|-2\n",
    ],
)
def test_the_ways_people_save_a_table_read_alike(read, text):
    assert read(text) == [("Zoë", 1.5), ("b", -2)]


def test_other_numbers_settle_whether_a_comma_is_decimal(read):
    assert read("name;x_mm\na;1,250\nb;0,5\n") == [("a", 1.25), ("b", 0.5)]
    assert read("name;x_mm\na;1.250\n") == [("a", 1.25)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no column called name, x_mm"),
        ("name,y_mm\na,1\n", "no column called x_mm:"),
        ("name,x_mm,X mm\n", "line 1: two columns are called x_mm"),
        ("title\nname,x_mm\n\na,wide\n", "line 4: x_mm is 'wide'"),
        ('name,x_mm\n"a\nb",1\nc\n', "line 4: x_mm is empty"),
        ("name,x_mm\na,nan\n", "line 2: x_mm is 'nan'"),
        ("name,x_mm\na,1e999\n", "line 2: x_mm is '1e999'"),
        ("name,x_mm\na,1,5\n", "line 2: '5' lies beyond the last column"),
        ('name,x_mm\na,"1,250"\n', "line 2: x_mm is '1,250', which could mean thousands"),
        ("name;x_mm\na;0,5\nb;1.250\n", "line 3: x_mm is '1.250', which could mean thousands"),
        ('name,x_mm\n"a,1\nb,2\n', "line 2: check the quotes"),
        ("name,x_mm\n".encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_fault_is_named_with_its_file_and_line(read, content, message):
    with pytest.raises(InputError, match=f"points.csv.*{message}"):
        read(content)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"absent\.csv: No such file"):
        read_table(tmp_path / "absent.csv", ["name"])


def test_a_table_past_the_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr(tables, "MAX_CHARACTERS", 20)
    with pytest.raises(InputError, match="longer than 20"):
        read("name,x_mm\n" + "a,1\n" * 5)


@settings(derandomize=True, deadline=None)
@given(
    st.lists(st.tuples(st.text('aé,;|"\t\n #').map(str.strip), st.floats(-1e9, 1e9))),
    st.sampled_from(",;\t|"),
)
def test_what_a_csv_writer_wrote_comes_back(read, rows, separator):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([("name", "x_mm"), *rows])
    assert read(text.getvalue()) == rows
