"""Keeps a pool at work, tries again what it loses, and restores the order."""

from collections import deque
from collections.abc import Callable, Iterator
from typing import Generic, TypeVar

from sellion.jobs.many.batches import Batch
from sellion.jobs.many.worker import Crash, Done, Pool

Result = TypeVar("Result")

_POLL_S = 0.1
# How far the others may run ahead of one long video. What waits is on disk but for a few kB.
_MOST_WAITING = 4096


class Schedule(Generic[Result]):
    """Args:
    kept: gives a batch's result if an earlier run left it.
    accept: takes a batch off the stage as soon as it ends, and gives its result.
    """

    def __init__(
        self,
        pool: Pool,
        batches: Iterator[Batch],
        kept: Callable[[Batch], Result | None],
        accept: Callable[[Batch, Done], Result],
    ) -> None:
        self._pool, self._batches, self._kept, self._accept = pool, batches, kept, accept
        self._order: deque[Batch] = deque()
        self._retries: deque[Batch] = deque()
        self._results: dict[Batch, Result] = {}
        self._running = 0
        self._has_more = True

    @property
    def is_done(self) -> bool:
        return not (self._has_more or self._order)

    def step(self, wants_stop: Callable[[], bool]) -> Iterator[Result]:
        """Wait a moment, and yield the results that are next in order."""
        self._fill()
        ended = self._pool.collect(_POLL_S) if self._running else []
        self._running -= len(ended)
        # The signal that stops the job may have killed the workers too.
        if not wants_stop():
            self._fill()
        for batch, outcome in ended:
            if isinstance(outcome, Done):
                self._results[batch] = self._accept(batch, outcome)
            elif wants_stop():
                continue
            elif isinstance(outcome, Crash):
                self._recover(batch, outcome)
            else:
                raise outcome
        while self._order and self._order[0] in self._results:
            yield self._results.pop(self._order.popleft())

    def _fill(self) -> None:
        while self._pool.room() > 0:
            if self._retries:
                batch = self._retries.popleft()
            elif len(self._results) >= _MOST_WAITING:
                return
            elif (following := next(self._batches, None)) is None:
                self._has_more = False
                return
            else:
                batch = following
                self._order.append(batch)
            if (result := self._kept(batch)) is not None:
                self._results[batch] = result
            else:
                self._pool.submit(batch)
                self._running += 1

    def _recover(self, batch: Batch, crash: Crash) -> None:
        """Each input gets one more try, alone, so that a crash then is its own."""
        if batch.is_retry:
            file = batch.items[0].file
            error = f"{file.path}: the worker that read it was lost twice ({crash.cause})"
            self._results[batch] = self._accept(batch, Done(errors={file: error}))
            return
        singles = [Batch([item], is_retry=True) for item in batch.items]
        at = self._order.index(batch)
        del self._order[at]
        for single in reversed(singles):
            self._order.insert(at, single)
        self._retries += singles
