"""A run's options, and the gallery, tracker, writer and record that every job makes of them."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path, PurePath
from typing import Any

from sellion.geometry import Box, Camera, Lens
from sellion.identity.decisions import DEFAULT_FAR
from sellion.jobs.file_list import FileList
from sellion.jobs.gallery import Gallery
from sellion.jobs.guard import Guard
from sellion.jobs.ledger import Record
from sellion.jobs.outputs import Outputs
from sellion.jobs.watch import WatchTracker
from sellion.jobs.writer import RunWriter
from sellion.media import MediaFile
from sellion.media.addresses import hide_secrets
from sellion.tracking import Tracker


@dataclass(frozen=True)
class TrackOptions:
    """The arguments of `Tracker` that the command sets."""

    camera: Camera | Lens | None = None
    max_faces: int | None = None
    region: Box | None = None
    every_frame: bool = False
    models: Path | None = None
    head_model: str | None = None
    gallery: str | None = None
    far: float = DEFAULT_FAR
    pupil_distance_mm: float | None = None


def open_gallery(options: TrackOptions) -> Gallery | None:
    return None if options.gallery is None else Gallery(options.gallery, create=False)


def guarded_gallery(options: TrackOptions, outputs: Outputs) -> Gallery | None:
    """The gallery, once it is sure that the table is not to be written over it."""
    gallery = open_gallery(options)
    if gallery is not None and not gallery.people:
        logging.getLogger("sellion").warning("%s: no one is enrolled yet", gallery.path)
    if gallery is not None and outputs.table:
        Guard([MediaFile(gallery.path, gallery.path)]).check(Path(outputs.table))
    return gallery


def make_record(
    inputs: Sequence[str], options: TrackOptions, outputs: Outputs, hit_rate: float | None
) -> Record:
    return Record(
        [hide_secrets(given) for given in inputs],
        asdict(options) | asdict(outputs) | {"format": outputs.table_format},
        reads=(options.gallery, options.head_model),
        extras={} if hit_rate is None else {"hit_rate": hit_rate},
    )


def make_tracker(
    options: TrackOptions, gallery: Gallery | None, hit_rate: float | None = None
) -> Tracker:
    arguments: dict[str, Any] = vars(options) | {"gallery": gallery}
    if hit_rate is None:
        return Tracker(**arguments)
    return WatchTracker(hit_rate=hit_rate, **arguments)


def make_writer(
    options: TrackOptions,
    outputs: Outputs,
    place: Callable[[MediaFile], PurePath],
    files: FileList,
    only_named: bool = False,
) -> RunWriter:
    has_names = options.gallery is not None
    return RunWriter(
        outputs, place, files, has_names=has_names, only_named=only_named, models=options.models
    )
