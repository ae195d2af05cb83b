"""Where workers write, until an input is whole and its files can be renamed into place."""

import os
import shutil
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

from sellion.jobs.destinations import is_folder
from sellion.jobs.outputs import Outputs

_PICTURES = ("overlay", "plot", "rectified", "mesh")


class Stage:
    """A hidden folder at each output, since a rename cannot leave its file system.

    Args:
        tables: the folder in which the tables will end up.
        name: the same for the same command, which so clears away what a killed run left.
    """

    def __init__(self, outputs: Outputs, tables: Path, name: str) -> None:
        self._outputs, self._name = outputs, f".sellion-{name}"
        self._folders, self._files = {"table": tables}, {}
        if not (outputs.table and is_folder(outputs.table)):
            self._files["table"] = f"rows{outputs.table_suffix}"
        for kind in _PICTURES:
            if (path := getattr(outputs, kind)) and is_folder(path):
                self._folders[kind] = Path(path)
            elif path:
                self._folders[kind], self._files[kind] = Path(path).parent, Path(path).name

    def __enter__(self) -> Self:
        self.clear()
        for folder in self.folders:
            folder.mkdir(parents=True, exist_ok=True)
        return self

    def __exit__(self, *_: object) -> None:
        self.clear()

    @property
    def folders(self) -> set[Path]:
        return {folder / self._name for folder in self._folders.values()}

    def outputs(self, batch: str) -> Outputs:
        """The run's outputs, each moved to this batch's own folder."""
        paths: dict[str, Any] = {
            kind: os.path.join(self._folder(batch, kind), self._files.get(kind, ""))  # noqa: PTH118
            for kind in self._folders
        }
        return replace(self._outputs, **paths)

    def pictures(self, batch: str) -> Iterator[tuple[Path, Path]]:
        """Each file that is no table, and where it belongs."""
        for kind, final in self._folders.items():
            if kind != "table":
                staged = self._folder(batch, kind)
                for folder, _, files in os.walk(staged):
                    target = final / Path(folder).relative_to(staged)
                    yield from ((Path(folder, name), target / name) for name in files)

    def table(self, batch: str, final: Path | None = None) -> Path:
        """The table that belongs at `final`, or else the one that the batch's inputs share."""
        name = final.relative_to(self._folders["table"]) if final else self._files["table"]
        return self._folder(batch, "table") / name

    def clear(self, batch: str = "") -> None:
        for folder in self.folders:
            shutil.rmtree(folder / batch, ignore_errors=True)

    def _folder(self, batch: str, kind: str) -> Path:
        return self._folders[kind] / self._name / batch / kind
