"""Whether a video file ends before its own structure says that it should.

FFmpeg takes most cut-off files for shorter whole ones, and stated durations are too loose
to tell the two apart. Lengths in bytes are exact.
"""

import os
from collections.abc import Callable
from typing import BinaryIO

_ASF_FILE_PROPERTIES = bytes.fromhex("a1dcab8c47a9cf118ee400c00c205365")
_MATROSKA_SEGMENT = bytes.fromhex("18538067")
_MATROSKA_CLUSTER = bytes.fromhex("1f43b675")


def is_cut_off(path: str, format_name: str) -> bool:
    """`format_name` is FFmpeg's. A format that states no length is taken to be whole."""
    check = _CHECKS.get(format_name.split(",", maxsplit=1)[0])
    if check is None:
        return False
    with open(path, "rb") as file:  # noqa: PTH123
        return check(file, os.fstat(file.fileno()).st_size)


def _read(file: BinaryIO, offset: int, count: int) -> bytes:
    file.seek(max(offset, 0))
    return file.read(count)


def _mp4(file: BinaryIO, size: int) -> bool:
    """A run of boxes: a length, a type and, if the length is 1, a longer length."""
    offset = 0
    while offset < size:
        header = _read(file, offset, 16)
        length = int.from_bytes(header[:4])
        length = int.from_bytes(header[8:]) if length == 1 else length
        if length < 8:
            break
        offset += length
        if offset > size:
            # Phones append data of their own, which is no box.
            return header[4:8] in (b"mdat", b"moov", b"moof")
    return False


def _avi(file: BinaryIO, size: int) -> bool:
    """One RIFF chunk, followed by another for each gigabyte."""
    offset = 0
    while offset < size:
        header = _read(file, offset, 8)
        length = int.from_bytes(header[4:], "little")
        if header[:4] != b"RIFF" or length == 0xFFFFFFFF:  # unknown: written to a pipe
            break
        if offset + length > size:  # some writers count the header in, so allow for it
            return True
        offset += 8 + length + length % 2
    return False


def _matroska(file: BinaryIO, size: int) -> bool:
    """Nested elements: an id and a length, each as wide as its first byte has leading zeros.

    FFmpeg stops quietly at the first that makes no sense, so that counts as the end too.
    """
    offset, end = 0, None
    while offset < (end or size):
        header = _read(file, offset, 12).ljust(12, b"\0")
        id_width = 9 - header[0].bit_length()
        width = 9 - header[id_width].bit_length()
        if id_width > 4 or width > 8:
            return True
        unknown = (1 << 7 * width) - 1  # as in a live recording
        length = int.from_bytes(header[id_width : id_width + width]) & unknown
        offset += id_width + width
        if header[:4] == _MATROSKA_SEGMENT:
            end = None if length == unknown else offset + length
        elif header[:4] != _MATROSKA_CLUSTER:
            offset += length
    return offset > size


def _asf(file: BinaryIO, size: int) -> bool:
    """The header states the file's size, unless its broadcast flag is set."""
    _, _, properties = _read(file, 0, 1 << 16).partition(_ASF_FILE_PROPERTIES)
    if len(properties) <= 72 or properties[72] & 1:
        return False
    return int.from_bytes(properties[24:32], "little") > size


def _transport_stream(file: BinaryIO, size: int) -> bool:
    """Packets of 188 bytes that open with 0x47, perhaps with 4 bytes before or 16 after."""
    return all(_read(file, size - back, 1) != b"\x47" for back in (188, 204))


def _flv(file: BinaryIO, size: int) -> bool:
    """Each tag is followed by its length, which is 11 more than its header states."""
    length = int.from_bytes(_read(file, size - 4, 4))
    return int.from_bytes(_read(file, size - 3 - length, 3)) + 11 != length


def _ogg(file: BinaryIO, size: int) -> bool:
    """The last page has the end flag, and all the bytes that its table of lengths lists."""
    _, _, page = _read(file, size - (1 << 16), 1 << 16).rpartition(b"OggS\0")
    if len(page) < 22 or not page[0] & 4:
        return True
    return len(page) < 22 + page[21] + sum(page[22 : 22 + page[21]])


def _gif(file: BinaryIO, size: int) -> bool:
    """An empty block and a semicolon close the file; a little padding may follow."""
    return b"\0;" not in _read(file, size - 64, 64)


_CHECKS: dict[str, Callable[[BinaryIO, int], bool]] = {
    "mov": _mp4,
    "avi": _avi,
    "matroska": _matroska,
    "asf": _asf,
    "mpegts": _transport_stream,
    "flv": _flv,
    "ogg": _ogg,
    "gif": _gif,
}
