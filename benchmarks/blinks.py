"""Blinks as the frames at which a track's eyes are most closed."""

from collections.abc import Sequence

from scipy.signal import find_peaks

from benchmarks.sightings import Sighting

TOLERANCE_FRAMES = 2
# Eyes that reopen within this are blinking, not squinting or looking down.
WINDOW_FRAMES = 15
# How far the eyes must close, as a share of an open eye.
CLEAR_DIP = 0.25
NOTICEABLE_DIP = 0.2


def find(track: Sequence[Sighting], dip: float) -> list[int]:
    closure = [1 - sighting.eyes_open for sighting in track]
    peaks, _ = find_peaks(closure, prominence=dip, wlen=WINDOW_FRAMES, distance=4)
    return [track[index].frame for index in peaks]


def count_shared(track: Sequence[Sighting], other: Sequence[Sighting]) -> tuple[int, int]:
    """How many of a track's clear blinks the other shows too, and how many it has.

    The other's dip may be shallower, or a blink near the threshold would be a coin toss.
    """
    clear, shown = find(track, CLEAR_DIP), find(other, NOTICEABLE_DIP)
    return sum(any(abs(a - b) <= TOLERANCE_FRAMES for b in shown) for a in clear), len(clear)
