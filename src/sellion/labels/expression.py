"""Neutral or happy, from the fitted actions (Proença et al., section V-G)."""

import math
from collections.abc import Iterable
from functools import cache
from typing import Literal

from sellion.labels.calibration import Calibration

Expression = Literal["neutral", "happy"]


def smile_probability(actions: Iterable[float]) -> float:
    """For actions in the order of `ACTION_NAMES`, with both expressions equally likely before.

    NaN if an action that counts is.
    """
    *weights, constant = _weights()
    log_odds = constant + sum(w * a for w, a in zip(weights, actions, strict=True) if w)
    return (1 + math.tanh(log_odds / 2)) / 2


@cache
def _weights() -> tuple[float, ...]:
    return tuple(Calibration.shipped().smile_per_action.tolist())
