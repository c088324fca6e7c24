"""Workers on a Dask cluster. Inputs and results travel as messages, so no disk need be shared."""

import pickle
import shutil
import tempfile
import warnings
from collections import deque
from collections.abc import Callable, Generator
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from herdsim import __version__
from herdsim.errors import InputError
from herdsim.sweeps.job import Job, Outcome, run_batch
from herdsim.sweeps.local import Finished
from herdsim.sweeps.plan import Batch

BLOCK = 8_000_000  # Bytes in one message. Larger results wait on the worker's own disk.
_SECONDS_TO_CONNECT = 10
_FEWEST_IN_FLIGHT = 64  # Enough waiting work for a cluster that grows on demand.


class _Parcel(NamedTuple):
    """An outcome with its files, or with the worker and the folder from which to fetch them."""

    outcome: Outcome
    contents: dict[str, bytes] | None
    worker: str
    folder: str


def run_on_cluster(
    job: Job, queue: deque[Batch], staging: Path, address: str, say: Callable[[str], object]
) -> Generator[Finished, None, None]:
    """As `run_locally`, on the workers of the scheduler at an address.

    Raises:
        InputError: If the scheduler cannot be reached or is lost, or a worker has another herdsim.
    """
    try:
        import distributed
    except ImportError:
        raise InputError(
            "--scheduler needs Dask, the cluster extra: pip install distributed."
        ) from None
    try:
        client = distributed.Client(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address}: {error}. Give the address that `dask "
            "scheduler` printed, such as tcp://127.0.0.1:8786."
        ) from None

    with client:
        threads = sum(client.nthreads().values())
        if not threads:
            say("The scheduler has no workers yet. The sweep starts when one joins.")
        with warnings.catch_warnings():  # Scattered data would be lost with the workers.
            warnings.filterwarnings("ignore", "Sending large graph")
            shared = client.submit(_unpack, pickle.dumps(job), __version__, pure=False)
        flying: dict[Any, Batch] = {}
        landed = distributed.as_completed(loop=client.loop)
        for number in count():
            if number % _FEWEST_IN_FLIGHT == 1:
                threads = sum(client.nthreads().values())
            while queue and len(flying) < max(_FEWEST_IN_FLIGHT, 3 * threads):
                batch = queue.popleft()
                future = client.submit(_work, shared, pickle.dumps(batch), BLOCK, pure=False)
                flying[future] = batch
                landed.add(future)
            if not flying:
                return
            future, folder = next(landed), staging / str(number)
            yield flying.pop(future), _collect(client, future, folder), folder


def _collect(client: Any, future: Any, folder: Path) -> Outcome | None:
    """Bring a batch's files into a local folder. None if its worker died."""
    from distributed import KilledWorker
    from distributed.client import FutureCancelledError

    try:
        parcel: _Parcel = future.result()
    except KilledWorker:
        return None
    except FutureCancelledError:
        raise InputError("The Dask scheduler was lost. Go on with --resume.") from None
    except (ImportError, AttributeError, RuntimeError) as error:
        raise InputError(
            f"The cluster cannot run this sweep ({str(error).splitlines()[0]}). Install herdsim "
            f"{__version__} where the scheduler and every worker run."
        ) from error

    def ask(function: Callable, *arguments: Any) -> Any:
        try:
            return client.run(function, *arguments, workers=[parcel.worker])[parcel.worker]
        except (OSError, KeyError):
            return None

    for name, about in parcel.outcome.files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        with (folder / name).open("wb") as file:
            if parcel.contents is not None:
                file.write(parcel.contents[name])
            while file.tell() < about["bytes"]:
                if not (block := ask(_read_block, parcel.folder, name, file.tell(), BLOCK)):
                    return None
                file.write(block)
    if parcel.contents is None:
        ask(shutil.rmtree, parcel.folder)
    return parcel.outcome


def _unpack(job: bytes, version: str) -> Job:
    if version != __version__:
        raise InputError(f"A worker has herdsim {__version__}. Install {version} on all of them.")
    return pickle.loads(job)


def _work(job: Job, batch: bytes, block: int) -> _Parcel:
    from distributed import get_worker

    worker = get_worker()
    folder = Path(tempfile.mkdtemp(prefix="herdsim-", dir=worker.local_directory))
    outcome, contents = run_batch(job, pickle.loads(batch), folder), None
    if sum(about["bytes"] for about in outcome.files.values()) <= block:
        contents = {name: (folder / name).read_bytes() for name in outcome.files}
        shutil.rmtree(folder)
    return _Parcel(outcome, contents, worker.address, str(folder))


def _read_block(folder: str, name: str, start: int, size: int) -> bytes:
    with (Path(folder) / name).open("rb") as file:
        file.seek(start)
        return file.read(size)
