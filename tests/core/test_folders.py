"""Output folders lose no file: not to --force, a second command, a kill or a full disk."""

import signal
import subprocess
import sys
from pathlib import Path

import pytest

from herdsim.core.folders import open_output
from herdsim.core.ledger import LEDGER
from herdsim.errors import HerdsimWarning, InputError


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    named = {path.relative_to(folder).as_posix(): path for path in files}
    shown = (name for name in named if "/." not in f"/{name}" and "run.json" not in name)
    return {name: named[name].read_text() for name in shown}


def write(path, files, stop=None, **options):
    with open_output(path, "fit", **options) as out:
        for name, text in files.items():
            out.write_text(name, text)
        if stop:
            raise stop
        out.write_run(seed=1, settings={})


OLD = {"old.csv": "old", "parts/0.csv": "old", "inner/deep.csv": "old"}


@pytest.fixture
def earlier(tmp_path):
    with open_output(tmp_path / "out", "fit") as out:
        out.write_text("old.csv", "old")
        out.write_text("parts/0.csv", "old")
        write(out.subfolder("inner"), {"deep.csv": "old"})
        out.write_run(seed=1, settings={})
    return out.path


def test_earlier_results_are_refused(earlier):
    with pytest.raises(InputError, match="--force"):
        write(earlier, {})
    assert contents(earlier) == OLD


def test_force_replaces_results_and_keeps_other_files(earlier):
    for name in ("notes.txt", "inner/mine.csv", "new.csv"):
        (earlier / name).write_text("mine")
    with pytest.warns(HerdsimWarning, match="kept, as new.kept-1.csv"):
        write(earlier, {"new.csv": "result"}, force=True)
    mine = dict.fromkeys(["inner/mine.csv", "new.kept-1.csv", "notes.txt"], "mine")
    assert contents(earlier) == mine | {"new.csv": "result"}
    assert not (earlier / "parts").exists()
    assert [path.name for path in earlier.glob(".*")] == [LEDGER]
    write(earlier, {"new.csv": "newer"}, force=True)
    assert contents(earlier) == mine | {"new.csv": "newer"}


@pytest.mark.parametrize("option", ["force", "resume"])
def test_a_changed_result_is_the_users(earlier, option):
    for name in ("old.csv", "parts/0.csv"):
        (earlier / name).write_text("own")  # Of the same size
    with pytest.warns(HerdsimWarning):
        write(earlier, {"old.csv": "new", "parts/0.csv": "new"}, **{option: True})
    found = contents(earlier)
    assert found["old.kept-1.csv"] == found["parts.kept-1/0.csv"] == "own"
    assert found["old.csv"] == found["parts/0.csv"] == "new"


def test_files_in_a_ledger_without_hashes_are_kept(earlier):
    (earlier / LEDGER).write_text("old.csv\n")
    with pytest.warns(HerdsimWarning):
        write(earlier, {"old.csv": "new"}, force=True)
    assert contents(earlier)["old.kept-1.csv"] == "old"


@pytest.mark.parametrize("stop", [KeyboardInterrupt, OSError])
def test_old_results_outlast_a_forced_run_that_fails(earlier, stop):
    with pytest.raises(stop):
        write(earlier, {"old.csv": "new"}, stop, force=True)
    assert contents(earlier) == OLD and (earlier / "run.json").exists()
    assert [path.name for path in earlier.glob(".*")] == [LEDGER]


def test_ctrl_c_during_the_swap_lets_it_finish(earlier, monkeypatch):
    replace, stops = Path.replace, [KeyboardInterrupt]

    def interrupted(source, target):
        if target == earlier / "b.csv" and stops:
            raise stops.pop()
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", interrupted)
    new = dict.fromkeys(["a.csv", "b.csv", "old.csv"], "new")
    with pytest.raises(KeyboardInterrupt):
        write(earlier, new, force=True)
    assert contents(earlier) == new and (earlier / "run.json").exists()


def test_a_forced_run_that_was_stopped_goes_on_and_then_replaces(earlier):
    resumable = {"unfinished": lambda folder: (folder / "half.csv").exists()}
    with pytest.raises(KeyboardInterrupt):
        write(earlier, {"half.csv": "new"}, KeyboardInterrupt, force=True, **resumable)
    assert contents(earlier) == OLD
    with pytest.raises(InputError, match=r"unfinished fit.*--resume"):
        write(earlier, {}, **resumable)
    write(earlier, {"rest.csv": "new"}, resume=True, **resumable)
    assert contents(earlier) == {"half.csv": "new", "rest.csv": "new"}


def test_resume_does_not_go_on_with_what_another_command_left(tmp_path):
    with pytest.raises(KeyboardInterrupt):
        write(tmp_path, {"checkpoint.npz": "half"}, KeyboardInterrupt)
    with pytest.raises(InputError, match="--force"), open_output(tmp_path, "sweep", resume=True):
        pass


def test_a_second_command_is_refused_until_the_first_is_killed(tmp_path):
    script = (
        "import sys; from herdsim.core.folders import open_output\n"
        "with open_output(sys.argv[1], 'fit'): print(flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script, tmp_path], **pipes) as first:
        first.stdout.readline()
        for options in {}, {"force": True}, {"resume": True}:
            with pytest.raises(InputError, match="Another herdsim command"):
                write(tmp_path, {"a.csv": "second"}, **options)
        first.send_signal(getattr(signal, "SIGKILL", signal.SIGTERM))
    write(tmp_path, {"a.csv": "third"})
    assert contents(tmp_path) == {"a.csv": "third"}


def test_a_run_that_writes_nothing_leaves_no_folder(tmp_path):
    with pytest.raises(InputError):
        write(tmp_path / "a/b", {}, InputError)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["old.csv", "inner/deep.csv"])
def test_force_never_removes_an_input(earlier, name):
    with pytest.raises(InputError, match="would replace the input"):
        write(earlier, {}, force=True, inputs=[earlier / name])


def test_an_input_is_never_overwritten(file):
    source = file("mine", "tracks.csv")
    with pytest.raises(InputError, match="would replace the input"):
        write(source.parent, {"tracks.csv": "result"}, inputs=[source])
    assert source.read_text() == "mine"


def test_a_ledger_cannot_reach_outside_its_folder(earlier, file):
    outside = file("")
    (earlier / LEDGER).write_text(f"old.csv\n../data.csv\n{outside}\n")
    with pytest.warns(HerdsimWarning):
        write(earlier, {"new.csv": ""}, force=True)
    assert outside.exists()


def test_resume_keeps_what_is_there(earlier):
    with open_output(earlier, "fit", resume=True) as out:
        out.write_text("old.csv", "newer")
        out.remove("parts/0.csv")
    assert contents(earlier) == {"inner/deep.csv": "old", "old.csv": "newer"}


def test_an_interrupted_write_leaves_the_last_whole_file(earlier):
    with (
        pytest.raises(KeyboardInterrupt),
        open_output(earlier, "fit", resume=True) as out,
        out.file("old.csv") as path,
    ):
        path.write_text("hal")
        raise KeyboardInterrupt
    assert contents(earlier) == OLD
    assert not list(earlier.glob("*.partial"))
