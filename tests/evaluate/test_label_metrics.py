import math

import numpy as np
import pytest

from sellion.errors import InputError
from sellion.evaluate.expression import confusion
from sellion.evaluate.genki import read_genki
from sellion.evaluate.label_metrics import Pairs, discriminability, penetration, stability


def test_stability_is_equation_14_without_single_photos():
    cells = np.array([[0.0, 0], [0, 4], [7, 7]])
    assert stability(cells, np.array([0, 0, 1]), 10) == pytest.approx(1 - 2 / (10 * math.sqrt(2)))


def test_discriminability_runs_from_one_cell_to_all():
    cells, people = np.indices((3, 3)).reshape(2, -1).T.astype(float), np.arange(9)
    assert discriminability(cells, people, 3) == pytest.approx(1)
    assert discriminability(0 * cells, people, 3) == 0


def test_a_tie_with_the_threshold_is_not_rejected():
    same, different = np.array([0.0, 1, 1, 3]), np.array([1.0, 2, 3, 4, 5])
    assert penetration(same, different, np.array([0.5, 0.76, 1])).tolist() == [0.2, 0.6, 0.6]


def test_pairs_are_sorted_by_person():
    people = np.array([4, 7, 4, 4, 9])
    pairs = Pairs.of(people)
    assert pairs.same.tolist() == [[0, 2], [0, 3], [2, 3]]
    assert np.diff(people[pairs.different]).all()


def test_confusion_has_the_truth_in_its_rows():
    table = confusion(np.array([False, False, True]), np.array([False, True, True]))
    assert table.tolist() == [[0.5, 0.5], [0, 1]]


def test_genki_as_published(tmp_path):
    (tmp_path / "labels.txt").write_text("1 -0.02 0.05 0.1\r\n0 0.1 0 0\r\n\r\n")
    files = tmp_path / "files"
    assert read_genki(tmp_path) == {files / "file0001.jpg": True, files / "file0002.jpg": False}
    (tmp_path / "labels.txt").write_text("smile yaw\n1 0\n")
    with pytest.raises(InputError, match="line 1"):
        read_genki(tmp_path)
