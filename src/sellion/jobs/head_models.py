"""The head model that a caller means."""

import os
from functools import lru_cache
from pathlib import Path

from sellion.errors import InputError
from sellion.head import HeadModel

ModelSource = HeadModel | str | os.PathLike[str] | None


def as_model(source: ModelSource) -> HeadModel:
    """None is the shipped one. A file is loaded again only when it has changed."""
    if source is None:
        return HeadModel.default()
    if isinstance(source, HeadModel):
        return source
    path = os.fspath(source)
    try:
        status = Path(path).stat()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    return _load(path, (status.st_ino, status.st_size, status.st_mtime_ns))


@lru_cache(4)
def _load(path: str, _stamp: object) -> HeadModel:
    return HeadModel.load(path)
