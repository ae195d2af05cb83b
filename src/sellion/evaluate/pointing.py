"""Pointing'04 (Gourier, Hall and Crowley 2004): each person in two series of 93 poses."""

import re
from pathlib import Path
from typing import NamedTuple

MAX_TURN_DEG = 45

_NAME = re.compile(r"personn?e?\d\d([12])\d\d([+-]\d+)([+-]\d+)", re.IGNORECASE)


class Shot(NamedTuple):
    """What a photo's file name says. The angles are nominal, and often 10 degrees off."""

    series: int
    tilt_deg: int
    pan_deg: int

    @property
    def turn_deg(self) -> int:
        return max(abs(self.tilt_deg), abs(self.pan_deg))


def shot(photo: Path) -> Shot | None:
    """None for a photo that is not named as those of this set are."""
    match = _NAME.fullmatch(photo.stem)
    return Shot(*map(int, match.groups())) if match else None


def is_turned_too_far(photo: Path) -> bool:
    """Raducanu and Dornaika keep pan and tilt within 45 degrees."""
    known = shot(photo)
    return known is not None and known.turn_deg > MAX_TURN_DEG
