import cv2
import huggingface_hub
import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

import sellion
from sellion.errors import InputError
from sellion.identity.recognisers import load_recogniser
from sellion.identity.recognisers.chips import aligned_chip
from sellion.imaging import Picture


def template(recogniser, rgb):
    return recogniser.template(sellion.analyze(np.ascontiguousarray(rgb))[0])


def write_network(path, *, scales=False, side=112):
    """Its output is the mean red, green and blue of its input, and a 1."""
    nodes, x = [], "data"
    if scales:
        nodes += [
            helper.make_node("Sub", [x, "middle"], ["centred"]),
            helper.make_node("Mul", ["centred", "gain"], [x := "scaled"]),
        ]
    nodes += [
        helper.make_node("GlobalAveragePool", [x], ["means"]),
        helper.make_node("Flatten", ["means"], ["flat"]),
        helper.make_node("Concat", ["flat", "one"], ["out"], axis=1),
    ]
    constants = {"middle": 127.5, "gain": 1 / 127.5, "one": [[1]]}
    graph = helper.make_graph(
        nodes,
        "means",
        [helper.make_tensor_value_info("data", TensorProto.FLOAT, ["N", 3, side, side])],
        [helper.make_tensor_value_info("out", TensorProto.FLOAT, ["N", 4])],
        [numpy_helper.from_array(np.array(v, np.float32), k) for k, v in constants.items()],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8)
    onnx.save(model, path)
    return path


@pytest.mark.parametrize("kind", ["embedded", "dlib"])
def test_a_person_matches_altered_photos_of_herself_and_no_one_else(
    kind, dlib_path, astronaut, grace_hopper
):
    recogniser = load_recogniser(dlib_path if kind == "dlib" else kind)
    known, least = template(recogniser, astronaut), recogniser.calibration.threshold(1e-3)
    assert known.dtype == np.float32
    assert np.linalg.norm(known) == pytest.approx(1)
    altered = [
        astronaut[:, ::-1],
        astronaut // 2,
        cv2.cvtColor(astronaut, cv2.COLOR_RGB2GRAY),
        cv2.resize(astronaut, None, fx=3, fy=3),
        cv2.warpAffine(astronaut, cv2.getRotationMatrix2D((225, 120), 25, 0.8), (512, 512)),
    ]
    assert min(known @ template(recogniser, rgb) for rgb in altered) > least
    assert known @ template(recogniser, grace_hopper) < least


@pytest.mark.parametrize("scales", [False, True])
def test_an_arcface_file_gets_rgb_in_the_range_that_it_expects(scales, tmp_path, astronaut):
    recogniser = load_recogniser(write_network(tmp_path / "Net.ONNX", scales=scales))
    red, green, blue, one = template(recogniser, astronaut)
    assert 1 > red / one > green / one > blue / one > -1
    assert recogniser.calibration is None


def test_a_spec_outlives_the_working_folder_and_a_fingerprint_follows_the_weights(
    tmp_path, monkeypatch
):
    write_network(tmp_path / "net.onnx")
    monkeypatch.chdir(tmp_path)
    first = load_recogniser("net.onnx")
    monkeypatch.chdir(tmp_path.parent)
    assert load_recogniser(first.spec).fingerprint == first.fingerprint
    write_network(tmp_path / "net.onnx", scales=True)
    assert load_recogniser(first.spec).fingerprint != first.fingerprint


def test_sface_comes_from_the_hub_and_takes_raw_levels(tmp_path, monkeypatch, astronaut):
    asked = []
    path = write_network(tmp_path / "net.onnx")
    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", lambda *_: None)
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", lambda *a: asked.append(a) or str(path))
    recogniser = load_recogniser("SFace")
    red, *_, one = template(recogniser, astronaut)
    assert asked == [("opencv/face_recognition_sface", "face_recognition_sface_2021dec.onnx")]
    assert 100 < red / one < 255
    assert recogniser.calibration.threshold(1e-3) > 0.363


def test_a_hub_that_refuses_is_one_line(monkeypatch):
    def refuse(*_):
        raise OSError("403\nmany lines")

    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", lambda *_: None)
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", refuse)
    with pytest.raises(InputError, match=r"^sface: .* could not be downloaded.*path$"):
        load_recogniser("sface")


@pytest.mark.parametrize("name", ["junk.onnx", "junk.dat", "junk.txt", "no.onnx", "small.onnx"])
def test_a_wrong_file_is_refused_by_name(name, tmp_path):
    for junk in ("junk.onnx", "junk.dat", "junk.txt"):
        (tmp_path / junk).write_bytes(b"not a network")
    write_network(tmp_path / "small.onnx", side=96)
    with pytest.raises(InputError, match=name) as caught:
        load_recogniser(tmp_path / name)
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize("scale", [0.8, 1, 3.2])
def test_a_chip_shows_each_point_at_its_place(scale):
    places = np.array([[30.0, 40], [80, 40], [55, 90]])
    points = scale * places @ np.array([[0.8, 0.6], [-0.6, 0.8]]) + (300, 50)
    rows, cols = np.indices((600, 600))
    spot = np.exp(-((cols - points[0, 0]) ** 2 + (rows - points[0, 1]) ** 2) / (3 * scale) ** 2)
    chip = aligned_chip(Picture.from_array(np.uint8(255 * spot)), points, places, 112)[..., 0]
    centre = (np.indices(chip.shape)[::-1] * chip).sum(axis=(1, 2)) / chip.sum()
    assert centre == pytest.approx(places[0], abs=0.05)
