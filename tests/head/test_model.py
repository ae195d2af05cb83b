import numpy as np
import pytest
import trimesh
from scipy.spatial import KDTree

from sellion.errors import InputError
from sellion.head import ACTION_NAMES, HeadModel, landmark_map
from sellion.head.pca import face_weights
from sellion.head.raster import rasterise

MODEL = HeadModel.default()
ANATOMY = landmark_map("anatomical")
FLIP = np.array([-1, 1, 1])
SHAPES = np.random.default_rng(0).standard_normal((20, len(MODEL.shape_mm)))


def at(array, name):
    return ANATOMY.interpolate(array)[..., ANATOMY.index(name), :]


def actions(*names):
    return [name in names for name in ACTION_NAMES]


def parts():
    """The skin, then the two eyeballs, as vertex numbers."""
    edges = trimesh.Trimesh(MODEL.mean_mm, MODEL.triangles, process=False).edges
    return sorted(trimesh.graph.connected_components(edges), key=len, reverse=True)


def eyeball_area_mm2(vertices_mm, eyeballs):
    seen = rasterise((vertices_mm + np.array([60, 25, 0])) * 2, MODEL.triangles, (240, 100))
    return np.isin(MODEL.triangles[seen.triangle[seen.triangle >= 0], 0], eyeballs).sum() / 4


def test_the_sellion_is_the_origin_of_every_shape():
    assert not at(MODEL.vertices_mm(SHAPES), "sellion").any()


def test_the_axes_are_left_down_and_inward():
    assert at(MODEL.mean_mm, "pupil_left")[0] > 25
    assert at(MODEL.mean_mm, "menton")[1] > 100
    assert at(MODEL.mean_mm, "pronasale")[2] < -15


def test_triangles_face_outward():
    mesh = trimesh.Trimesh(MODEL.mean_mm, MODEL.triangles, process=False)
    assert mesh.is_winding_consistent
    for name in ("pronasale", "pupil_left", "pupil_right"):
        assert mesh.vertex_normals[ANATOMY.vertices[ANATOMY.index(name), 0], 2] < -0.8


def test_the_mean_and_the_actions_are_symmetric():
    distances_mm, opposite = KDTree(MODEL.mean_mm).query(MODEL.mean_mm * FLIP)
    assert distances_mm.max() < 1e-3
    mirrored_mm = MODEL.action_mm[:, opposite] * FLIP
    blinks_swapped = MODEL.action_mm[[*range(10), 11, 10]]
    assert np.abs(mirrored_mm - blinks_swapped).max() < 0.05


def test_directions_are_orthogonal_descending_and_hold_no_turn_of_the_head():
    weights = face_weights(MODEL.mean_mm, MODEL.triangles)
    centred_mm = MODEL.shape_mm - (weights @ MODEL.shape_mm)[:, None]
    gram = np.einsum("kvc,lvc,v->kl", centred_mm, centred_mm, weights)
    sizes_mm = np.sqrt(np.diag(gram))
    assert (np.diff(sizes_mm) < 1e-3).all()
    assert np.allclose(gram / np.outer(sizes_mm, sizes_mm), np.eye(len(gram)), atol=0.03)
    turns_rad = weights @ np.cross(MODEL.mean_mm, centred_mm) / 50**2
    assert np.abs(turns_rad).max() < 1e-4


@pytest.mark.parametrize(
    ("action", "point", "axis", "least_mm"),
    [
        ("jaw_drop", 8, 1, 20),
        ("smile", 54, 1, -8),
        ("lip_stretch", 54, 0, 3),
        ("lip_pucker", 54, 0, -3),
        ("lip_corner_drop", 54, 1, 3),
        ("upper_lip_raise", 51, 1, -2),
        ("lower_lip_drop", 57, 1, 2),
        ("inner_brow_raise", 22, 1, -3),
        ("outer_brow_raise", 25, 1, -2),
        ("brow_lower", 23, 1, 2),
        ("blink_left", 44, 1, 7),
        ("blink_right", 37, 1, 7),
    ],
)
def test_each_action_does_what_its_name_says(action, point, axis, least_mm):
    moves_mm = landmark_map("ibug68").interpolate(MODEL.vertices_mm(None, actions(action)))
    moves_mm -= landmark_map("ibug68").interpolate(MODEL.mean_mm)
    assert moves_mm[point, axis] / least_mm > 1


def test_lips_touch_at_rest_for_every_shape():
    points_mm = landmark_map("ibug68").interpolate(MODEL.vertices_mm(SHAPES))
    assert np.abs(points_mm[:, 66, 1] - points_mm[:, 62, 1]).max() < 1.2


def test_eyeballs_show_between_open_lids_and_a_blink_hides_them():
    eyeballs = np.concatenate(parts()[1:])
    for shape in SHAPES:
        assert 150 < eyeball_area_mm2(MODEL.vertices_mm(shape), eyeballs) < 450
        shut_mm = MODEL.vertices_mm(shape, actions("blink_left", "blink_right"))
        assert eyeball_area_mm2(shut_mm, eyeballs) < 10


def test_a_short_shape_vector_uses_the_leading_directions():
    expected_mm = MODEL.mean_mm + 2 * MODEL.shape_mm[1]
    assert np.allclose(MODEL.vertices_mm([0, 2]), expected_mm, atol=1e-4)


def test_too_many_shape_values_or_too_few_actions_are_refused():
    with pytest.raises(InputError, match="999 shape values"):
        MODEL.vertices_mm(np.zeros(999))
    with pytest.raises(InputError, match="2 values for 12 actions"):
        MODEL.vertices_mm(actions=[0, 1])


def test_the_shared_model_cannot_be_changed_by_a_caller():
    with pytest.raises(ValueError, match="read-only"):
        HeadModel.default().mean_mm[0] = 0


def test_a_saved_model_comes_back_under_the_name_given(tmp_path):
    MODEL.save(tmp_path / "my.head")
    loaded = HeadModel.load(tmp_path / "my.head")
    assert loaded.action_names == ACTION_NAMES
    for name in ("mean_mm", "triangles", "shape_mm", "action_mm"):
        assert np.array_equal(getattr(loaded, name), getattr(MODEL, name))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": 99}, "format 99"),
        ({"triangles": [[0, 1, 3]]}, "triangles must be"),
        ({"shape_mm": np.zeros((1, 4, 3))}, "shape_mm"),
        ({"mean_mm": np.full((3, 3), np.nan)}, "not finite"),
        ({"action_names": np.array([{}], object)}, "not a sellion head model"),
    ],
)
def test_a_wrong_archive_is_named_with_its_cause(tmp_path, change, message):
    path = tmp_path / "head.npz"
    HeadModel(np.eye(3), [[0, 1, 2]], np.zeros((1, 3, 3)), np.zeros((12, 3, 3))).save(path)
    with np.load(path) as archive:
        arrays = dict(archive)
    np.savez(path, **arrays | change)
    with pytest.raises(InputError, match=f"head.npz: .*{message}"):
        HeadModel.load(path)


def test_a_missing_or_cut_off_file_is_named(tmp_path):
    path = tmp_path / "head.npz"
    with pytest.raises(InputError, match=r"head\.npz: No such file"):
        HeadModel.load(path)
    MODEL.save(path)
    path.write_bytes(path.read_bytes()[:50_000])
    with pytest.raises(InputError, match=r"head\.npz: .*damaged"):
        HeadModel.load(path)
