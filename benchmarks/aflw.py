"""Pose from single photos, against the labels of AFLW2000."""

from collections.abc import Sequence

import numpy as np
from scipy.stats import spearmanr

import sellion
from benchmarks import peer, sightings
from benchmarks.context import Context
from benchmarks.figures import Figure, at_least, at_most
from benchmarks.footage import gather_photos
from benchmarks.sightings import Sighting
from sellion.evaluate import aflw
from sellion.evaluate.aflw import LARGEST_ANGLE_DEG, LENS, Label, Score, read_label

YAW_BANDS_DEG = {(0, 30): at_most(2.0), (30, 60): None, (60, 99): None}
# Enough that a bystander never takes the labelled face's place.
PEER_MAX_FACES = 8


def score(labels: Sequence[Label], faces: Sequence[Sequence[Sighting]]) -> Score:
    picked = [sightings.pick(seen, label.marked) for seen, label in zip(faces, labels, strict=True)]
    return aflw.score(labels, [face.camera_from_head if face else None for face in picked])


def by_confidence(
    labels: Sequence[Label], faces: Sequence[Sequence[sellion.Face]], ours: Score
) -> list[Figure]:
    """Whether `confidence` ranks the geodesic error."""
    confidences = []
    for seen, label in zip(faces, labels, strict=True):
        if picked := sightings.pick(map(sightings.of_face, seen), label.marked):
            confidences.append(seen[picked.face_id].confidence)
    errors_deg = ours.geodesic_deg[ours.found]
    fifths = np.array_split(errors_deg[np.argsort(confidences)[::-1]], 5)
    name = "AFLW2000: geodesic error of the {} fifth by confidence"
    ranks = "highest", "second", "third", "fourth", "lowest"
    figures = [
        Figure(name.format(r), f.mean(), None, "°") for r, f in zip(ranks, fifths, strict=True)
    ]
    correlation = spearmanr(confidences, errors_deg).statistic
    return [
        *figures,
        Figure("AFLW2000: Spearman's correlation of confidence and error", correlation),
    ]


def run(context: Context) -> list[Figure]:
    paths = sorted(context.data.glob("aflw2000/*.mat"))[:: 10 if context.quick else 1]
    labels = [x for x in map(read_label, paths) if np.abs(x.xyz_deg).max() <= LARGEST_ANGLE_DEG]
    folder = gather_photos(context, "aflw2000", [label.photo for label in labels])
    peer_faces = sightings.by_frame(peer.sightings(context, folder, max_faces=PEER_MAX_FACES))
    our_faces = [sellion.analyze(label.photo, camera=LENS) for label in labels]
    ours = score(labels, [[sightings.of_face(face) for face in faces] for faces in our_faces])
    theirs = score(labels, [peer_faces.get(index, []) for index in range(len(labels))])

    for name, side in (("sellion", ours), ("peer", theirs)):
        context.log(
            f"{name:8} pitch, yaw, roll errors {np.nanmean(side.errors_deg, axis=0).round(2)}; "
            f"constant rotation about x, y, z {side.offset.as_rotvec(degrees=True).round(2)}"
        )

    def found(name, among, target=None):
        shares = (100 * side.found[among].mean() for side in (ours, theirs))
        return Figure(f"AFLW2000{name}: found, of {among.sum()}", *shares, "%", target)

    def error(name, among, target=None):
        errors_deg = (side.error_deg(among) for side in (ours, theirs))
        return Figure(f"AFLW2000{name}: mean absolute error", *errors_deg, "°", target)

    everyone = np.ones(len(labels), bool)
    figures = [found("", everyone, at_least(99)), error("", everyone, at_most(3.5))]
    figures.append(error(", faces that both find", ours.found & theirs.found))
    yaws_deg = np.array([abs(label.xyz_deg[1]) for label in labels])
    for (low, high), target in YAW_BANDS_DEG.items():
        name, band = f", yaw {low}° to {high}°", (low <= yaws_deg) & (yaws_deg < high)
        figures += [found(name, band), error(name, band, target)]
        geodesics_deg = (np.nanmean(side.geodesic_deg[band]) for side in (ours, theirs))
        figures.append(Figure(f"AFLW2000{name}: geodesic error", *geodesics_deg, "°"))
    figures += by_confidence(labels, our_faces, ours)
    offsets_deg = (np.degrees(side.offset.magnitude()) for side in (ours, theirs))
    return [*figures, Figure("AFLW2000: the constant rotation", *offsets_deg, "°", at_most(5))]
