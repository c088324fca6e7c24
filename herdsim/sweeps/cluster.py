"""Workers on a Dask cluster. Inputs and results travel as messages, so no disk need be shared."""

import hashlib
import pickle
import shutil
import tempfile
import threading
import warnings
from collections import Counter, deque
from collections.abc import Callable, Generator
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple
from uuid import uuid4

import herdsim
from herdsim.errors import InputError
from herdsim.sweeps.job import Outcome, Packed, run_batch
from herdsim.sweeps.local import Finished
from herdsim.sweeps.plan import Batch

BLOCK = 8_000_000  # Bytes in one message. Larger results wait on the worker's own disk.
_SECONDS_TO_CONNECT = 10
_FEWEST_IN_FLIGHT = 64  # Enough waiting work for a cluster that grows on demand.
_MOST_WAITS = 25  # Times that Dask may give up on a batch that has not begun
_ALWAYS_DYING = "The cluster's workers keep dying. See their logs, and then go on with --resume."
_ONE_AT_A_TIME = threading.Lock()  # In a worker, so that its death has only one suspect


class _Parcel(NamedTuple):
    """An outcome with its files, or with the worker and the folder from which to fetch them."""

    outcome: Outcome
    contents: dict[str, bytes] | None
    worker: str
    folder: str


def run_on_cluster(
    job: Packed, queue: deque[Batch], staging: Path, address: str, say: Callable[[str], object]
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
            shared = client.submit(_unpack, pickle.dumps(job), _code_digest(), pure=False)
        flying: dict[Any, Batch] = {}
        landed = distributed.as_completed(loop=client.loop)
        bystanders: Counter[int] = Counter()
        for number in count():
            if number % _FEWEST_IN_FLIGHT == 1:
                threads = sum(client.nthreads().values())
            while queue and len(flying) < max(_FEWEST_IN_FLIGHT, 3 * threads):
                batch, key = queue.popleft(), f"herdsim-{uuid4().hex}"
                future = client.submit(_work, shared, pickle.dumps(batch), BLOCK, key, key=key)
                flying[future] = batch
                landed.add(future)
            if not flying:
                return
            future, folder = next(landed), staging / str(number)
            batch = flying.pop(future)
            try:
                outcome = _collect(client, future, folder)
            except distributed.KilledWorker:
                outcome = None
                if not distributed.Event(future.key, client).is_set():
                    # Dask blames all that waited for a worker when it died. This had not begun.
                    bystanders[batch[0].number] += 1
                    if bystanders[batch[0].number] > _MOST_WAITS:
                        raise InputError(_ALWAYS_DYING) from None
                    queue.append(batch)
                    continue
            yield batch, outcome, folder


def _collect(client: Any, future: Any, folder: Path) -> Outcome | None:
    """Bring a batch's files into a local folder. None if its worker died."""
    from distributed.client import FutureCancelledError

    try:
        parcel: _Parcel | None = future.result()
    except FutureCancelledError:
        raise InputError("The Dask scheduler was lost. Go on with --resume.") from None
    except (ImportError, AttributeError, RuntimeError) as error:
        raise InputError(
            f"The cluster cannot run this sweep ({str(error).splitlines()[0]}). Install the same "
            "herdsim where the scheduler and every worker run."
        ) from error
    if parcel is None:
        return None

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


def _code_digest() -> str:
    """A hash of herdsim's code, which unlike its version number changes with every edit."""
    package = Path(herdsim.__file__).parent
    # An editable install keeps scenario_files elsewhere.
    files = (file for file in package.rglob("*.py") if file.parent.name != "scenario_files")
    texts = sorted(file.read_text(encoding="utf-8") for file in files)
    return hashlib.sha256("".join(texts).encode()).hexdigest()


def _unpack(job: bytes, digest: str) -> Packed:
    if digest != _code_digest():
        raise InputError("A worker has another herdsim than this. Install the same on all of them.")
    return pickle.loads(job)


def _work(job: Packed, batch: bytes, block: int, key: str) -> _Parcel | None:
    """Do a batch, unless an earlier attempt began and never ended: then its worker died.

    Dask would try it three more times by itself. The scheduler keeps the mark of an attempt.
    """
    from distributed import Event, get_worker

    worker, begun = get_worker(), Event(key)
    with _ONE_AT_A_TIME:
        if begun.is_set():
            return None
        begun.set()
        folder = Path(tempfile.mkdtemp(prefix="herdsim-", dir=worker.local_directory))
        outcome, contents = run_batch(job, pickle.loads(batch), folder), None
        begun.clear()
    if sum(about["bytes"] for about in outcome.files.values()) <= block:
        contents = {name: (folder / name).read_bytes() for name in outcome.files}
        shutil.rmtree(folder)
    return _Parcel(outcome, contents, worker.address, str(folder))


def _read_block(folder: str, name: str, start: int, size: int) -> bytes:
    with (Path(folder) / name).open("rb") as file:
        file.seek(start)
        return file.read(size)
