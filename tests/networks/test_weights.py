import shutil

import pytest

import sellion
from sellion.networks.runtime import PACKED_WEIGHTS


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(PACKED_WEIGHTS, tmp_path / "networks")


def test_networks_load_from_a_folder_without_a_word_on_stderr(folder, astronaut, capfd):
    assert len(sellion.analyze(astronaut, models=folder)) == 1
    assert capfd.readouterr().err == ""


def test_a_damaged_network_is_named(folder):
    (folder / "face_landmark.tflite").write_bytes(b"TFL3")
    with pytest.raises(sellion.InputError, match=r"face_landmark\.tflite: damaged"):
        sellion.Tracker(models=folder)


def test_a_missing_network_is_named(tmp_path):
    with pytest.raises(sellion.InputError, match=r"\.tflite: No such file"):
        sellion.Tracker(models=tmp_path)
