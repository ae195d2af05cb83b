"""Rebuild the embedded recogniser's whitening and its calibration from the London Set.

Sixty people are too few to say how thousands of numbers vary together. But they say it well for
numbers that lie near each other on the face, so covariances are faded out with distance.
"""

import argparse
from pathlib import Path

import numpy as np
from hardships import OWN, samples
from scipy import linalg

from sellion.identity.recognisers import Calibration
from sellion.identity.recognisers.descriptors import FAMILIES, cell_places_mm, describe
from sellion.identity.recognisers.embedded import WHITENING_PATH, Whitening

DIMENSIONS = 512
FOLDS = 3
CHECKED_PEOPLE = 1000  # by `sellion evaluate identify` on LFW, which is not fitted on

RIDGE = 0.35
WITHIN_REACH_MM, WITHIN_FAR_SHARE = 30.0, 0.55
BETWEEN_REACH_MM = 12.0


def fit_whitening(descriptors, people) -> Whitening:
    """The directions in which people differ most, in units of how one person's photos differ."""
    mean, scales = descriptors.mean(axis=0), _scales(descriptors)
    used = scales > 0
    points = (descriptors - mean)[:, used] * scales[used]
    _, owners = np.unique(people, return_inverse=True)
    centres = np.array([points[owners == i].mean(axis=0) for i in range(owners.max() + 1)])
    places_mm = np.vstack([cell_places_mm(family) for family in FAMILIES])[used].astype(np.float32)
    apart_mm2 = sum((along[:, None] - along) ** 2 for along in places_mm.T)

    def faded(rows, reach_mm, far_share):
        near = np.exp(-np.minimum(apart_mm2 / (2 * reach_mm**2), 20))
        return rows.T @ rows / len(rows) * (far_share + (1 - far_share) * near)

    within = faded(points - centres[owners], WITHIN_REACH_MM, WITHIN_FAR_SHARE)
    within[np.diag_indices_from(within)] += RIDGE
    leading = len(within) - DIMENSIONS, len(within) - 1
    _, vectors = linalg.eigh(faded(centres, BETWEEN_REACH_MM, 0), within, subset_by_index=leading)
    projection = np.zeros((DIMENSIONS, len(mean)), np.float32)
    projection[:, used] = vectors.T[::-1] * scales[used]
    return Whitening(mean, projection)


def _scales(descriptors):
    """Every family gets the same mean variance; cells outside the face get none."""
    ends = np.cumsum([len(cell_places_mm(family)) for family in FAMILIES])
    scales = []
    for spreads in np.split(descriptors.std(axis=0), ends[:-1]):
        varies = spreads > np.median(spreads) / 4
        scales.append(varies / np.sqrt(np.mean(spreads[varies] ** 2)))
    return np.concatenate(scales)


def calibrate(descriptors, people, settings) -> Calibration:
    """From strangers whom the whitening has not seen, a third of the people at a time."""
    apart, crowds = [], []
    for fold in range(FOLDS):
        unseen = people % FOLDS == fold
        fitted = ~unseen & (settings == OWN)
        templates = fit_whitening(descriptors[fitted], people[fitted])(descriptors[unseen])
        templates /= np.linalg.norm(templates, axis=1, keepdims=True)
        scores, who, setting = templates @ templates.T, people[unseen], settings[unseen]
        is_other = who[:, None] != who
        is_alike = is_other & (setting[:, None] == setting) & (setting != OWN)
        apart.append(scores[np.triu(is_other & ~is_alike)])
        crowds.append(scores[setting != OWN].mean(axis=1, where=is_alike[setting != OWN]))
    tail, crowds = Calibration.from_scores(np.concatenate(apart)), np.concatenate(crowds)
    # Photos from one source always have something in common, if only that they are not London's.
    # So the tail is moved up by what sharing a setting adds on average; `lift` sees to the rest.
    usual, alike = np.quantile(crowds, [0.8, 0.95]).tolist()
    return Calibration(
        tail.centre + float(crowds.mean()), tail.spread, CHECKED_PEOPLE, usual, alike
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("london", type=Path, help="the folder of the London Set")
    rows = [
        (describe(face), person, setting)
        for face, person, setting in samples(parser.parse_args().london, 5, 3)
    ]
    descriptors, people, settings = map(np.array, zip(*rows, strict=True))
    calibration = calibrate(descriptors, people, settings)
    own = settings == OWN
    fit_whitening(descriptors[own], people[own]).save(WHITENING_PATH, calibration)
    print(f"{len(rows)} faces of {len(set(people))} people: {calibration}")


if __name__ == "__main__":
    main()
