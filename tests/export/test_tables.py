import csv
import io
import json
import os
from dataclasses import replace

import pyarrow.parquet as pq
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import sellion
from sellion.export import RowLayout, open_table
from sellion.head import ACTION_NAMES

PLAIN = RowLayout()
TEXT_COLUMNS = ("source", "expression", "name")


@pytest.fixture(scope="module")
def frame(astronaut):
    return replace(sellion.Tracker().analyze(astronaut), source="a.jpg")


def rows_of(frames, table_format="csv", layout=PLAIN):
    file = io.BytesIO()
    table = open_table(file, table_format, layout)
    for frame in frames:
        table.write(frame)
    table.close()
    if table_format == "parquet":
        return pq.read_table(io.BytesIO(file.getvalue())).to_pylist()
    lines = io.StringIO(file.getvalue().decode(), newline="")
    if table_format == "jsonl":
        return [json.loads(line) for line in lines]
    return [
        {
            name: (cell or None) if name in TEXT_COLUMNS else json.loads(cell or "null")
            for name, cell in row.items()
        }
        for row in csv.DictReader(lines)
    ]


def test_a_row_holds_the_face(frame):
    [row], [face] = rows_of([frame]), frame.faces
    names = "source frame time_s face_id found confidence box_x box_y box_w box_h yaw_deg pitch_deg"
    names += " roll_deg qx qy qz qw x_mm y_mm z_mm"
    label_names = ["label_row", "label_col", "label_radius", "expression"]
    assert list(row) == [*names.split(), *ACTION_NAMES, *label_names]
    label = face.label
    assert list(row.values())[-4:] == [label.row, label.col, round(label.radius, 2), "happy"]
    assert list(row.values())[:5] == ["a.jpg", 0, 0, 0, 1]
    assert row["box_h"] == round(face.box.h, 1)
    assert row["pitch_deg"] == round(face.pose.pitch_deg, 3)
    assert row["qw"] == round(face.pose.quaternion_xyzw[3], 6)
    assert row["z_mm"] == round(face.pose.position_mm[2], 2)
    assert row["smile"] == round(face.actions["smile"], 3)


def test_a_frame_without_a_face_has_a_row_without_numbers(frame):
    [row] = rows_of([replace(frame, faces=(), index=7, time_s=0.28)])
    filled = {name: value for name, value in row.items() if value is not None}
    assert filled == {"source": "a.jpg", "frame": 7, "time_s": 0.28, "found": 0}


@pytest.mark.parametrize("table_format", ["jsonl", "parquet"])
def test_the_formats_agree(frame, table_format):
    frames = [frame, replace(frame, faces=()), replace(frame, faces=frame.faces * 2, time_s=1 / 3)]
    layout = RowLayout(landmarks="five")
    assert rows_of(frames, table_format, layout) == rows_of(frames, "csv", layout)


@pytest.mark.parametrize("table_format", ["csv", "jsonl", "parquet"])
def test_a_stranger_has_no_name_and_names_stay_text(frame, table_format):
    people = [('Zoë "Z", 李 %s', 0.91234), (None, 0.2), (None, None), ("=1+1", 1)]
    faces = tuple(replace(frame.faces[0], name=n, match_score=score) for n, score in people)
    rows = rows_of([replace(frame, faces=faces)], table_format, RowLayout(names=True))
    assert [list(row.values())[-2:] for row in rows] == [
        ['Zoë "Z", 李 %s', 0.9123],
        [None, 0.2],
        [None, None],
        ["'=1+1" if table_format == "csv" else "=1+1", 1],
    ]


def test_parquet_keeps_every_row_across_groups(frame):
    frames = [replace(frame, index=i, faces=frame.faces * (i % 2)) for i in range(4200)]
    rows = rows_of(frames, "parquet")
    assert [(row["frame"], row["qw"] is None) for row in rows] == [
        (i, i % 2 == 0) for i in range(4200)
    ]


def test_landmarks_and_the_other_angle_order(frame):
    face = replace(
        frame.faces[0], pose=sellion.HeadPose.from_angles(70, 20, 0, (0, 0, 500), "yaw-first")
    )
    [row] = rows_of([replace(frame, faces=(face,))], layout=RowLayout("yaw-first", "ibug68"))
    assert (row["yaw_deg"], row["pitch_deg"], row["roll_deg"]) == (70, 20, 0)
    assert [row["lm_30_x"], row["lm_30_y"]] == pytest.approx(face.landmarks_px()[30], abs=0.01)


@given(st.text(min_size=1))
@example('=HYPERLINK("x").jpg')
@example("-1+1.jpg")
@example("a,%d\n.jpg")
def test_a_source_names_the_same_file_and_is_no_formula(frame, source):
    [row] = rows_of([replace(frame, source=source)])
    assert row["source"] in (source, f"./{source}")
    assert row["source"][0] not in "=+-@\t\r"


@pytest.mark.parametrize("table_format", ["csv", "jsonl", "parquet"])
def test_a_name_that_is_not_utf8_is_escaped(frame, table_format):
    [row] = rows_of([replace(frame, source=os.fsdecode(b"caf\xe9.jpg"))], table_format)
    assert row["source"] == r"caf\udce9.jpg"


@pytest.mark.parametrize("table_format", ["csv", "jsonl", "parquet"])
def test_actions_that_were_not_seen_are_empty(frame, table_format):
    face = replace(frame.faces[0], actions=dict.fromkeys(ACTION_NAMES, float("nan")))
    (row,) = rows_of([replace(frame, faces=(face,))], table_format)
    assert {row[name] for name in (*ACTION_NAMES, "expression")} == {None}
