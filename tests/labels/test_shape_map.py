from dataclasses import replace

import numpy as np
import pytest

from sellion.errors import InputError
from sellion.head import ACTION_NAMES, HeadModel, landmark_map
from sellion.labels import ShapeMap
from sellion.labels.plain_map import PlainMap
from sellion.labels.traits import traits_of_model

MODEL = HeadModel.default()
EXACT = np.zeros((64, 64))


@pytest.fixture(scope="module")
def small():
    return ShapeMap.train(MODEL, 4)


def test_the_shipped_map_is_stored_and_agrees_with_the_calibration():
    shipped = ShapeMap.of(MODEL)
    assert shipped.parts.keys() <= MODEL.parts.keys()
    assert shipped.size == 15
    assert shipped.mean_traits == pytest.approx(traits_of_model(MODEL)[0], abs=0.02)


def test_a_cells_centroid_gets_its_cell():
    shape_map = ShapeMap.of(MODEL)
    for cell in np.ndindex(15, 15):
        label = shape_map.label(shape_map.centroids[cell], EXACT)
        assert (label.row, label.col) == cell
        assert label.radius > 0


def test_the_map_is_not_folded():
    down, right = np.gradient(ShapeMap.of(MODEL).nodes, axis=(0, 1))
    areas = down[..., 0] * right[..., 1] - down[..., 1] * right[..., 0]
    assert len(np.unique(np.sign(areas))) == 1


def test_cells_describe_the_heads_that_fall_in_them(small):
    shapes = np.random.default_rng(5).standard_normal((12_000, 64))
    cells = np.array([small.label(shape, EXACT).as_array()[:2] for shape in shapes])
    five = landmark_map("five")
    per_shape_mm = five.interpolate(MODEL.shape_mm)
    for cell in ((0, 0), (2, 1)):
        own_mm = np.tensordot(shapes[(cells == cell).all(axis=1)], per_shape_mm, 1)
        centroid_mm = np.tensordot(small.centroids[cell], per_shape_mm, 1)
        assert own_mm.mean(axis=0) == pytest.approx(centroid_mm, abs=0.7)
        for point_mm, covariance in zip(
            own_mm.swapaxes(0, 1), small.landmark_covariances_mm2(five)[cell], strict=True
        ):
            assert np.cov(point_mm.T) == pytest.approx(
                covariance, abs=0.2 * float(covariance.max())
            )


def test_what_is_unknown_widens_the_radius():
    shape_map = ShapeMap.of(MODEL)
    radii = [shape_map.label(np.zeros(k), np.zeros((k, k))).radius for k in (64, 8, 0)]
    assert radii[0] < 0.5 < radii[1] < radii[2]
    assert shape_map.label(np.zeros(64), np.eye(64)).radius == pytest.approx(radii[2])


def test_a_map_travels_in_the_models_file(small, tmp_path):
    replace(MODEL, parts=small.parts).save(tmp_path / "m.npz")
    loaded = ShapeMap.of(HeadModel.load(tmp_path / "m.npz"))
    assert loaded.model_id == small.model_id != ShapeMap.of(MODEL).model_id
    assert loaded.model_id != ShapeMap.train(MODEL, 4, seed=1).model_id


@pytest.mark.parametrize("nodes", [np.zeros((4, 3, 2)), np.full((4, 4, 2), np.nan), np.array("x")])
def test_a_damaged_map_is_refused(small, nodes):
    with pytest.raises(InputError, match="damaged"):
        ShapeMap.of(replace(MODEL, parts=small.parts | {"map_nodes": nodes}))


def test_the_papers_cells_tell_a_synthetic_smile():
    plain = PlainMap.train(MODEL, with_smiles=True, size=8)
    shapes = np.random.default_rng(9).standard_normal((100, 64))
    smile = [{"smile": 0.9, "upper_lip_raise": 0.3}.get(name, 0) for name in ACTION_NAMES]
    neutral, happy = (
        plain.smile_probabilities(landmark_map("ibug68").interpolate(MODEL.vertices_mm(shapes, a)))
        for a in (None, smile)
    )
    assert np.mean(neutral < 0.5) > 0.65 < np.mean(happy > 0.5)
