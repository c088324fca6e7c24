"""Taking an output folder: one command at a time, and old results kept until the new are whole."""

import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import takewhile
from pathlib import Path

from filelock import FileLock, Timeout

from herdsim.core.ledger import LEDGER, Ledger
from herdsim.core.output import RUN, OutputFolder, read_run
from herdsim.errors import InputError

_LOCK = ".herdsim-lock"
_NEW = ".herdsim-new"  # Where a run writes while the folder holds the results that it will replace
_RESULT_SUFFIXES = {".csv", ".geojson", ".graphml", ".html", ".json", ".nc", ".parquet"}


@contextmanager
def open_output(
    path: str | Path,
    command: str,
    *,
    force: bool = False,
    inputs: Iterable[str | Path] = (),
    resume: bool = False,
    unfinished: Callable[[Path], bool] = lambda folder: False,
) -> Iterator[OutputFolder]:
    """Hold a folder for one run. Earlier results go only if the block ends without an error.

    Args:
        path: The folder. It is made if need be.
        command: The command that runs.
        force: Replace the results of an earlier run.
        inputs: The files or folders that the run reads.
        resume: Go on with the run that last wrote in the folder.
        unfinished: Whether a folder holds work that `resume` could go on with.

    Raises:
        InputError: If the folder is in use or holds other results, or if replacing them would
            remove an input.
    """
    path, inputs = Path(path), list(inputs)
    new = path / _NEW

    def begun(folder: Path) -> bool:
        return unfinished(folder) or (folder / RUN).exists()

    with _locked(path):
        latest = new if begun(new) else path
        if resume and (latest / RUN).exists():
            read_run(latest, command)
        if resume and begun(latest) and Ledger(latest).hashes:
            folder = OutputFolder(latest, command, inputs, destination=path)
        else:
            folder = OutputFolder(path, command, inputs)
            for file in folder.ledger.files():
                folder.refuse_input(file)
            if not force:
                _refuse_results(folder, unfinished(latest))
            shutil.rmtree(new, ignore_errors=True)
            if folder.ledger.hashes:
                folder = OutputFolder(new, command, inputs, destination=path)
        try:
            yield folder
        except BaseException:
            if not (resume or unfinished(new)):
                shutil.rmtree(new, ignore_errors=True)
            raise
        if folder.path == new:
            _replace(Ledger(path), folder.ledger)


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    """The system holds the lock, so it ends with the process. Folders made in vain go again."""
    if path.exists() and not path.is_dir():
        raise InputError(f"{path} is a file. Give --out a folder.")
    made = list(takewhile(lambda folder: not folder.exists(), [path, *path.parents]))
    path.mkdir(parents=True, exist_ok=True)
    try:
        held = FileLock(path / _LOCK).acquire(blocking=False)
    except Timeout:
        raise InputError(
            f"Another herdsim command is writing in {path}. Wait for it, or choose another --out."
        ) from None
    try:
        with held:
            try:
                yield
            finally:
                with suppress(OSError):  # Windows cannot yet, and filelock then does it.
                    (path / _LOCK).unlink()
    finally:
        for folder in made:
            with suppress(OSError):
                folder.rmdir()


def _refuse_results(folder: OutputFolder, unfinished: bool) -> None:
    path = folder.path
    if unfinished:
        raise InputError(
            f"{path} holds an unfinished {folder.command}. Add --resume to go on with it or "
            "--force to start again, or choose another --out."
        )
    others = (file for file in path.iterdir() if file.suffix in _RESULT_SUFFIXES)
    if folder.ledger.files() or not all(map(folder.is_input, others)):
        raise InputError(
            f"{path} already holds results. Choose another --out, or add --force to replace them."
        )


def _replace(old: Ledger, new: Ledger) -> None:
    """Put new results in the place of old ones. All that is slow or needs room comes first."""
    folder = old.folder
    runs_inside = [name for name in old.hashes if (folder / name).is_dir()]
    arriving = [name for name in new.hashes if (new.folder / name).is_file()]
    leaving = [name for name in old.hashes if name not in runs_inside]
    users = set(filter(old.is_users, {*leaving, *arriving}))
    for name in arriving:
        old.record(name, *new.hashes[name])
    for name in runs_inside:
        if name not in new.hashes:
            with _locked(folder / name):
                _replace(Ledger(folder / name), Ledger(folder / name / _NEW))
            with suppress(OSError):  # A folder that still holds anything stays.
                (folder / name).rmdir()

    # run.json goes first and comes last, so a folder that has one is whole.
    to_remove = sorted({*leaving, *arriving}, key=lambda name: name == RUN)
    to_move = sorted(arriving, key=lambda name: name != RUN)

    def swap() -> None:
        while to_remove:
            name = to_remove[-1]
            if name in users and (folder / name).exists():
                old.set_aside(name)
            old.delete(name)
            to_remove.pop()
        while to_move:
            name = to_move[-1]
            if (new.folder / name).exists():
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                (new.folder / name).replace(folder / name)
            to_move.pop()

    try:
        swap()
    finally:
        swap()  # Ctrl-C waits for these few renamings.
        if new.hashes:
            (new.folder / LEDGER).replace(folder / LEDGER)
        else:
            (folder / LEDGER).unlink(missing_ok=True)
        shutil.rmtree(new.folder, ignore_errors=True)
