import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sellion.errors import InputError
from sellion.identity.recognisers import load_recogniser
from sellion.identity.recognisers.dlib_file import read_weights

# Every 16th number that dlib 20.0.1's compute_face_descriptor gives for `pattern()`.
FROM_DLIB = [-0.123302, -0.135328, -0.137637, 0.055489, 0.246023, -0.104671, -0.115202, 0.246758]


def pattern():
    row, col, channel = np.indices((150, 150, 3))
    return np.float32((row * 3 + col * col // 40 + channel * 70) % 256)


@pytest.fixture(scope="module")
def content(dlib_path):
    return dlib_path.read_bytes()


def test_the_graph_computes_what_dlib_does(dlib_path):
    assert load_recogniser(dlib_path).network(pattern())[::16] == pytest.approx(FROM_DLIB, abs=1e-5)


def test_the_graph_is_kept_and_made_again_if_damaged(dlib_path, cache):
    load_recogniser(dlib_path)
    (kept,) = cache.glob("sellion/*")
    whole, made = kept.read_bytes(), kept.stat().st_mtime_ns
    load_recogniser(dlib_path)
    assert kept.stat().st_mtime_ns == made
    kept.write_bytes(whole[:1000])
    load_recogniser(dlib_path)
    assert kept.read_bytes() == whole


def test_it_works_where_nothing_can_be_kept(dlib_path, cache):
    cache.write_text("a file in the folder's place")
    assert load_recogniser(dlib_path).calibration


def test_other_weights_do_not_inherit_the_threshold(content, tmp_path):
    changed = bytearray(content)
    changed[0x160] ^= 1  # the last digit of the first weight
    (tmp_path / "tuned.dat").write_bytes(changed)
    assert load_recogniser(tmp_path / "tuned.dat").calibration is None


def test_another_of_dlibs_models_is_refused(dlib_path):
    with pytest.raises(InputError, match=r"mmod_human_face_detector\.dat: not dlib's face"):
        load_recogniser(dlib_path.with_name("mmod_human_face_detector.dat"))


@settings(max_examples=40)
@given(length=st.integers(0, 400) | st.integers(0, 22_400_000))
def test_a_cut_off_file_is_refused(content, length):
    with pytest.raises(InputError):
        read_weights(content[:length])


@given(
    at=st.integers(0, 360) | st.integers(19_290, 19_420), junk=st.binary(min_size=1, max_size=16)
)
def test_damage_to_the_structure_raises_nothing_else(content, at, junk):
    damaged = content[:at] + junk + content[at + len(junk) : 60_000]
    with pytest.raises(InputError):
        read_weights(damaged)
