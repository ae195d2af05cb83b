"""`sellion.track_files`."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, fields
from typing import Any

from sellion.errors import InputError
from sellion.jobs.gallery import Gallery
from sellion.jobs.many.job import ManyJob, Workers
from sellion.jobs.outputs import Outputs
from sellion.jobs.track_setup import TrackOptions


@dataclass
class _Errors:
    """Watches a job for `track_files`."""

    errors: list[InputError]
    wants_stop = False

    def on_error(self, error: InputError) -> None:
        self.errors.append(error)

    def on_frame(self, source: str, share_done: float) -> None:
        pass


def track_files(
    inputs: str | os.PathLike[str] | Iterable[str | os.PathLike[str]],
    output: str | os.PathLike[str],
    *,
    workers: Workers = "all",
    ray: str | None = None,
    resume: bool = False,
    **options: Any,
) -> list[InputError]:
    """Do what `sellion track INPUT... -o OUTPUT` does, and return an error for each failed input.

    `options` are the fields of `TrackOptions` and `Outputs`, such as `max_faces` and `overlay`.
    Workers import the calling script, so call this under `if __name__ == "__main__":`.
    """
    given = [inputs] if isinstance(inputs, str | os.PathLike) else inputs
    paths = [os.fspath(one) for one in given]
    options = {k: os.fspath(v) if isinstance(v, os.PathLike) else v for k, v in options.items()}
    if isinstance(gallery := options.get("gallery"), Gallery) and gallery.is_on_disk:
        options["gallery"] = gallery.path
    for option in ("gallery", "head_model"):
        if not isinstance(options.get(option), str | None):
            raise InputError(f"workers read the {option} from a file; give its path")
    how = {f.name: options.pop(f.name) for f in fields(TrackOptions) if f.name in options}
    outputs, watcher = Outputs(os.fspath(output), **options).for_inputs(paths), _Errors([])
    ManyJob(
        paths, TrackOptions(**how), outputs, watcher, workers=workers, ray=ray, resume=resume
    ).run()
    return watcher.errors
