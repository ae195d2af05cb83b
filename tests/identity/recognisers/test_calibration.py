import math

import numpy as np
import pytest

from sellion.errors import InputError
from sellion.identity.recognisers import Calibration


@pytest.mark.parametrize("seed", range(5))
def test_a_threshold_holds_far_beyond_the_scores_that_it_was_fitted_to(seed):
    rng = np.random.default_rng(seed)
    calibration = Calibration.from_scores(np.tanh(rng.normal(0.1, 0.08, 5000)))
    fresh = np.tanh(rng.normal(0.1, 0.08, 2_000_000))
    for rate in (1e-2, 1e-3, 1e-4):
        assert rate / 20 < np.mean(fresh > calibration.threshold(rate)) < 1.1 * rate


def test_a_few_look_alikes_raise_the_threshold_above_them():
    rng = np.random.default_rng(0)
    scores = np.r_[rng.normal(0, 0.05, 9900), rng.normal(0.4, 0.03, 100)]
    assert np.mean(scores > Calibration.from_scores(scores).threshold(1e-3)) <= 1e-3


def test_rarer_mistakes_need_higher_scores_and_a_rate_of_1_takes_any():
    calibration = Calibration(0.05, 0.1, 10)
    thresholds = [calibration.threshold(10.0**-power) for power in range(9)]
    assert thresholds == sorted(set(thresholds))
    assert thresholds[0] == -math.inf
    assert thresholds[-1] < 1


def test_the_lift_is_for_faces_that_score_high_with_everyone_and_for_small_crowds():
    calibration = Calibration(0.05, 0.1, 10, usual_crowd=0.15, alike_crowd=0.25)
    assert calibration.lift(0.05, 20) == 0
    assert calibration.lift(0.4, 20) > calibration.lift(0, 0) > 0
    assert Calibration(0.05, 0.1, 10).lift(0.9, 20) == 0


def test_json_keeps_every_number():
    calibration = Calibration(0.05, 0.1, 10, 0.15, 0.25)
    assert Calibration.from_json(calibration.as_json()) == calibration


@pytest.mark.parametrize(
    "text", ["", "[]", "{}", '{"centre": NaN, "spread": 1, "people": 1}', '{"centre": "a"}']
)
def test_damaged_json_is_refused(text):
    with pytest.raises(InputError):
        Calibration.from_json(text)


@pytest.mark.parametrize("scores", [[0.1, 0.2], [0.3] * 500, [math.nan, *np.linspace(0, 1, 500)]])
def test_too_few_equal_or_missing_scores_are_refused(scores):
    with pytest.raises(InputError):
        Calibration.from_scores(scores)
