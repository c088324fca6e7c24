"""What a sweep has finished. A batch counts once its files are in place and its line is written."""

import json
import shutil
from collections import Counter, deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from herdsim.core.output import OutputFolder
from herdsim.sweeps.job import Outcome, Row
from herdsim.sweeps.local import Finished
from herdsim.sweeps.plan import Batch

JOURNAL = ".journal.jsonl"
_ATTEMPTS = 3
_DIED = f"Its worker died {_ATTEMPTS} times. The run may need more memory than there is."


class Journal:
    """The outcomes so far, with those of an earlier command if the folder was resumed.

    Attributes:
        runs: Each run's latest row, by its number.
        estimates: The rows of all analyses.
        files: What is known of each file of the data set.
    """

    def __init__(self, folder: OutputFolder) -> None:
        self._folder, self._path = folder, folder.path / JOURNAL
        self.runs: dict[int, Row] = {}
        self.estimates: list[Row] = []
        self.files: dict[str, Row] = {}
        lines = self._path.read_bytes().splitlines() if folder.holds(JOURNAL) else []
        with folder.file(JOURNAL) as path, path.open("wb") as kept:
            for line in lines:
                with suppress(ValueError):  # A line that a kill cut short.
                    outcome = Outcome(**json.loads(line))
                    if all(self._is_whole(*file) for file in outcome.files.items()):
                        self._note(outcome)
                        kept.write(line + b"\n")
        for file in [*folder.path.glob("tables/*/*"), *folder.path.glob("movebank/*")]:
            if (name := file.relative_to(folder.path).as_posix()) not in self.files:
                folder.remove(name)  # Its runs will be done again.

    def has_succeeded(self, run: int) -> bool:
        """Whether a run has ended without an error."""
        return run in self.runs and "error" not in self.runs[run]

    def follow(
        self, finished: Iterable[Finished], queue: deque[Batch], progress: Callable[[int], object]
    ) -> None:
        """Save batches as they end, and put those whose worker died back in the queue.

        A batch that loses two workers is split, so that a run that kills its worker fails alone,
        at the third death.
        """
        deaths: Counter[int] = Counter()  # Of workers, while they had each run in hand
        for batch, outcome, staged in finished:
            if outcome is None:
                deaths.update(run.number for run in batch)
                if deaths[batch[0].number] == _ATTEMPTS:
                    outcome = Outcome([{"run": batch[0].number, "error": _DIED}], [], {})
            if outcome:
                self._save(outcome, staged)
                progress(len(batch))
            elif deaths[batch[0].number] == 1:
                queue.appendleft(batch)
            else:
                queue.extendleft((run,) for run in batch)
            shutil.rmtree(staged, ignore_errors=True)

    def _save(self, outcome: Outcome, staged: Path) -> None:
        for name in outcome.files:
            with self._folder.file(name) as path:
                (staged / name).replace(path)
        with self._path.open("a", encoding="utf-8") as journal:
            journal.write(json.dumps(outcome._asdict()) + "\n")
        self._note(outcome)

    def _note(self, outcome: Outcome) -> None:
        self.runs |= {row["run"]: row for row in outcome.runs}
        self.estimates += outcome.estimates
        self.files |= outcome.files

    def _is_whole(self, name: str, about: Row) -> bool:
        path = self._folder.path / name
        return path.is_file() and path.stat().st_size == about["bytes"]
