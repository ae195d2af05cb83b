"""What a benchmark is given: the data, a folder for what it makes, and the peer."""

import hashlib
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Context:
    data: Path
    """The folder that holds aflw2000/, lfw/, london/ and video/."""
    work: Path
    """Made clips and the peer's poses are kept here between runs; timings never are."""
    peer_python: Path | None = None
    """An interpreter that has the peer; without one, an environment is made in `work`."""
    quick: bool = False
    """Small sizes, to check that a benchmark runs. Its figures are not to be quoted."""

    def cached(self, name: str, depends_on: Iterable[object], make: Callable[[Path], None]) -> Path:
        """The file that `make` writes, made again when a value or a file it depends on changes."""
        key = hashlib.sha256(repr([_identity(part) for part in depends_on]).encode()).hexdigest()
        path = self.work / f"{key[:10]}-{name}"
        if not path.exists():
            # An interrupted run must not leave half a file under the final name.
            unfinished = path.with_name(f"unfinished-{path.name}")
            make(unfinished)
            unfinished.replace(path)
        return path

    def log(self, line: str) -> None:
        """Show a detail that is not a row of the table."""
        print(line, file=sys.stderr, flush=True)


def _identity(part: object) -> object:
    if isinstance(part, Path):
        return part.name, part.stat().st_size, part.stat().st_mtime_ns
    return part
