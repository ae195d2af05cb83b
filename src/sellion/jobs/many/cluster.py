"""Workers as tasks on a Ray cluster. Importing this needs the `ray` extra."""

import logging
import os
import signal
import socket
import sys
import threading
import time
from contextlib import ExitStack, redirect_stdout
from typing import Any
from urllib.parse import urlsplit

import ray

from sellion.errors import InputError
from sellion.jobs.many.batches import Batch
from sellion.jobs.many.worker import Crash, Outcome, Plan, track_batch

_TASKS_PER_CORE = 2  # one at work and one waiting, which also asks an autoscaler for more nodes
_RECOUNT_S, _CONNECT_S = 5.0, 10.0


class RayPool:
    """Joins a running cluster, and never starts one. `size` caps the tasks at a time."""

    def __init__(self, plan: Plan, address: str, size: int | None) -> None:
        with ExitStack() as undo:
            if not ray.is_initialized():
                # Ray prints a worker's death to standard output, where the rows may be going.
                undo.enter_context(redirect_stdout(sys.stderr))
                _join(address)
                undo.callback(ray.shutdown)
            self._undo = undo.pop_all()
        self._plan, self._size = ray.put(plan), size
        # Ray would retry a whole batch; the job retries its inputs one by one.
        self._task = ray.remote(num_cpus=1, max_retries=0)(track_batch)
        self._busy: dict[Any, Batch] = {}
        self._cores, self._recount_at_s = 1, 0.0

    def room(self) -> int:
        if (now_s := time.monotonic()) >= self._recount_at_s:
            self._recount_at_s = now_s + _RECOUNT_S
            self._cores = max(int(ray.cluster_resources().get("CPU", 0)), 1)
        return (self._size or _TASKS_PER_CORE * self._cores) - len(self._busy)

    def submit(self, batch: Batch) -> None:
        self._busy[self._task.remote(self._plan, batch)] = batch

    def collect(self, timeout_s: float) -> list[tuple[Batch, Outcome]]:
        tasks = list(self._busy)
        ray.wait(tasks, timeout=timeout_s)
        ended, _ = ray.wait(tasks, num_returns=len(tasks), timeout=0)
        return [(self._busy.pop(task), _outcome(task)) for task in ended]

    def close(self) -> None:
        with self._undo:
            for task in self._busy:
                ray.cancel(task, force=True)


def _join(address: str) -> None:
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    on_term = signal.getsignal(signal.SIGTERM)
    try:
        if address != "auto":
            # Where nothing listens, Ray would go on trying for many minutes without a word.
            place = urlsplit(address if "//" in address else f"//{address}")
            socket.create_connection((place.hostname, place.port or 0), _CONNECT_S).close()
        ray.init(address, logging_level=logging.CRITICAL, log_to_driver=False)
    except (OSError, RuntimeError, ValueError) as error:
        cause = getattr(error, "strerror", None) or str(error).partition("\n")[0]
        raise InputError(f"{address}: cannot join a Ray cluster there ({cause})") from error
    if threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGTERM, on_term)  # Ray's own would exit before the output is closed


def _outcome(task: Any) -> Outcome:
    try:
        outcome: Outcome = ray.get(task)
    except ray.exceptions.RayTaskError as error:
        # `track_batch` raises nothing, so the node could not even load it.
        cause = str(error.cause).strip().rpartition("\n")[2]
        return InputError(f"a node of the cluster cannot run sellion ({cause})")
    except ray.exceptions.RayError as error:
        return Crash(type(error).__name__)
    return outcome
