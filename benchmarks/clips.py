"""Agreement with the peer on real clips, which have no true poses.

The peer against itself on the mirrored clip stands beside us, to show what agreement is possible.
"""

import itertools
from collections import Counter
from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from benchmarks import blinks, peer, sightings
from benchmarks.context import Context
from benchmarks.figures import Figure, at_least, at_most
from benchmarks.sightings import Sighting
from sellion.evaluate.aflw import head_frame_offset
from sellion.geometry.arrays import Floats

CHANGE_FRAMES = 3
# The peer has no ids. It has the same face while its box stays in place, or returns there soon.
SAME_FACE_OVERLAP, SAME_FACE_GAP_S = 0.3, 0.5


@dataclass(frozen=True)
class Pairing:
    """One face as the peer followed it, and the other side's sightings of it by frame."""

    track: list[Sighting]
    matches: dict[int, Sighting]

    @property
    def pairs(self) -> list[tuple[Sighting, Sighting]]:
        return [(self.matches[s.frame], s) for s in self.track if s.frame in self.matches]


def split_into_tracks(faces: list[Sighting]) -> list[list[Sighting]]:
    tracks = [faces[:1]]
    for before, face in itertools.pairwise(faces):
        stayed = face.box.overlap(before.box) >= SAME_FACE_OVERLAP
        if not stayed or face.time_s - before.time_s > SAME_FACE_GAP_S:
            tracks.append([])
        tracks[-1].append(face)
    return tracks


def pair_up(peer_faces: list[Sighting], others: list[Sighting]) -> list[Pairing]:
    frames = sightings.by_frame(others)
    return [
        Pairing(
            track,
            {s.frame: m for s in track if (m := sightings.pick(frames.get(s.frame, []), s.box))},
        )
        for track in split_into_tracks(peer_faces)
    ]


def paired_rotations(pairings: list[Pairing]) -> tuple[Rotation, Rotation]:
    pairs = [pair for pairing in pairings for pair in pairing.pairs]
    return tuple(sightings.rotations(pair[i].sight_from_head for pair in pairs) for i in (0, 1))


def mean_angle_deg(pairings: list[Pairing], offset: Rotation) -> float:
    others, peers = paired_rotations(pairings)
    return np.degrees(((others * offset).inv() * peers).magnitude()).mean()


def one_id_percent(pairings: list[Pairing]) -> float:
    counts = (Counter(match.face_id for match in p.matches.values()) for p in pairings)
    kept = sum(max(count.values(), default=0) for count in counts)
    return 100 * kept / sum(len(pairing.track) for pairing in pairings)


def change_correlations(pairings: list[Pairing], offset: Rotation) -> Floats:
    """Pearson's r between the two sides' changes of yaw, and of pitch."""
    others, peers = paired_rotations(pairings)
    angles = np.stack([r.as_euler("XYZ")[:, [1, 0]] for r in (others * offset, peers)], axis=-1)
    keys = [(i, s.frame) for i, pairing in enumerate(pairings) for _, s in pairing.pairs]
    at = dict(zip(keys, angles, strict=True))
    changes = np.array(
        [at[later] - at[i, frame] for i, frame in at if (later := (i, frame + CHANGE_FRAMES)) in at]
    )
    return np.array([np.corrcoef(changes[:, axis].T)[0, 1] for axis in (0, 1)])


def blink_counts(pairings: list[Pairing]) -> list[int]:
    """The peer's blinks that the other side shows, and all of them; then the other way round."""
    both = [(p.track, list(p.matches.values())) for p in pairings]
    counts = [(*blinks.count_shared(a, b), *blinks.count_shared(b, a)) for a, b in both]
    return np.sum(counts, axis=0).tolist()


def score(context: Context, side: str, clips: dict[str, list[Pairing]]) -> list[float]:
    everything = [pairing for pairings in clips.values() for pairing in pairings]
    offset = head_frame_offset(*paired_rotations(everything))
    context.log(
        f"{side}; constant rotation about x, y, z {offset.as_rotvec(degrees=True).round(1)}\n"
        f"{'':36} angle  own constant  one id  r yaw  r pitch  its blinks  ours confirmed"
    )
    correlations = []
    for name, pairings in clips.items():
        own_offset = head_frame_offset(*paired_rotations(pairings))
        correlations.append(change_correlations(pairings, offset))
        context.log(
            f"{name:36}{mean_angle_deg(pairings, offset):5.2f}°"
            f"{mean_angle_deg(pairings, own_offset):13.2f}°{one_id_percent(pairings):7.1f}%"
            + "{:7.2f}{:9.2f}".format(*correlations[-1])
            + "{:9}/{:<2}{:13}/{}".format(*blink_counts(pairings))
        )
    shown, its, confirmed, own = blink_counts(everything)
    return [
        mean_angle_deg(everything, offset),
        one_id_percent(everything),
        *np.mean(correlations, axis=0),
        100 * shown / its if its else np.nan,
        own - confirmed,
    ]


def run(context: Context) -> list[Figure]:
    ours, mirrored = {}, {}
    for path in sorted(context.data.glob("video/*"))[:: 7 if context.quick else 1]:
        if peer_faces := peer.sightings(context, path):
            ours[path.name] = pair_up(peer_faces, sightings.of_video(path))
            mirrored[path.name] = pair_up(peer_faces, peer.sightings(context, path, mirror=True))
    clear_blinks = sum(blink_counts(pairings)[1] for pairings in ours.values())
    rows = [
        ("mean angle from the peer's pose", "°", at_most(3.5)),
        ("the peer's frames that have one id", "%", at_least(97)),
        ("correlation of yaw changes", "", at_least(0.7)),
        ("correlation of pitch changes", "", at_least(0.7)),
        (f"the peer's {clear_blinks} blinks that are shown", "%", at_least(100)),
        ("blinks that the peer does not show", "", None),
    ]
    scores = score(context, "sellion", ours), score(context, "the peer, mirrored", mirrored)
    return [
        Figure(f"Real clips (MediaPipe: mirrored): {name}", our, their, unit, target)
        for (name, unit, target), our, their in zip(rows, *scores, strict=True)
    ]
