"""The index: a binary k-means tree for each landmark type, and voting (section III-E).

The paper indexes places in a head crop. Here places are complex numbers in the frame of two
anchor landmarks, which puts the first at 0 and the second at 1, wherever the head is and whatever
its size. Each pair of anchors has its own forest.
"""

import math
from typing import NamedTuple

import numpy as np

from sellion.compiled import kernel
from sellion.fitting.hypotheses.candidates import GENUINE_SHARE, Candidates
from sellion.fitting.hypotheses.prototypes import GROUPS
from sellion.geometry.arrays import Bools, Floats, Ints

MIN_BASE_MM = 20.0
_HEIGHT = 7
_LEAVES = 2**_HEIGHT
_MAX_PER_MM = 1 / 100  # the nearest head is 100 mm from the lens


class Views(NamedTuple):
    """T landmarks of the mean head under P pose prototypes."""

    xy_mm: Floats
    """(T, 2, P)"""
    is_seen: Bools
    """(T, P)"""
    reach_mm: Floats
    """(T,) how far from there another shape, or a detector's noise, may put the landmark."""
    groups: Ints
    """(P,) in ascending order."""


class Forest(NamedTuple):
    splits: Floats
    """(T, leaves, 3): node n, from 1, sends a place with ax + by > c to 2n + 1, else to 2n."""
    boxes: Floats
    """(T, leaves + 1, 4): left, top, right and bottom of what each leaf, then the tree, accepts."""
    voted: Ints
    """(T, leaves): a bit for each group of hypotheses that puts the landmark near the leaf."""
    window: Floats
    """(T, groups): the area in which a candidate votes for a group; 0 for a hidden landmark."""
    base_mm: Floats
    """(groups,) between the anchors; 0 where they cannot be used."""


def grow_forest(views: Views, first: int, second: int) -> Forest:
    places_mm = views.xy_mm[:, 0] + 1j * views.xy_mm[:, 1]
    bases_mm = places_mm[second] - places_mm[first]
    usable = views.is_seen[first] & views.is_seen[second] & (abs(bases_mm) > MIN_BASE_MM)
    groups, bases_mm = views.groups[usable], bases_mm[usable]
    places = (places_mm[:, usable] - places_mm[first, usable]) / bases_mm
    # An anchor's own error moves the frame, the more so the further from the other anchor.
    reach_mm = views.reach_mm
    slip_mm = abs(1 - places) ** 2 * reach_mm[first] ** 2 + abs(places) ** 2 * reach_mm[second] ** 2
    reaches = np.sqrt(reach_mm[:, None] ** 2 + slip_mm) / abs(bases_mm)
    points = np.array(np.stack([places.real, places.imag, reaches], axis=2), np.float32, order="C")
    types = len(points)
    members = np.maximum(np.bincount(groups, minlength=GROUPS), 1)
    forest = Forest(
        np.zeros((types, _LEAVES, 3), np.float32),
        np.tile(np.array([1, 1, -1, -1], np.float32) * np.inf, (types, _LEAVES + 1, 1)),
        np.zeros((types, _LEAVES), np.int64),
        np.zeros((types, GROUPS), np.float32),
        np.array(np.bincount(groups, abs(bases_mm), GROUPS) / members, np.float32),
    )
    is_seen = np.ascontiguousarray(views.is_seen[:, usable])
    is_seen[[first, second]] = False
    for t in np.flatnonzero(is_seen.any(axis=1)).tolist():
        seen, seen_groups = points[t][is_seen[t]], groups[is_seen[t]]
        leaves = np.ones(len(seen), np.int64)
        _split(seen, leaves, forest.splits[t], np.zeros((2 * _LEAVES, 3)))
        extents = np.zeros((GROUPS, 6))
        _fill(
            seen, leaves, seen_groups, extents, forest.boxes[t], forest.voted[t], forest.window[t]
        )
    return forest


@kernel
def _split(points: Floats, nodes: Ints, splits: Floats, sums: Floats) -> None:
    """Halve every node of a level at once: across x or y by turns, then by two steps of 2-means."""
    for level in range(_HEIGHT + 1):
        first = 1 << max(level - 1, 0)
        for step in range(3 if level else 1):
            for child in range(2 * first, 4 * first):
                sums[child, 0] = sums[child, 1] = sums[child, 2] = 0
            for i in range(len(points)):
                node = _child(splits, nodes[i], points[i, 0], points[i, 1]) if level else 1
                sums[node, 0] += points[i, 0]
                sums[node, 1] += points[i, 1]
                sums[node, 2] += 1
                if step == 2:
                    nodes[i] = node
            for node in range(first, 2 * first if level and step < 2 else first):
                left, right = sums[2 * node], sums[2 * node + 1]
                if left[2] and right[2]:
                    ax, ay = left[0] / left[2], left[1] / left[2]
                    bx, by = right[0] / right[2], right[1] / right[2]
                    splits[node, 0], splits[node, 1] = bx - ax, by - ay
                    splits[node, 2] = (bx * bx + by * by - ax * ax - ay * ay) / 2
        for node in range(1 << level, min(2 << level, _LEAVES)):
            splits[node, level % 2] = 1
            splits[node, 2] = sums[node, level % 2] / (sums[node, 2] + 1e-9)


@kernel
def _child(splits: Floats, node: int, x: float, y: float) -> int:
    return 2 * node + (1 if splits[node, 0] * x + splits[node, 1] * y > splits[node, 2] else 0)


@kernel
def _fill(
    points: Floats,
    leaves: Ints,
    groups: Ints,
    extents: Floats,
    boxes: Floats,
    voted: Ints,
    window: Floats,
) -> None:
    """Give each leaf the groups that have a member in it, or are within reach of its middle."""
    for i in range(len(points)):
        x, y, reach = points[i, 0], points[i, 1], points[i, 2]
        voted[leaves[i] - _LEAVES] |= 1 << groups[i]
        for leaf in (leaves[i] - _LEAVES, _LEAVES):
            for axis in range(2):
                boxes[leaf, axis] = min(boxes[leaf, axis], points[i, axis] - reach)
                boxes[leaf, 2 + axis] = max(boxes[leaf, 2 + axis], points[i, axis] + reach)
        for k, value in enumerate((1.0, x * 1.0, y * 1.0, x * x + y * y + 0.0, reach * 1.0)):
            extents[groups[i], k] += value
    for group in range(GROUPS):
        count = extents[group, 0]
        if count:
            x, y = extents[group, 1] / count, extents[group, 2] / count
            reach = math.sqrt(
                (extents[group, 4] / count) ** 2 + 2 * (extents[group, 3] / count - x * x - y * y)
            )
            window[group] = math.pi * reach * reach
            for leaf in range(_LEAVES):
                dx = (boxes[leaf, 0] + boxes[leaf, 2]) / 2 - x
                dy = (boxes[leaf, 1] + boxes[leaf, 3]) / 2 - y
                if dx * dx + dy * dy < reach * reach:
                    voted[leaf] |= 1 << group


@kernel
def vote(
    forest: Forest, seen: Candidates, voters: Ints, first: int, second: int, best: Floats
) -> None:
    """Try every candidate for the first anchor with every one for the second.

    `best` is (K, 4): the K highest odds, each with its two candidates and its group. A vote
    counts by how unlikely clutter was to cast it, or the largest head would always win.
    """
    xy, starts, boxes = seen.on_plane, seen.starts, forest.boxes
    scores = np.empty(GROUPS)
    for i in range(starts[first], starts[first + 1]):
        for j in range(starts[second], starts[second + 1]):
            dx, dy = xy[0, j] - xy[0, i], xy[1, j] - xy[1, i]
            base_squared = dx * dx + dy * dy
            if not base_squared > 0:
                continue
            dx, dy = dx / base_squared, dy / base_squared
            for group in range(GROUPS):
                fits = base_squared < (_MAX_PER_MM * forest.base_mm[group]) ** 2
                scores[group] = 1 if fits else 0
            for t in voters:
                voted = 0
                for k in range(starts[t], starts[t + 1]):
                    u, v = xy[0, k] - xy[0, i], xy[1, k] - xy[1, i]
                    x, y = u * dx + v * dy, v * dx - u * dy
                    if _holds(boxes, t, _LEAVES, x, y):
                        node = 1
                        while node < _LEAVES:
                            node = _child(forest.splits[t], node, x, y)
                        if _holds(boxes, t, node - _LEAVES, x, y):
                            voted |= forest.voted[t, node - _LEAVES]
                density = np.float32((starts[t + 1] - starts[t]) * base_squared / seen.area)
                for group in range(GROUPS):
                    chance = density * forest.window[t, group]
                    hit = np.float32(1) + np.float32(GENUINE_SHARE) / chance
                    odds = hit if (voted >> group) & 1 else np.float32(1 - GENUINE_SHARE)
                    scores[group] *= odds if chance > 0 else np.float32(1)
            _keep(best, scores, i, j)


@kernel
def _holds(boxes: Floats, t: int, leaf: int, x: float, y: float) -> bool:
    across = (boxes[t, leaf, 0] < x) & (x < boxes[t, leaf, 2])
    return bool(across & (boxes[t, leaf, 1] < y) & (y < boxes[t, leaf, 3]))


@kernel
def _keep(best: Floats, scores: Floats, i: int, j: int) -> None:
    """Put a pair's best group in place of the weakest entry."""
    group = weakest = 0
    for other in range(GROUPS):
        if scores[other] > scores[group]:
            group = other
    for other in range(len(best)):
        if best[other, 0] < best[weakest, 0]:
            weakest = other
    if scores[group] > best[weakest, 0]:
        best[weakest, 0], best[weakest, 1] = scores[group], i
        best[weakest, 2], best[weakest, 3] = j, group


@kernel
def best_member(
    views: Views,
    members: tuple[int, int],
    seen: Candidates,
    voters: Ints,
    anchors: tuple[int, int],
    pair: tuple[int, int],
) -> int:
    """Of one group's prototypes, the one whose landmarks fall nearest to candidates."""
    xy, xy_mm = seen.on_plane, views.xy_mm
    (a, b), (i, j), (first, last) = anchors, pair, members
    dx, dy = xy[0, j] - xy[0, i], xy[1, j] - xy[1, i]
    dx, dy = dx / (dx * dx + dy * dy), dy / (dx * dx + dy * dy)
    costs = np.zeros(last - first, np.float32)
    for t in voters:
        # The candidate is chosen once, by the first member, which keeps large groups cheap.
        least, near_x, near_y = np.inf, 0.0, 0.0
        for k in range(seen.starts[t], seen.starts[t + 1]):
            u, v = xy[0, k] - xy[0, i], xy[1, k] - xy[1, i]
            x, y = np.float64(u * dx + v * dy), np.float64(v * dx - u * dy)
            miss = _miss_mm2(xy_mm, a, b, t, first, x, y)
            if miss < least:
                least, near_x, near_y = miss, x, y
        limit_mm2 = (2 * views.reach_mm[t]) ** 2
        for p in range(len(costs)):
            costs[p] += min(_miss_mm2(xy_mm, a, b, t, first + p, near_x, near_y), limit_mm2)
    best = 0
    for p in range(len(costs)):
        if costs[p] < costs[best]:
            best = p
    return int(first + best)


@kernel
def _miss_mm2(xy_mm: Floats, a: int, b: int, t: int, p: int, x: float, y: float) -> float:
    base_x, base_y = xy_mm[b, 0, p] - xy_mm[a, 0, p], xy_mm[b, 1, p] - xy_mm[a, 1, p]
    across = xy_mm[a, 0, p] + x * base_x - y * base_y - xy_mm[t, 0, p]
    down = xy_mm[a, 1, p] + x * base_y + y * base_x - xy_mm[t, 1, p]
    return across * across + down * down  # type: ignore[no-any-return]
