"""The pieces into which a job is cut."""

import os
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import NamedTuple
from uuid import uuid4

from sellion.jobs.ledger import State
from sellion.media import PHOTO_SUFFIXES, MediaFile

# A batch takes about a quarter of a second: 40 small photos, or one or two from a phone.
_BYTES_PER_BATCH, _BYTES_PER_PHOTO = 4_000_000, 100_000
_MOST_PHOTOS = 100


class Item(NamedTuple):
    file: MediaFile
    place: PurePath
    state: State


@dataclass(eq=False)
class Batch:
    """One video, or some photos that follow each other."""

    items: list[Item]
    is_retry: bool = False
    name: str = field(default_factory=lambda: uuid4().hex)
    """New for each attempt, so that a worker given up for dead spoils no other's files."""


def as_batches(items: Iterable[Item]) -> Iterator[Batch]:
    """Cuts fall where a photo's name says, not every so many photos.

    So a photo that is added or changed leaves the other batches as they were, to be resumed.
    """
    photos: list[Item] = []
    for item in items:
        if item.file.path.lower().endswith(PHOTO_SUFFIXES):
            photos.append(item)
            if len(photos) == _MOST_PHOTOS or _ends_batch(item):
                yield Batch(photos)
                photos = []
            continue
        if photos:
            yield Batch(photos)
            photos = []
        yield Batch([item])
    if photos:
        yield Batch(photos)


def _ends_batch(photo: Item) -> bool:
    size = photo.state[0] if photo.state else 0
    return zlib.crc32(os.fsencode(photo.file.path)) % _BYTES_PER_BATCH < size + _BYTES_PER_PHOTO
