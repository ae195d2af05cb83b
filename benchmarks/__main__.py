"""Measure sellion beside its peers and print the tables. Exits with 1 if a target is missed."""

import argparse
import importlib
import math
import os
import sys
import traceback
from pathlib import Path

from benchmarks import report
from benchmarks.context import Context
from benchmarks.figures import Figure, at_least
from benchmarks.processes import CHECKOUT

# Each is a module of this package with `run(context) -> list[Figure]`.
NAMES = (
    "speed", "photos", "wobble", "clips", "no_face", "aflw", "rendered", "survey", "startup",
    "memory", "clutter", "labels", "recognition", "gallery", "turns", "hardships", "live",
    "serve", "many",
)  # fmt: skip
PAGE = CHECKOUT / "docs" / "figures.md"


def parse_arguments() -> argparse.Namespace:
    data = os.environ.get("SELLION_DATA", CHECKOUT.parent / "shared" / "data")
    work = CHECKOUT / "build" / "benchmarks"
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add("names", nargs="*", metavar="NAME", help=f"any of {', '.join(NAMES)}; all by default")
    add("--data", type=Path, default=data, metavar="DIR", help="the real photos and clips")
    add("--peer-python", type=Path, metavar="PATH", help="a Python that has MediaPipe 0.10.21")
    add("--work", type=Path, default=work, metavar="DIR", help="for made clips and figures.json")
    add("--quick", action="store_true", help="small sizes, only to check that it all runs")
    add("--write", action="store_true", help=f"put the tables into {PAGE.relative_to(CHECKOUT)}")
    arguments = parser.parse_args()
    if arguments.quick and arguments.write:
        parser.error("the figures of a quick run are not to be quoted")
    if unknown := sorted(set(arguments.names) - set(NAMES)):
        parser.error(f"no benchmark is named {unknown[0]}; there are {', '.join(NAMES)}")
    if not arguments.data.is_dir():
        parser.error(f"{arguments.data} is not a folder; give the real data with --data")
    return arguments


def measure(name: str, context: Context) -> list[Figure]:
    context.log(f"== {name}")
    try:
        return importlib.import_module(f"benchmarks.{name}").run(context)
    except Exception:  # noqa: BLE001 - one failure must not cost the other figures of a long run
        traceback.print_exc()
        return [Figure(f"{name} ran to its end", math.nan, target=at_least(1))]


def main() -> int:
    arguments = parse_arguments()
    arguments.work.mkdir(parents=True, exist_ok=True)
    data, work = arguments.data.resolve(), arguments.work.resolve()
    # Not resolved: a virtual environment's Python is a link that must not be followed.
    peer_python = arguments.peer_python and arguments.peer_python.absolute()
    context = Context(data, work, peer_python, arguments.quick)
    heading = report.describe_machine() + (". Quick run: not to be quoted" * context.quick)
    print(heading)
    figures: list[Figure] = []
    for name in arguments.names or NAMES:
        measured = measure(name, context)
        figures += measured
        print(f"\n{name}\n\n{report.as_table(measured)}", flush=True)
        if arguments.write:
            report.write_into(PAGE, name, measured)
    (work / "figures.json").write_text(report.as_json(figures, heading))
    return int(any(figure.met is False for figure in figures))


if __name__ == "__main__":
    sys.exit(main())
