"""The template that synthesis starts from: MakeHuman's adults as a linear head model."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import product

import numpy as np
from makehuman import MakeHuman

from sellion.geometry.arrays import Floats
from sellion.head import ACTION_NAMES, HeadModel
from sellion.head.fields import from_sellion, mirrored
from sellion.head.pca import principal_directions

_PEOPLE = 20_000
_DIRECTIONS = 72
_SCALE = 1.05  # MakeHuman's adults are this much smaller than surveyed ones

# The face units of each action. MakeHuman's two sides differ by up to a millimetre, so the right
# is made by mirroring the left, and a unit that covers both sides counts half.
_FACE_UNITS = {
    "jaw_drop": {"jawOpen": 0.5},
    "smile": {"mouthSmileLeft": 1.0, "cheekSquintLeft": 0.3},
    "lip_stretch": {"mouthStretchLeft": 1.0},
    "lip_pucker": {"mouthPucker": 0.5},
    "lip_corner_drop": {"mouthFrownLeft": 1.0},
    "upper_lip_raise": {"mouthUpperUpLeft": 1.0},
    "lower_lip_drop": {"mouthLowerDownLeft": 1.0},
    "inner_brow_raise": {"browInnerUp": 0.5},
    "outer_brow_raise": {"browOuterUpLeft": 1.0},
    "brow_lower": {"browDownLeft": 1.0},
    "blink": {"eyeBlinkLeft": 0.8},  # in full, the upper lid passes 4 mm over the lower
}
_LIPS_TOGETHER = 0.03  # of the unit mouthClose: the base mesh has a slit between its lips

# Standard deviation of a slider whose ends are -1 and 1. The first matching prefix counts.
_SLIDER_SD = {
    "head/head-trans": 0.0,  # these two move the head on the neck: pose, not shape
    "head/head-angle": 0.0,
    "head/head-scale": 0.15,
    "head/": 0.12,
    "chin/": 0.18,
    "ears/": 0.15,
    "forehead/": 0.15,
    "eyes/eye-height": 0.15,
    "eyes/": 0.25,
    "mouth/mouth-angles": 0.15,  # more would pass for a smile
    "mouth/": 0.22,
    "neck/neck-double": 0.3,
    "neck/": 0.0,
    "asym/asymm": 0.0,  # the trunk
    "asym/": 0.12,
    "": 0.22,
}
_FOLDERS = [
    "asym",
    "cheek",
    "chin",
    "ears",
    "eyebrows",
    "eyes",
    "forehead",
    "head",
    "mouth",
    "neck",
    "nose",
]
_SLIDER_ENDS = {"decr", "incr", "down", "up", "in", "out", "backward", "forward", "l", "r"}
_SLIDER_ENDS |= {"concave", "convex", "compress", "uncompress"}


def build_template(source: MakeHuman, seed: int) -> HeadModel:
    """The mean adult with closed lips, its actions, and the PCA of random adults."""
    rng = np.random.default_rng(seed)
    builds = list(_builds(source, rng))
    mean_mm = source.base_mm + sum(amounts.mean() * field for amounts, field in builds)
    mean_mm = _SCALE * from_sellion(mean_mm + _LIPS_TOGETHER * source.face_unit_mm("mouthClose"))
    amounts, fields_mm = zip(*builds, *_features(source, rng), strict=True)
    shape_mm = principal_directions(
        np.array(amounts).T, _SCALE * np.array(fields_mm), mean_mm, source.triangles, _DIRECTIONS
    )
    return HeadModel(mean_mm, source.triangles, shape_mm, _SCALE * _actions_mm(source))


def _actions_mm(source: MakeHuman) -> Floats:
    actions_mm = {}
    for name, units in _FACE_UNITS.items():
        left_mm = np.sum([share * source.face_unit_mm(unit) for unit, share in units.items()], 0)
        right_mm = mirrored(left_mm, source.base_mm)
        actions_mm[name] = left_mm + right_mm
        actions_mm[f"{name}_left"], actions_mm[f"{name}_right"] = left_mm, right_mm
    return np.array([actions_mm[name] for name in ACTION_NAMES])


def _builds(source: MakeHuman, rng: np.random.Generator) -> Iterator[tuple[Floats, Floats]]:
    """Each person's share of each macro target: ancestry, sex, age, muscle and weight."""

    def blend(names: list[str], concentration: list[float]) -> dict[str, Floats]:
        return dict(zip(names, rng.dirichlet(concentration, _PEOPLE).T, strict=True))

    ancestry = blend(["african", "asian", "caucasian"], [0.3, 0.3, 0.6])
    sex = blend(["female", "male"], [0.5, 0.5])
    age = blend(["young", "old"], [1.5, 0.5])
    muscle = blend(["minmuscle", "averagemuscle", "maxmuscle"], [0.4, 2.0, 0.4])
    weight = blend(["minweight", "averageweight", "maxweight"], [0.3, 1.2, 0.6])
    for prefix, factors in (("", (ancestry, sex, age)), ("universal-", (sex, age, muscle, weight))):
        for choice in product(*(factor.items() for factor in factors)):
            names, shares = zip(*choice, strict=True)
            target = f"macrodetails/{prefix}{'-'.join(names)}"
            yield np.prod(shares, axis=0), source.target_mm(target)


def _features(source: MakeHuman, rng: np.random.Generator) -> Iterator[tuple[Floats, Floats]]:
    """Each person's setting of each slider. Paired eyes, ears and cheeks move together."""
    sliders: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for name in (name for folder in _FOLDERS for name in source.target_names(folder)):
        both_sides = name.replace("/l-", "/").replace("/r-", "/")
        slider, end = both_sides.rsplit("-", 1)
        sliders[slider if end in _SLIDER_ENDS else both_sides][end].append(name)
    for slider, ends in sliders.items():
        sd = next(sd for prefix, sd in _SLIDER_SD.items() if slider.startswith(prefix))
        if sd:
            ends_mm = [np.sum([source.target_mm(n) for n in names], 0) for names in ends.values()]
            field_mm = (ends_mm[0] - ends_mm[1]) / 2 if len(ends_mm) == 2 else ends_mm[0]
            yield rng.normal(0, sd, _PEOPLE), field_mm
