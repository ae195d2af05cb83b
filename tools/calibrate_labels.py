"""Rebuild the traits, their error and the smile classifier, then the shipped shape map."""

import argparse
from collections.abc import Callable
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from build_head_model import save_with_map
from label_samples import Look, collect
from scipy import linalg, stats
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import GammaRegressor, LogisticRegression

from sellion.fitting import HeadFitter
from sellion.geometry import Lens
from sellion.geometry.arrays import Floats, Ints
from sellion.head import ACTION_NAMES, HeadModel, landmark_map
from sellion.labels import ShapeMap, distances
from sellion.labels.calibration import SHIPPED_PATH, Calibration
from sellion.labels.traits import Aligned, Reading, traits_of_model
from sellion.tracking.finder import FaceFinder

COMPONENTS = 24
RIDGE_MM2 = 2.0
ACTION_SIGMA = 0.3  # the sets have two expressions, so the model's actions stand in for the rest
SPREAD = 1.35  # of everyone, over that of the sets' young volunteers
OTHER_DAY = 2.0  # the variance between sittings, over that between altered photos of one
FOLDS = 8
SMILE_ACTIONS = ("smile", "upper_lip_raise")

_REST_AND_ACTIONS = np.eye(len(ACTION_NAMES) + 1)[:, 1:]
_USUAL_YAW_SINE = 0.3  # most photos are nearly frontal, and the traits should suit those


class Table(NamedTuple):
    """A row for each look."""

    person: Ints
    offsets_mm: Floats
    view: Floats

    @property
    def weights(self) -> Floats:
        return np.exp(-self.view[:, 3] / (2 * _USUAL_YAW_SINE**2))

    def rows(self, chosen: Floats) -> "Table":
        person = np.unique(self.person[chosen], return_inverse=True)[1]
        return Table(person, self.offsets_mm[chosen], self.view[chosen])

    def means(self, values: Floats) -> Floats:
        """(people, D)"""
        members = np.eye(self.person.max() + 1)[self.person].T * self.weights
        return members @ values / members.sum(axis=1, keepdims=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("london", type=Path, help="the London Set, a folder for each person")
    parser.add_argument("pointing", type=Path, help="Pointing'04, a folder for each person")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    finder = FaceFinder(HeadFitter(HeadModel.default()))
    rng = np.random.default_rng(options.seed)
    calibrate(list(collect(finder, options.london, options.pointing, rng)), options.seed)
    save_with_map(HeadModel.default(), options.seed)


def calibrate(looks: list[Look], seed: int) -> None:
    model, rng = HeadModel.default(), np.random.default_rng(seed)
    fitter = HeadFitter(model)
    # The focal length is often a guess: from a wide lens at arm's length to a long one.
    focals_px = [np.ptp(look.points_px[:, 1]) * 1.1 * 7 ** rng.random() for look in looks]
    fits = [
        fitter.fit(look.points_px, Lens(focal_px).for_size(look.side_px, look.side_px))
        for look, focal_px in zip(looks, focals_px, strict=True)
    ]
    actions = np.minimum([fit.estimate.coefficients for fit in fits], 1)
    smile_per_action = _smile_classifier(looks, actions)
    smiles = stats.logistic.cdf(actions @ smile_per_action[:-1] + smile_per_action[-1])

    face_mm, twins = _average_face(looks, model)
    aligned = [Aligned.of(look.points_px, face_mm) for look in looks]
    table = Table(
        np.unique([look.person for look in looks], return_inverse=True)[1],
        np.array([_symmetric(seen.offsets_mm, twins) for seen in aligned]),
        np.array([seen.view for seen in aligned]),
    )
    components = np.linalg.eigh(table.offsets_mm.T @ table.offsets_mm)[1][:, -COMPONENTS:]
    acted_mm = landmark_map("mediapipe468").interpolate(model.vertices_mm(None, _REST_AND_ACTIONS))
    acted = np.array([Aligned.of(face, face_mm).offsets_mm for face in acted_mm]) @ components
    acted = ACTION_SIGMA * (acted[1:] - acted[0])
    # A smile on the web is broader than a posed one, so these count a second time.
    smiled = _smiles_mm(looks, table) @ components
    unsampled = acted.T @ acted + smiled.T @ smiled / len(smiled) + RIDGE_MM2 * np.eye(COMPONENTS)
    discriminants = partial(_discriminants, components=components, unsampled=unsampled)
    per_mm, per_view = discriminants(table)
    traits = table.offsets_mm @ per_mm.T + table.view @ per_view.T

    unseen = _traits_of_unseen_people(table, discriminants, traits)
    squares = ((unseen - table.means(unseen)[table.person]) ** 2).mean(axis=1)
    cues = np.array([a.cues(f.misfit, s) for a, f, s in zip(aligned, fits, smiles, strict=True)])
    noise = GammaRegressor(alpha=1e-4, fit_intercept=False, max_iter=1000).fit(cues, squares)

    known = Calibration(
        face_mm, per_mm, per_view, np.eye(2, 3), noise.coef_, np.ones(2), smile_per_action
    )
    from_mesh = _mesh_to_network(known, model, traits[table.weights > 0.5])
    known = replace(known, traits_from_mesh=from_mesh)
    _save(known)
    law = _distance_law(ShapeMap.train(model, seed=seed), table, unseen, noise.predict(cues), rng)
    log_variance_per_cue = noise.coef_.copy()
    log_variance_per_cue[0] += np.log(OTHER_DAY)
    _save(replace(known, distance_law=law, log_variance_per_cue=log_variance_per_cue))
    print(f"{len(looks)} looks at {table.person.max() + 1} people; distance law {law.round(2)}")


def _smile_classifier(looks: list[Look], actions: Floats) -> Floats:
    """Many people's posed smile is too faint to be called happy, so the broader half is used."""
    people = np.array([look.person for look in looks])
    neutral, smiling = (np.array([look.smiles is mood for look in looks]) for mood in (False, True))
    smile = actions[:, ACTION_NAMES.index("smile")]
    names = np.unique(people[smiling])
    breadths = np.array([smile[smiling & (people == name)].mean() for name in names])
    happy = smiling & np.isin(people, names[breadths > np.median(breadths)])
    used, told = np.isin(ACTION_NAMES, SMILE_ACTIONS), neutral | happy
    classifier = LinearDiscriminantAnalysis(priors=[0.5, 0.5])
    classifier.fit(actions[told][:, used], happy[told])
    weights = np.zeros(len(ACTION_NAMES))
    weights[used] = classifier.coef_[0]
    # Its boundary is kept, but its confidence is set on every smile, the faint ones too.
    known = neutral | smiling
    odds = classifier.decision_function(actions[known][:, used])[:, None]
    slope = LogisticRegression(fit_intercept=False).fit(odds, smiling[known]).coef_[0]
    return slope * np.r_[weights, classifier.intercept_]


def _smiles_mm(looks: list[Look], table: Table) -> Floats:
    """(people, 468 * 3): how each one's landmarks move when they smile."""
    moods = (
        table.rows(np.array([look.smiles is mood for look in looks])) for mood in (True, False)
    )
    smiling_mm, neutral_mm = (mood.means(mood.offsets_mm) for mood in moods)
    return smiling_mm - neutral_mm


def _average_face(looks: list[Look], model: HeadModel) -> tuple[Floats, Ints]:
    """The (468, 3) face, and each point's twin on the other side."""
    face_mm = landmark_map("mediapipe468").interpolate(model.mean_mm).astype(float)
    face_mm -= face_mm.mean(axis=0)
    offsets_mm = np.mean([Aligned.of(look.points_px, face_mm).offsets_mm for look in looks], axis=0)
    face_mm += offsets_mm.reshape(-1, 3)
    twins = np.linalg.norm(face_mm[:, None] - face_mm * [-1, 1, 1], axis=2).argmin(axis=1)
    return _symmetric(face_mm, twins).reshape(-1, 3), twins


def _symmetric(points_mm: Floats, twins: Ints) -> Floats:
    """Only this part is used, so that a mirrored photo has the same label."""
    points_mm = points_mm.reshape(-1, 3)
    return (points_mm + points_mm[twins] * [-1, 1, 1]).ravel() / 2


def _discriminants(table: Table, components: Floats, unsampled: Floats) -> tuple[Floats, Floats]:
    """Fisher's two, as weights of the offsets and of the view, after the view is regressed out.

    `unsampled` is the covariance of errors that the table does not show.
    """
    values = np.c_[table.offsets_mm @ components, table.view[:, 1:]]
    means = table.means(values)
    roots = np.sqrt(table.weights / table.weights.sum())[:, None]
    errors, views = np.split((values - means[table.person]) * roots, [COMPONENTS], axis=1)
    per_view = np.linalg.lstsq(views, errors)[0]
    errors = errors - views @ per_view
    unturned = np.vstack([np.eye(COMPONENTS), -per_view])
    within = errors.T @ errors + unsampled
    axes = linalg.eigh(np.cov((means @ unturned).T), within)[1][:, :-3:-1]
    axes = unturned @ (axes * np.sign(axes[np.abs(axes).argmax(axis=0), [0, 1]]))
    centre = means.mean(axis=0) @ axes
    return (components @ axes[:COMPONENTS]).T, np.c_[-centre, axes[COMPONENTS:].T]


def _traits_of_unseen_people(
    table: Table, discriminants: Callable[[Table], tuple[Floats, Floats]], traits: Floats
) -> Floats:
    """Each look's traits by discriminants that were fitted without its person."""
    unseen = np.empty_like(traits)
    for fold in range(FOLDS):
        out = table.person % FOLDS == fold
        per_mm, per_view = discriminants(table.rows(~out))
        own = table.offsets_mm @ per_mm.T + table.view @ per_view.T
        unseen[out] = own[out] @ linalg.orthogonal_procrustes(own[~out], traits[~out])[0]
    return unseen


def _mesh_to_network(known: Calibration, model: HeadModel, seen: Floats) -> Floats:
    """The least distortion that gives the model's heads the mean and spread of real photos.

    The spread is made alike for both traits, so that a cell is as long as it is wide.
    """
    mean, per_shape = traits_of_model(model, known)
    wanted = SPREAD**2 * seen.var(axis=0).max() * np.eye(2)
    root = linalg.sqrtm(per_shape @ per_shape.T)
    gain = linalg.inv(root) @ linalg.sqrtm(root @ wanted @ root) @ linalg.inv(root)
    return np.c_[gain, seen.mean(axis=0) - gain @ mean]


def _distance_law(
    shape_map: ShapeMap, table: Table, traits: Floats, variances: Floats, rng: np.random.Generator
) -> Floats:
    """Student's t in 2D, fitted to the far end of the distances between one person's looks."""
    placed = (shape_map.place(Reading(*look)) for look in zip(traits, variances, strict=True))
    labels = np.array([label.as_array() for label in placed])
    a, b = rng.integers(len(labels), size=(2, 3_000_000))
    same = (table.person[a] == table.person[b]) & (a != b)
    hit_rates = np.array([0.8, 0.9, 0.95, 0.98, 0.99, 0.995, 0.999])
    seen = np.quantile(distances(labels[a[same]], labels[b[same]]), hit_rates)
    freedoms = np.geomspace(2, 100, 60)
    unit = np.sqrt(2 * stats.f.ppf(hit_rates, 2, freedoms[:, None]))
    best = np.log(seen / unit).std(axis=1).argmin()
    return np.array([(seen / unit[best]).max(), freedoms[best]])


def _save(known: Calibration) -> None:
    np.savez(SHIPPED_PATH, **asdict(known))
    Calibration.shipped.cache_clear()


if __name__ == "__main__":
    main()
