"""The job behind `--workers`, `--ray` and `--resume`. docs/many-files.md is its manual."""

import logging
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Literal, NamedTuple

import cv2

from sellion.errors import InputError, require_extra
from sellion.jobs import names
from sellion.jobs.destinations import check_writable
from sellion.jobs.head_models import as_model
from sellion.jobs.ledger import Ledger, state_of
from sellion.jobs.live_frames import live_input
from sellion.jobs.many.batches import Batch, Item, as_batches
from sellion.jobs.many.local import LocalPool
from sellion.jobs.many.schedule import Schedule
from sellion.jobs.many.shared_table import SharedTable, is_stream
from sellion.jobs.many.stage import Stage
from sellion.jobs.many.worker import Done, Plan, Pool
from sellion.jobs.outputs import Outputs
from sellion.jobs.summary import Summary
from sellion.jobs.track_job import TrackJob
from sellion.jobs.track_setup import TrackOptions
from sellion.jobs.watcher import Watcher

Workers = int | Literal["all"] | None

_MOST_WORKERS_PER_CORE = 8
_log = logging.getLogger("sellion")


class _Result(NamedTuple):
    summary: Summary
    part: Path | None
    """Its rows, where they are still to be added to a shared table."""


class ManyJob(TrackJob):
    """Workers track the inputs, and this process alone gives their files their final names."""

    def __init__(
        self,
        inputs: Sequence[str],
        options: TrackOptions,
        outputs: Outputs,
        watcher: Watcher,
        *,
        workers: Workers = None,
        ray: str | None = None,
        resume: bool = False,
    ) -> None:
        if (live := live_input(inputs)) or outputs.opentrack is not None:
            what = "a live source" if live else "--opentrack"
            raise InputError(f"{what} does not go with --workers, --ray or --resume")
        self._workers = _count(workers, ray)
        if ray is not None:
            require_extra("ray", "ray", "--ray")
            if ray != "auto" and ":" not in ray:
                raise InputError(f"--ray is a running cluster's HOST:PORT, or auto, not {ray!r}")
        self._is_stream = is_stream(outputs.table)
        if resume and self._is_stream:
            raise InputError("--resume needs a file or folder to go on with; add -o")
        super().__init__(inputs, options, outputs, watcher)
        self._options, self._outputs, self._ray, self._resume = options, outputs, ray, resume
        self._stage_name = self._record.key(list(inputs), outputs.table).hex()
        self._shared: SharedTable | None = None
        self._latest, self._inputs_done = "", 0
        self.kept_if_stopped = "the output holds whole inputs"
        if outputs.table and not self._is_stream:
            self.kept_if_stopped += ", and --resume goes on from there"
            table = Path(outputs.table)
            self._tables = table if self._ledger else Path(f"{table.resolve()}.unfinished")
            check_writable(str(self._tables))
            earlier = self._tables / names.RECORD
            if resume and not self._record.check_resumes(earlier, outputs.table):
                _log.info("%s: there is no unfinished run to resume; starting anew", table)

    def run(self) -> None:
        if self._gallery is not None:
            # Missing templates are computed here once, and not by every worker.
            self._gallery.roster(as_model(self._options.head_model))
        self._watcher.on_frame("", 0)
        with ExitStack() as stack:
            self._open_tables(stack)
            self._stage = Stage(self._outputs, self._tables, self._stage_name)
            with self._stage, closing(self._open_pool()) as pool:
                is_done = self._work(pool)
            if self._shared:
                self._shared.finish()
                if is_done:
                    self._shared.forget_parts()

    def _open_tables(self, stack: ExitStack) -> None:
        if self._ledger:
            stack.enter_context(self._ledger)
            if self._resume:
                self._ledger.load()
            return
        if self._is_stream:
            # The nodes of a cluster share the working directory, but not the temporary one.
            within = None if self._ray is None else Path.cwd()
            folder = tempfile.TemporaryDirectory(prefix=".sellion-", dir=within)
            self._tables = Path(stack.enter_context(folder))
        self._shared = SharedTable(self._outputs, self._tables, self._record)
        if not self._resume:
            self._shared.forget_parts()
        stack.enter_context(self._shared)

    def _open_pool(self) -> Pool:
        plan = Plan(self._options, self._stage)
        if self._ray is None:
            return LocalPool(plan, self._workers or 1)
        from sellion.jobs.many.cluster import RayPool

        return RayPool(plan, self._ray, self._workers)

    def _work(self, pool: Pool) -> bool:
        """Returns whether it came to the end."""
        watcher = self._watcher
        schedule = Schedule(pool, as_batches(self._items()), self._kept, self._accept)
        while not (schedule.is_done or watcher.wants_stop):
            for summary, part in schedule.step(lambda: watcher.wants_stop):
                self.summary.add_summary(summary)
                if self._shared and part:
                    self._shared.add(part)
            done = self._inputs_done + self.summary.resumed
            watcher.on_frame(self._latest, done / max(len(self._files), 1))
        return schedule.is_done

    def _items(self) -> Iterator[Item]:
        for file in self._files:
            state = state_of(file.path)
            if self._ledger and self._ledger.has(file, state, self._writer.own_table(file)):
                self.summary.resumed += 1
            else:
                yield Item(file, self._mirror.place(file), state)

    def _kept(self, batch: Batch) -> _Result | None:
        if self._resume and self._shared and (part := self._shared.part(batch)).exists():
            self.summary.resumed += len(batch.items)
            return _Result(Summary(), part)
        return None

    def _accept(self, batch: Batch, done: Done) -> _Result:
        """The table moves last: once it is there, so are the pictures."""
        writer, stage, part = self._writer, self._stage, None
        for error in done.errors.values():
            self._on_error(InputError(error))
        for file, is_video in done.is_video.items():
            writer.remove_earlier_faces(file, is_video)
        if done.is_video:
            for staged, final in stage.pictures(batch.name):
                staged.replace(writer.make_way(final))
            if self._shared:
                part = stage.table(batch.name).replace(self._shared.part(batch, bool(done.errors)))
        if self._ledger:
            self._move_tables(batch, done, self._ledger)
        stage.clear(batch.name)
        self._latest = batch.items[-1].file.path
        self._inputs_done += len(batch.items)
        return _Result(done.summary, part)

    def _move_tables(self, batch: Batch, done: Done, ledger: Ledger) -> None:
        for file, _, state in batch.items:
            if file in done.errors:
                ledger.add_failure(file)
            if file in done.is_video and (final := self._writer.own_table(file)):
                staged = self._stage.table(batch.name, final)
                ledger.begin()
                # Before the move, so that no kill leaves a whole table that counts as unfinished.
                if file not in done.errors:
                    ledger.add(file, state, staged)
                staged.replace(self._writer.make_way(final))


def _count(workers: Workers, ray: str | None) -> int | None:
    """None is one worker here, or every core of a cluster."""
    cores = cv2.getNumberOfCPUs()  # it heeds affinity and a container's quota
    if workers is None or workers == "all":
        return cores if workers and ray is None else None
    if not isinstance(workers, int) or workers < 1:
        raise InputError(f"--workers is a number from 1, or all, not {workers!r}")
    if ray is None and workers > (most := _MOST_WORKERS_PER_CORE * cores):
        raise InputError(f"--workers is at most {most} here, where {cores} use all the cores")
    return workers
