"""Workers on this machine. Each has its own executor, so that one can die alone."""

import gc
import os
import signal
import threading
from collections import deque
from collections.abc import Generator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import suppress
from itertools import count
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from pathlib import Path

import loky

from herdsim.sweeps.job import Outcome, Packed, run_batch
from herdsim.sweeps.plan import Batch

# A batch, its outcome or None if its worker died, and the folder that holds its files.
Finished = tuple[Batch, Outcome | None, Path]

_ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")
_job: Packed  # In a worker


def run_locally(
    job: Packed, queue: deque[Batch], staging: Path, workers: int | None
) -> Generator[Finished, None, None]:
    """Run batches until the queue, which the caller may add to, is empty.

    Args:
        job: What the runs share.
        queue: The batches.
        staging: A folder for their files.
        workers: The number of processes. By default, one for each core that may be used.
    """
    workers = workers or loky.cpu_count()
    lifeline, held_end = Pipe(duplex=False)
    idle: list[loky.ProcessPoolExecutor] = []
    busy: dict[Future, tuple[loky.ProcessPoolExecutor, Batch, Path]] = {}
    folders = (staging / str(number) for number in count())

    def hand_out() -> None:
        while queue and len(busy) < workers:
            worker = idle.pop() if idle else _new_worker(job, lifeline)
            folder = next(folders)
            try:
                future = worker.submit(_work, queue[0], folder)
            except loky.BrokenProcessPool:  # It died while it had nothing to do.
                continue
            busy[future] = worker, queue.popleft(), folder

    try:
        hand_out()
        while busy:
            future = next(iter(wait(busy, return_when=FIRST_COMPLETED).done))
            died = isinstance(future.exception(), loky.BrokenProcessPool)
            outcome = None if died else future.result()
            worker, batch, folder = busy.pop(future)
            if not died:
                idle.append(worker)
            hand_out()  # Before the saving, so that the worker does not wait for it.
            yield batch, outcome, folder
            hand_out()
    finally:
        for worker in [*idle, *(worker for worker, _, _ in busy.values())]:
            worker.shutdown(kill_workers=True)
        lifeline.close()
        held_end.close()


def _new_worker(job: Packed, lifeline: Connection) -> loky.ProcessPoolExecutor:
    return loky.ProcessPoolExecutor(
        1, initializer=_start, initargs=(job, lifeline), env=_ONE_THREAD
    )


def _start(job: Packed, lifeline: Connection) -> None:
    global _job
    _job = job
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The command answers Ctrl-C for all.
    threading.Thread(target=_end_with_command, args=[lifeline], daemon=True).start()
    gc.freeze()  # Collections need not walk through all that was imported.


def _end_with_command(lifeline: Connection) -> None:
    """Nothing is ever sent. The pipe closes when the command ends, even if it is killed."""
    with suppress(EOFError, OSError):
        lifeline.recv()
    os._exit(1)


def _work(batch: Batch, folder: Path) -> Outcome:
    return run_batch(_job, batch, folder)
