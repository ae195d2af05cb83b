"""Rebuild the threshold of dlib's network from the London Set's frontal portraits.

The network confuses young people of East Asian or African descent more than others, and the set
has many. A tail that covered them in full would turn away a fifth of true web pairs. So the
calibration is the one under which this hard set errs three times as often as was asked for.
"""

import argparse
from pathlib import Path
from statistics import NormalDist

import numpy as np

import sellion
from sellion.evaluate import london
from sellion.identity.recognisers import Calibration, load_recogniser
from sellion.identity.recognisers.deep import DLIB_CALIBRATION_PATH

ASKED_RATE, LONDON_RATE = 0.001, 0.003
CHECKED_PEOPLE = 100  # by `sellion evaluate identify` on LFW, which is not fitted on


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("london", type=Path, help="the folder of the London Set")
    parser.add_argument("weights", type=Path, help="dlib_face_recognition_resnet_model_v1.dat")
    arguments = parser.parse_args()
    recogniser = load_recogniser(arguments.weights)
    rows = [
        (person, recogniser.template(face))
        for person, folder in enumerate(london.people(arguments.london, held_out=False))
        for photo in sorted(folder.glob("*_front.jpg"))
        for face in sellion.analyze(photo, max_faces=1)
    ]
    people, templates = map(np.array, zip(*rows, strict=True))
    z = np.arctanh((templates @ templates.T)[people[:, None] < people].astype(np.float64))
    spread = float(z.std())
    centre = float(np.quantile(z, 1 - LONDON_RATE)) + spread * NormalDist().inv_cdf(ASKED_RATE)
    calibration = Calibration(round(centre, 4), round(spread, 4), CHECKED_PEOPLE)
    DLIB_CALIBRATION_PATH.write_text(calibration.as_json() + "\n", "ascii")
    print(f"{len(z)} pairs: {calibration}")


if __name__ == "__main__":
    main()
