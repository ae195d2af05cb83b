"""Whatever is wrong with a file, our parsers give something usable or one line."""

import io
import sqlite3
import zipfile
from contextlib import closing, suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sellion
from sellion import InputError
from sellion.evaluate import genki, lfw
from sellion.head import HeadModel
from sellion.head.model import MODEL_PATH
from sellion.head.survey import read_survey
from sellion.jobs.ledger import Record
from sellion.jobs.verify import read_pairs
from sellion.media.cut_off import is_cut_off
from sellion.media.landmark_files import read_marks
from tests.damage import damaged, read_or_refused

POINTS = b"image,landmark,x,y\na.jpg,0,10.5,20\na.jpg,1,30,40.25\nb.jpg,4,NA,NA\n"
PTS = b"version: 1\nn_points: 5\n{\n1 2\n3.5 4\n5 6\n7 8\n9 10\n}\n"
OPENFACE_HEADER = ",".join(
    ["frame,face_id,timestamp,success", *(f"{axis}_{i}" for axis in "xy" for i in range(68))]
)
OPENFACE_ROW = b"1,0,0.0,1" + b",12.5" * 136
SURVEY_HEADER = b"dimension,mean_male_mm,sd_male_mm,mean_female_mm,sd_female_mm,head_breadth\n"
SURVEY_ROWS = b"head_breadth,151.7,5.4,144.4,4.9,1\nhead_length,197.1,7.1,187.2,6.4,0.06\n"


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    folder = tmp_path_factory.mktemp("damaged")

    def file(name, content):
        (folder / name).write_bytes(content)
        return folder / name

    return file


def marks(scheme):
    return lambda path: list(read_marks(str(path), scheme))


@given(st.tuples(st.just("a.csv"), damaged(POINTS)) | st.tuples(st.just("a.pts"), damaged(PTS)))
def test_landmarks(file, named):
    for read in read_or_refused(marks("five"), file(*named)) or ():
        assert set(read.types) <= set(range(5))
        assert read.points_px.shape == (len(read.types), 2)
        assert not (abs(read.points_px) > 1e6).any()


@given(damaged(OPENFACE_ROW, within=12))
def test_openface(file, row):
    path = file("a.csv", f"{OPENFACE_HEADER}\n".encode() + row)
    for read in read_or_refused(marks(None), path) or ():
        assert np.abs([read.frame, read.face_id, read.time_s]).max() <= 2**31


def test_an_openface_frame_number_that_no_table_could_hold_is_refused(file):
    path = file("a.csv", f"{OPENFACE_HEADER}\n".encode() + b"1e30" + OPENFACE_ROW[1:])
    with pytest.raises(InputError, match=r"line 2: frame is 1e\+30"):
        marks(None)(path)


def test_a_fence_below_a_pasted_table_is_no_image(file):
    read = marks("five")(file("a.csv", b"```csv\n" + POINTS + b"```\n"))
    assert [one.source for one in read] == ["a.jpg", "b.jpg"]


@settings(max_examples=60)
@given(damaged(SURVEY_ROWS))
def test_surveys(file, rows):
    if survey := read_or_refused(read_survey, file("a.csv", SURVEY_HEADER + rows)):
        assert np.isfinite(survey.draw_mm(np.ones(2, bool), np.random.default_rng(0))).all()
        assert np.linalg.eigvalsh(survey.pooled()[1]).min() > 0


@given(damaged(b"a,b\nx/1.jpg,x/2.jpg\n3.jpg,4.jpg\n"))
def test_pairs_to_verify(file, content):
    for pair in read_or_refused(lambda path: read_pairs(str(path)), file("a.csv", content)) or ():
        assert all(photo.given for photo in pair)


@given(damaged(b"1\t1\nAl\t1\t2\nAl\t1\tBo\t3\n"))
def test_lfw_pairs(file, content):
    pairs = read_or_refused(lambda path: lfw.read_pairs(path.parent), file("pairs.txt", content))
    assert pairs is None or len(pairs) == 2


@given(damaged(b"1 0.1 0.2\n0 0.3 0.4\n"))
def test_genki_labels(file, content):
    read = read_or_refused(lambda path: genki.read_genki(path.parent), file("labels.txt", content))
    assert read is None or len(read) > 0


@pytest.fixture(scope="module")
def members():
    with zipfile.ZipFile(MODEL_PATH) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(members, compression=zipfile.ZIP_STORED):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", compression, compresslevel=1) as archive:
        for name, member in members.items():
            archive.writestr(name, member)
    return content.getvalue()


@pytest.mark.filterwarnings("ignore:Reading `.npy`")
@given(st.data())
def test_head_models(file, members, data):
    name = data.draw(st.sampled_from(sorted(members)))
    whole = zipped(members | {name: data.draw(damaged(members[name][:128])) + members[name][128:]})
    directory = data.draw(st.just(whole[-800:]) | damaged(whole[-800:]))
    if model := read_or_refused(HeadModel.load, file("a.npz", whole[:-800] + directory)):
        assert model.vertices_mm([1.0]).shape == HeadModel.default().mean_mm.shape


def test_a_head_model_that_claims_to_be_huge_is_refused(file, members):
    bomb = zipped(members | {"part_more.npy": bytes(65_000_000)}, zipfile.ZIP_DEFLATED)
    with pytest.raises(InputError, match="unpacks to at most 64 MB"):
        HeadModel.load(file("a.npz", bomb))
    header = io.BytesIO()
    claim = {"descr": "<f4", "fortran_order": False, "shape": (10**15, 3)}
    np.lib.format.write_array_header_1_0(header, claim)
    with pytest.raises(InputError, match="damaged"):
        HeadModel.load(file("a.npz", zipped(members | {"mean_mm.npy": header.getvalue()})))


@pytest.mark.parametrize(
    ("name", "change", "cause"),
    [
        ("triangles", lambda triangles: triangles[:5], "mesh is not sellion's"),
        ("action_names", lambda names: names[::-1], "actions, in order"),
        ("shape_mm", lambda shape_mm: shape_mm[:0], "directions of shape"),
        ("mean_mm", lambda mean_mm: mean_mm / 1000, "millimetres"),
    ],
)
def test_a_head_model_that_tracking_would_misread_is_refused(tmp_path, name, change, cause):
    with np.load(MODEL_PATH) as arrays:
        np.savez(tmp_path / "a.npz", **dict(arrays) | {name: change(arrays[name])})
    with pytest.raises(InputError, match=f"a.npz: .*{cause}"):
        HeadModel.load(tmp_path / "a.npz")


@pytest.fixture(scope="module")
def enrolled(tmp_path_factory, astronaut):
    """A face, and the bytes of a gallery that holds it."""
    face, path = sellion.analyze(astronaut)[0], tmp_path_factory.mktemp("gallery") / "g"
    with sellion.Gallery(path) as gallery:
        gallery.enroll("Eileen", face)
        gallery.set_calibration(gallery.calibration)
    return face, path.read_bytes()


def use_gallery(path, face):
    with suppress(InputError), sellion.Gallery(path, create=False) as gallery:
        (named,) = gallery.identify([face])
        assert named.name is None or named.name in gallery.people
        gallery.enroll("Eileen", face)
        gallery.forget("Eileen")


@pytest.mark.parametrize("value", [5, "x", b"abc", 1e300])
@pytest.mark.parametrize(
    "change",
    [
        "UPDATE templates SET vector = ?",
        "UPDATE templates SET label = ?",
        "UPDATE settings SET value = ? WHERE key = 'revision'",
        "UPDATE settings SET value = ? WHERE key LIKE 'calibration%'",
        "UPDATE faces SET placement = ?",
        "UPDATE faces SET jpeg = ?",
    ],
)
def test_a_gallery_with_a_wrong_cell(file, enrolled, change, value):
    face, content = enrolled
    with closing(sqlite3.connect(path := file("g", content), isolation_level=None)) as db:
        db.execute(change, (value,))
        if "faces" in change:
            db.execute("DELETE FROM templates")
    use_gallery(path, face)


@settings(max_examples=50)
@given(st.data())
def test_a_gallery_with_a_damaged_schema(file, enrolled, data):
    face, content = enrolled
    schema = data.draw(damaged(content[3000:4096]))[:1096].ljust(1096)
    use_gallery(file("g", content[:3000] + schema + content[4096:]), face)


@given(damaged(b'{"version": "0", "inputs": [], "options": {"n": 1}}') | st.just(b"[" * 10**5))
def test_a_damaged_record_is_never_resumed(file, content):
    record = Record([], {"n": 1}, reads=[], extras={})
    assert not read_or_refused(lambda p: record.check_resumes(p, str(p)), file("r.json", content))


@pytest.mark.parametrize(
    ("format_name", "whole"),
    [
        ("mov", b"\0\0\0\x08ftyp\0\0\0\x20mdat" + bytes(24)),
        ("avi", b"RIFF\x28\0\0\0" + bytes(40)),
        ("matroska", bytes.fromhex("18538067 a2 1f43b675 9d a3 9b") + bytes(27)),
        ("flv", b"FLV" + bytes(10) + b"\x09\0\0\x05" + bytes(12) + b"\0\0\0\x10"),
        ("mpegts", 3 * (b"\x47" + bytes(187))),
        ("ogg", b"OggS\0\x04" + bytes(20) + b"\x01\x10" + bytes(16)),
        ("gif", b"GIF89a" + bytes(20) + b";"),
    ],
)
@settings(max_examples=30)
@given(st.data())
def test_the_check_for_a_cut_answers_for_any_bytes(file, format_name, whole, data):
    assert not is_cut_off(str(file("v", whole)), format_name)
    assert is_cut_off(str(file("v", whole[:-10])), format_name)
    assert is_cut_off(str(file("v", data.draw(damaged(whole)))), format_name) in (True, False)
