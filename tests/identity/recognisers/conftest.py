from importlib.metadata import distribution
from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr("platformdirs.user_cache_path", lambda name: tmp_path / "cache" / name)
    return tmp_path / "cache"


@pytest.fixture(scope="session")
def dlib_path():
    name = "face_recognition_models/models/dlib_face_recognition_resnet_model_v1.dat"
    return Path(distribution("face-recognition-models").locate_file(name))
