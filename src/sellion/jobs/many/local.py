"""Workers as processes of this machine.

The standard pools cannot tell whose task a dead worker held, and lose them all or hang.
"""

import multiprocessing
import os
import signal
import threading
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from typing import Any

from sellion.errors import InputError
from sellion.jobs.many.batches import Batch
from sellion.jobs.many.worker import Crash, Outcome, Plan, track_batch

_READY = "ready"


class _Worker:
    def __init__(self, plan: Plan) -> None:
        # A fork would copy the parent's threads' locks and its open gallery.
        context = multiprocessing.get_context("spawn")
        self.pipe, theirs = context.Pipe()
        self._process = context.Process(target=_serve, args=(theirs,), daemon=True)
        self._process.start()
        theirs.close()
        self.send(plan)

    def send(self, message: object) -> None:
        with suppress(OSError):  # its death shows when the answer is read
            self.pipe.send(message)

    def end(self) -> str:
        """Returns how it ended."""
        self._process.kill()
        self._process.join()
        self.pipe.close()
        status = self._process.exitcode or 0
        return (status < 0 and signal.strsignal(-status)) or f"exit status {status}"


class LocalPool:
    """Starts a worker when there is a batch for it, and again when one has died."""

    def __init__(self, plan: Plan, size: int) -> None:
        self._plan, self._size = plan, size
        self._idle: list[_Worker] = []
        self._busy: dict[Any, tuple[_Worker, Batch]] = {}
        self._has_started = False
        self._deaths = 0

    def room(self) -> int:
        return self._size - len(self._busy)

    def submit(self, batch: Batch) -> None:
        worker = self._idle.pop() if self._idle else _Worker(self._plan)
        self._busy[worker.pipe] = worker, batch
        worker.send(batch)

    def collect(self, timeout_s: float) -> list[tuple[Batch, Outcome]]:
        ended: list[tuple[Batch, Outcome]] = []
        for pipe in wait(list(self._busy), timeout_s):
            worker, batch = self._busy[pipe]
            try:
                message = worker.pipe.recv()
            except (EOFError, OSError):
                message = self._bury(worker)
            else:
                if message == _READY:
                    self._has_started = True
                    continue
                self._idle.append(worker)
            del self._busy[pipe]
            ended.append((batch, message))
        return ended

    def close(self) -> None:
        for worker in self._idle + [worker for worker, _ in self._busy.values()]:
            worker.end()

    def _bury(self, worker: _Worker) -> Outcome:
        cause = worker.end()
        self._deaths += 1
        if not self._has_started and self._deaths > self._size:
            return InputError(
                f"no worker could start ({cause}); a script that asks for workers must do so "
                'under `if __name__ == "__main__":`'
            )
        return Crash(cause)


def _serve(pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches us all; the parent decides
    threading.Thread(target=_end_with_parent, daemon=True).start()
    with suppress(EOFError, ConnectionError):
        plan = pipe.recv()
        pipe.send(_READY)
        while True:
            pipe.send(track_batch(plan, pipe.recv()))


def _end_with_parent() -> None:
    """A parent that was killed must not leave a worker hours into a video."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
