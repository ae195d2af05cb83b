"""A list of input files that stays small."""

import pickle
import zlib
from collections.abc import Iterable, Iterator
from itertools import islice

from sellion.media import MediaFile

_FILES_PER_BLOCK = 1024


class FileList:
    """Neighbouring paths are much alike, so compressed they take a few bytes each, not 150."""

    def __init__(self, files: Iterable[MediaFile] = ()) -> None:
        self._blocks: list[bytes] = []
        self._length = 0
        rest = map(tuple, files)
        while block := list(islice(rest, _FILES_PER_BLOCK)):
            self._blocks.append(zlib.compress(pickle.dumps(block), 1))
            self._length += len(block)

    def __len__(self) -> int:
        return self._length

    def __iter__(self) -> Iterator[MediaFile]:
        for block in self._blocks:
            yield from map(MediaFile._make, pickle.loads(zlib.decompress(block)))
