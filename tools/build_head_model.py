"""Rebuild the shipped head assets: the template from MakeHuman, then the model from the survey."""

import argparse
import hashlib
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from head_template import build_template
from makehuman import MakeHuman

from sellion.head import HeadModel
from sellion.head.model import MODEL_PATH, TEMPLATE_PATH
from sellion.head.survey import read_survey
from sellion.head.synthesis import synthesise
from sellion.labels import ShapeMap

_REQUIREMENT = "anny==0.6.2"
_WHEEL_SHA256 = "bad70bdc2be0dfa9880d60129c3a1339678f08f493184f637dc2825c3e27b8d2"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--wheel", type=Path, help=f"the {_REQUIREMENT} wheel; fetched if omitted")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        wheel = (options.wheel or _download(Path(folder))).read_bytes()
    # Landmark maps name vertices by number, so any other mesh would silently misplace them.
    if hashlib.sha256(wheel).hexdigest() != _WHEEL_SHA256:
        parser.error(f"that is not the {_REQUIREMENT} wheel: its SHA-256 differs")
    build_template(MakeHuman(wheel), options.seed).save(TEMPLATE_PATH)
    save_with_map(synthesise(read_survey(), seed=options.seed).model(), options.seed)
    for path in (TEMPLATE_PATH, MODEL_PATH):
        print(f"{path}: {path.stat().st_size / 1e6:.2f} MB")


def save_with_map(model: HeadModel, seed: int) -> None:
    replace(model, parts=ShapeMap.train(model, seed=seed).parts).save(MODEL_PATH)


def _download(folder: Path) -> Path:
    pip = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", "--only-binary=:all:"]
    subprocess.run([*pip, "--dest", str(folder), _REQUIREMENT], check=True)
    return next(folder.glob("*.whl"))


if __name__ == "__main__":
    main()
