"""MPLab GENKI-4K: photos from the web, each smiling or not."""

from pathlib import Path

from sellion.errors import InputError
from sellion.media.files import PHOTO_SUFFIXES
from sellion.tables import read_text

LABELS_FILE = "labels.txt"


def read_genki(folder: Path) -> dict[Path, bool]:
    """Whether each photo is happy.

    As published, line n of `labels.txt` starts with 1 or 0 for `files/file000n.jpg`. Without that
    file, the photos are those in `happy/` and `neutral/`.
    """
    path = folder / LABELS_FILE
    if not path.exists():
        moods = {mood: _photos(folder / mood) for mood in ("neutral", "happy")}
        if not all(moods.values()):
            raise InputError(
                f"{folder}: has neither {LABELS_FILE} nor photos in happy/ and neutral/"
            )
        return {photo: mood == "happy" for mood, photos in moods.items() for photo in photos}
    lines = read_text(str(path)).splitlines()
    marks = [(number, line.split()[0]) for number, line in enumerate(lines, 1) if line.strip()]
    for number, mark in marks:
        if mark not in {"0", "1"}:
            raise InputError(f"{path}: line {number} does not start with 0 or 1 and a space")
    if not marks:
        raise InputError(f"{path}: is empty")
    return {folder / "files" / f"file{n:04}.jpg": m == "1" for n, (_, m) in enumerate(marks, 1)}


def _photos(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("[!.]*") if path.suffix.lower() in PHOTO_SUFFIXES)
