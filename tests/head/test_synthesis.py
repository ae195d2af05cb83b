import numpy as np
import pytest
import trimesh
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation

from sellion.errors import InputError
from sellion.head import HeadModel
from sellion.head.dimensions import DIMENSIONS, measure, measure_points, survey_points
from sellion.head.survey import Survey, read_survey
from sellion.head.synthesis import synthesise

SURVEY = read_survey()
MODEL = HeadModel.default()


def survey_of(name, mean_mm, sd_mm):
    means_mm, sds_mm = np.full((2, 1), float(mean_mm)), np.full((2, 1), float(sd_mm))
    return Survey((name,), means_mm, sds_mm, np.eye(1), np.array([True]))


def test_dimensions_ignore_pose_and_follow_scale():
    moved_mm = 1.1 * Rotation.from_rotvec([0.3, -1, 0.5]).apply(MODEL.vertices_mm()) + 40
    assert np.allclose(measure(moved_mm, DIMENSIONS), 1.1 * measure(MODEL.mean_mm, DIMENSIONS))


def test_fixed_points_agree_with_a_tape_and_calipers_on_the_mesh():
    for shape in np.random.default_rng(0).standard_normal((5, len(MODEL.shape_mm))):
        vertices_mm = MODEL.vertices_mm(shape)
        mesh = trimesh.Trimesh(vertices_mm, MODEL.triangles, process=False)
        section_mm = trimesh.intersections.mesh_plane(mesh, [0, 1, 0], [0, -24, 0]).reshape(-1, 3)
        around_mm, breadth_mm = measure(vertices_mm, ["head_circumference", "head_breadth"])
        assert ConvexHull(section_mm[:, ::2]).area == pytest.approx(around_mm, rel=0.015)
        assert np.ptp(section_mm[:, 0]) == pytest.approx(breadth_mm, rel=0.03)


def test_each_head_gets_the_direct_dimensions_drawn_for_it():
    population = synthesise(SURVEY, 200, seed=3)
    drawn_mm = SURVEY.draw_mm(population.female, np.random.default_rng(3))
    misses_mm = measure(population.vertices_mm(slice(None)), SURVEY.names) - drawn_mm
    assert np.abs(misses_mm[:, SURVEY.direct]).max() < 0.3


def test_heads_from_the_shipped_model_measure_like_the_survey():
    shapes = np.random.default_rng(0).standard_normal((10_000, len(MODEL.shape_mm)))
    points = survey_points()
    offsets_mm = np.tensordot(shapes, points.interpolate(MODEL.shape_mm), 1)
    direct = SURVEY.direct
    lengths_mm = measure_points(points.interpolate(MODEL.mean_mm) + offsets_mm, SURVEY.names)
    mean_mm, covariance = SURVEY.pooled()
    sd_mm = np.sqrt(np.diag(covariance))
    assert np.abs(lengths_mm.mean(axis=0) - mean_mm)[direct].max() < 1
    assert np.abs(lengths_mm.std(axis=0) / sd_mm - 1)[direct].max() < 0.15
    misses = np.corrcoef(lengths_mm.T) - covariance / np.outer(sd_mm, sd_mm)
    assert np.abs(misses[direct][:, direct]).max() < 0.1


def test_a_seed_fixes_the_population():
    first, again, other = (synthesise(SURVEY, 10, seed).amounts for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.allclose(first, other)


def test_another_survey_gives_another_model():
    model = synthesise(survey_of("bipupil_breadth", 58, 2), 1000).model()
    heads_mm = model.mean_mm + model.shape_mm
    (mean_mm,) = measure(model.mean_mm, ["bipupil_breadth"])
    assert mean_mm == pytest.approx(58, abs=0.3)
    sd_mm = np.linalg.norm(measure(heads_mm, ["bipupil_breadth"]) - mean_mm)
    assert sd_mm == pytest.approx(2, rel=0.1)


def test_no_move_passes_its_bound():
    population = synthesise(survey_of("bigonial_breadth", 170, 20), 20)
    moved_mm = population.template.mean_mm + (
        population.amounts[:, -1, None, None] * population.fields_mm[-1]
    )
    changes_mm = measure(moved_mm, ["bigonial_breadth"]) - measure(
        population.template.mean_mm, ["bigonial_breadth"]
    )
    assert changes_mm.max() == pytest.approx(25, abs=0.1)


def test_a_population_of_one_is_refused():
    with pytest.raises(InputError, match="not 1"):
        synthesise(SURVEY, 1)
