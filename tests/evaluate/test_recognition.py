import json
import shutil

import cv2
import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

from sellion.cli.evaluate import app
from sellion.errors import InputError
from sellion.evaluate import lfw, pointing
from sellion.evaluate.people import read_people
from sellion.evaluate.report import no_progress
from sellion.evaluate.verify import Roc


@pytest.fixture(scope="module")
def people(tmp_path_factory, astronaut, grace_hopper):
    """Two people, each in 16 tilted photos that are named as in LFW."""
    folder = tmp_path_factory.mktemp("people")
    for name, rgb, (x, y), scale in (
        ("Eileen", astronaut, (225, 120), 0.9),
        ("Grace", grace_hopper, (262, 220), 0.5),
    ):
        (folder / name).mkdir()
        for i in range(16):
            affine = cv2.getRotationMatrix2D((x, y), 3.5 * i - 26, scale)
            affine[:, 2] += 125 - x, 125 - y
            photo = Image.fromarray(cv2.warpAffine(rgb, affine, (250, 250)))
            photo.save(folder / name / f"{name}_{i + 1:04}.jpg")
    return folder


def evaluate(*words, status=0):
    result = CliRunner().invoke(app, [*map(str, words), "-q"])
    assert result.exit_code == status, result.output
    return result


def test_identify_names_both_and_takes_neither_for_the_other(people):
    figures = json.loads(evaluate("identify", people).stdout)
    assert figures["cmc"] == [1, 1]
    assert figures["rank_1_tenth_to_train"] == 1
    assert figures["open_set_by_gallery_size"]["2"] == {
        "right_name": 1, "wrong_name": 0, "strangers_named": 0, "stranger_searches": 32,
    }  # fmt: skip
    anyone = json.loads(evaluate("identify", people, "--far", 1).stdout)
    assert anyone["open_set_by_gallery_size"]["1"]["strangers_named"] == 1


def test_a_photo_without_a_face_is_an_error_and_a_broken_one_is_named(people, tmp_path):
    folder = shutil.copytree(people, tmp_path / "people")
    Image.new("RGB", (200, 200)).save(folder / "Grace" / "wall.png")
    (folder / "Grace" / "broken.jpg").write_text("not a photo")
    result = evaluate("identify", folder, "-o", tmp_path / "out", status=1)
    figures = json.loads((tmp_path / "out" / "identify.json").read_text())
    assert "broken.jpg" in result.stderr
    assert figures["no_face"] == 1
    assert figures["rank_1_one_photo"] == pytest.approx(32 / 33)


def test_verify_draws_pairs_and_writes_scores_as_bob_reads_them(people, tmp_path):
    folder = shutil.copytree(people, tmp_path / "people")
    (folder / "Grace").rename(folder / "Grace Hopper")
    evaluate("verify", folder, "-o", tmp_path)
    figures = json.loads((tmp_path / "verify.json").read_text())
    assert figures["face"]["accuracy"] == figures["fused_kappa_4"]["accuracy"] == 1
    assert (figures["true_pairs_accepted"], figures["false_pairs_accepted"]) == (1, 0)
    labels, scores = np.loadtxt(tmp_path / "verify_face.2col.txt").T
    assert scores[labels == 1].min() > scores[labels == -1].max()
    rows = [row.split(" ") for row in (tmp_path / "verify_face.4col.txt").read_text().splitlines()]
    assert [claimed == real for claimed, real, _, _ in rows] == (labels == 1).tolist()


def test_verify_follows_a_pairs_file(people, tmp_path):
    folder = shutil.copytree(people, tmp_path / "people")
    fold = [f"Grace\t1\t{i}" for i in range(2, 8)] + [f"Grace\t{i}\tEileen\t1" for i in range(2, 8)]
    (folder / "pairs.txt").write_text("\r\n".join(["2\t6", *fold, "", *fold]))
    pairs = lfw.read_pairs(folder)
    assert pairs[18] == (folder / "Grace/Grace_0002.jpg", folder / "Eileen/Eileen_0001.jpg", 0, 1)
    figures = json.loads(evaluate("verify", folder).stdout)
    assert (figures["pairs"], figures["face"]["accuracy"]) == (24, 1)


@pytest.mark.parametrize("text", ["", "1 1\nA 1 2", "1 1\nA 1 x\nA 1 B 1", "A 1 2"])
def test_a_wrong_pairs_file_is_refused_by_name(text, tmp_path):
    (tmp_path / "pairs.txt").write_text(text)
    with pytest.raises(InputError, match=r"pairs\.txt"):
        lfw.read_pairs(tmp_path)


def test_rectifying_undoes_a_tilt_that_cropping_keeps(people):
    best = json.loads(evaluate("rectified", people).stdout)["best_accuracy"]
    assert list(best["cropped"]) == ["PCA", "LLE", "LPP", "LE"]
    assert list(best["cropped"]["PCA"]) == ["10%", "20%", "30%", "40%", "50%", "by series"]
    assert best["rectified"]["PCA"]["10%"] == 1 > best["cropped"]["PCA"]["10%"]


def test_splits_share_no_photo_and_a_video_gives_frames(people, carphone, tmp_path):
    folder = shutil.copytree(people, tmp_path / "people")
    (folder / "Driver").mkdir()
    shutil.copy(carphone, folder / "Driver")
    read = read_people(folder, lambda face: face.box, 100, no_progress, pytest.fail)
    assert 12 <= (read.owners == read.names.index("Driver")).sum() <= 17
    for train, test in [*read.random_splits(0.3), *read.series_splits()]:
        assert sorted([*train, *test]) == list(range(len(read.owners)))
        assert set(read.owners[train]) == {0, 1, 2}
    with pytest.raises(InputError, match="at most 20 "):
        read_people(folder, lambda face: face.box, 20, no_progress, pytest.fail)


@pytest.mark.parametrize("command", ["rectified", "verify", "identify"])
def test_one_persons_folder_is_refused(command, people):
    assert "needs a subfolder each" in evaluate(command, people / "Grace", status=2).stderr


def test_a_roc_by_hand():
    roc = Roc.of(np.array([0.9, 0.7, 0.5, 0.3]), np.array([True, False, True, False]))
    assert roc.figures() == {"area": 0.75, "equal_error": 0.5, "accepted_at_1_percent": 0.5}


def test_a_pointing_name_gives_series_tilt_and_pan(tmp_path):
    assert pointing.shot(tmp_path / "person04235-15+30.jpg") == (2, -15, 30)
    assert pointing.shot(tmp_path / "holiday.jpg") is None
