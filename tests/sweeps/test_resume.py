import json
from collections import deque

import pytest

from herdsim import sweep
from herdsim.core.output import OutputFolder
from herdsim.errors import InputError
from herdsim.sweeps.job import Outcome
from herdsim.sweeps.journal import JOURNAL, Journal
from herdsim.sweeps.plan import Run

SMALL = {"vary": {"alpha": [1, 2]}, "replicates": 3, "overrides": {"duration": 6}}


def stop_at_half(share):
    if share >= 0.5:
        raise KeyboardInterrupt


@pytest.fixture
def half_done(tmp_path, in_process):
    """A sweep that was stopped after runs 6, 5 and 4."""
    with pytest.raises(KeyboardInterrupt):
        sweep("herd", seed=1, out=tmp_path / "half", progress=stop_at_half, **SMALL)
    in_process.clear()
    return tmp_path / "half"


def test_resuming_does_only_what_is_missing_or_damaged(half_done, tmp_path, in_process, contents):
    journal = half_done / JOURNAL
    journal.write_bytes(journal.read_bytes()[:-20])  # The line of run 4
    (half_done / "tables/truth/part-0000006.parquet").write_bytes(b"")
    (half_done / "tables/truth/notes.txt").write_text("mine")
    assert sweep("herd", out=half_done, resume=True, **SMALL).seed == 1
    assert sorted(in_process) == [1, 2, 3, 4, 6]
    in_process.clear()
    sweep("herd", out=half_done, resume=True, **SMALL)
    assert in_process == []
    sweep("herd", seed=1, out=tmp_path / "whole", resume=True, **SMALL)
    assert contents(half_done) == contents(tmp_path / "whole")
    assert (half_done / "tables/truth/notes.txt").read_text() == "mine"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"resume": False}, "Add --resume"),
        ({"seed": 2}, "differs in seed"),
        ({"replicates": 4}, "differs in replicates"),
        ({"vary": {"alpha": [2, 1]}}, "differs in vary"),
        ({"overrides": {"duration": 7}}, "differs in duration"),
        ({"tables": False}, "differs in tables"),
    ],
)
def test_another_sweep_cannot_go_on_in_the_folder(half_done, change, message):
    before = {file: file.read_bytes() for file in half_done.rglob("*") if file.is_file()}
    with pytest.raises(InputError, match=message):
        sweep("herd", **SMALL | {"out": half_done, "resume": True} | change)
    assert {file: file.read_bytes() for file in before} == before


def test_force_leaves_nothing_of_the_earlier_sweep(half_done):
    sweep("herd", replicates=1, out=half_done, force=True)
    assert [file.name for file in half_done.glob("tables/tracks/*")] == ["part-0000001.parquet"]
    assert json.loads((half_done / "run.json").read_text())["finished"]


def test_a_run_that_always_kills_its_worker_fails_alone(tmp_path):
    runs = [Run(number, 1, {}, number, 0) for number in range(1, 5)]
    queue, attempts = deque([tuple(runs[:3]), (runs[3],)]), []

    def workers():
        while queue:
            numbers = [run.number for run in queue[0]]
            attempts.append(numbers)
            outcome = Outcome([{"run": number} for number in numbers], [], {})
            yield queue.popleft(), None if 2 in numbers else outcome, tmp_path / "staged"

    journal = Journal(OutputFolder(tmp_path, "sweep"))
    journal.follow(workers(), queue, lambda count: None)
    assert attempts == [[1, 2, 3], [1, 2, 3], [3], [2], [1], [4]]
    assert [journal.has_succeeded(run.number) for run in runs] == [True, False, True, True]
    assert "worker died" in journal.runs[2]["error"]
