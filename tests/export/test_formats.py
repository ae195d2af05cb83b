"""OpenFace's table, opentrack's datagrams and tables in memory."""

import io
import socket
import struct
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.transform import Rotation

import sellion
from sellion.export import RowLayout, open_table


def read_back(frames, table_format, **layout):
    file = io.BytesIO()
    table = open_table(file, table_format, RowLayout(**layout))
    for frame in frames:
        table.write(frame)
    table.close()
    return pd.read_csv(io.BytesIO(file.getvalue()))


def points(row, axes):
    return np.array([[row[f"{axis}_{i}"] for axis in axes] for i in range(68)])


def upright_mm(row):
    """The 68 points in the head's frame, by OpenFace's own definition of its pose."""
    rotation = Rotation.from_euler("XYZ", [row[f"pose_R{axis}"] for axis in "xyz"])
    return rotation.inv().apply(points(row, "XYZ") - [row[f"pose_T{axis}"] for axis in "xyz"])


def test_openface_rows_have_its_units_origin_and_numbers(posed, video):
    turned = posed(3, (30, 20, 10), (40, -20, 700))
    table = read_back(video([[posed()], [], [turned]], start_s=1.4), "openface")
    start = table[["frame", "face_id", "timestamp", "success"]]
    assert start.to_numpy().tolist() == [[1, 0, 0, 1], [2, 0, 0.1, 0], [3, 3, 0.2, 1]]
    front, lost, row = table.to_dict("records")
    assert [row[f"pose_R{a}"] for a in "xyz"] == pytest.approx(np.radians([-20, 30, 10]), abs=1e-3)
    assert upright_mm(row) == pytest.approx(upright_mm(front), abs=0.3)
    assert upright_mm(row).mean(0) == pytest.approx(0, abs=0.1)
    assert points(row, "xy") == pytest.approx(turned.landmarks_px(), abs=0.06)
    assert np.isnan(list(lost.values())[5:]).all()


def test_openface_rows_agree_with_a_real_file(posed, video, shared_data):
    real = pd.read_csv(shared_data / "openface_sample.csv", skipinitialspace=True)
    ours = read_back(video([[posed(0, (20, -15, 5))]]), "openface")
    assert [name for name in real if name in ours] == [n for n in ours if n != "face_id"]
    # Two people, in two models whose level differs; a wrong sign, unit or order is far worse.
    turn, root_sum_mm = Rotation.align_vectors(upright_mm(ours.iloc[0]), upright_mm(real.iloc[0]))
    assert (abs(turn.as_euler("XYZ", degrees=True)) < [10, 3, 3]).all()
    assert root_sum_mm / np.sqrt(68) < 12


def test_openface_rows_keep_names_and_sources_as_text(posed, video):
    frames = video([[replace(posed(), name="=Ada, Countess")], []], source="a,b.mp4")
    table = read_back(frames, "openface", names=True, many_sources=True)
    assert table["name"].fillna("").tolist() == ["'=Ada, Countess", ""]
    assert table["source"].tolist() == ["a,b.mp4"] * 2


def test_a_data_frame_holds_what_the_csv_file_does(posed, video):
    frames = list(video([[posed(0, (30, 20, 10)), posed(1, at_mm=(99, 0, 500))], []]))
    options = {"angles": "yaw-first", "landmarks": "five", "relative_to": "sight"}
    table = sellion.to_pandas(iter(frames), **options)
    pd.testing.assert_frame_equal(table, read_back(frames, "csv", **options), check_dtype=False)
    assert table["yaw_deg"][1] == pytest.approx(-11.2, abs=0.01)
    assert table["x_mm"][1] == 99


def test_an_arrow_table_of_nothing_of_names_and_of_solutions(posed, video):
    assert sellion.to_arrow([]).column_names == sellion.to_arrow(video([[]])).column_names
    named = video([[replace(posed(), name="Ada", match_score=0.5)]])
    assert sellion.to_arrow(named)["name"].to_pylist() == ["Ada"]
    assert sellion.to_arrow(sellion.solve({}, size=(64, 48)))["reason"].null_count == 0
    with pytest.raises(sellion.InputError, match="made of frames"):
        sellion.to_arrow([posed()])


def test_each_track_of_each_video_has_its_own_neutral_pose(posed, video):
    def seen_from_above(face_id, yaw):
        return posed(face_id, (yaw, -30, 0))

    story = [[seen_from_above(0, 10)], [], [seen_from_above(0, 50), seen_from_above(1, -20)]]
    frames = [*video(story), *video([[seen_from_above(0, 70)]], source="w.mp4")]
    table = sellion.to_pandas(frames, angles="yaw-first", relative_to="neutral").dropna()
    angles = table[["yaw_deg", "pitch_deg", "roll_deg"]].to_numpy()
    assert angles == pytest.approx(np.array([[0, 0, 0], [40, 0, 0], [0, 0, 0], [0, 0, 0]]))


def sent(frames):
    with socket.socket(type=socket.SOCK_DGRAM) as ours:
        ours.bind(("127.0.0.1", 0))
        with sellion.OpenTrack(f"127.0.0.1:{ours.getsockname()[1]}") as sender:
            for frame in frames:
                sender.write(frame)
        ours.sendto(b"", ours.getsockname())
        return [struct.unpack("<6d", datagram) for datagram in iter(lambda: ours.recv(99), b"")]


def test_opentrack_gets_centimetres_with_y_up_and_yaw_first(posed, video):
    face = posed(0, (60, 20, -5), (30, 40, 650), order="yaw-first")
    assert sent(video([[face], []])) == [pytest.approx((3, -4, 65, 60, 20, -5))]


def test_opentrack_follows_one_person_and_never_a_bystander(posed, video):
    def person(face_id, x_px, side_px):
        return posed(face_id, (face_id, 0, 0), box=(x_px, 0, side_px, side_px))

    user, other = person(1, 0, 100), person(0, 200, 150)
    story = [
        [person(0, 200, 50), user],
        [other, user],
        *[[other]] * 30,
        [other, person(2, 400, 90)],
    ]
    story += [[person(3, 0, 200)], [person(4, 410, 90)]]
    assert [round(values[3]) for values in sent(video(story))] == [1, 1, 2, 4]


@pytest.mark.parametrize("address", ["", "4242", ":4242", "127.0.0.1:0", "127.0.0.1:99999", "a b"])
def test_opentrack_refuses_a_bad_address(address):
    with pytest.raises(sellion.InputError, match="HOST:PORT"):
        sellion.OpenTrack(address)
