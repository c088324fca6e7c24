import re
from pathlib import Path

import pytest
from typer.testing import CliRunner

from herdsim import InputError
from herdsim.cli import app
from herdsim.lessons.demo import write_demo
from herdsim.runs.simulate import write_simulation


def test_the_demo_needs_no_options_and_can_be_run_again(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    done = CliRunner().invoke(app, ["demo"], catch_exceptions=False)
    assert done.exit_code == 0, done.output
    reports = re.findall(r"\S+report\.html", done.output)
    assert len(reports) == 3 and all("<img" in Path(path).read_text("utf-8") for path in reports)
    assert "Truth" in Path(reports[0]).read_text("utf-8")

    with pytest.raises(InputError, match="--force"):
        write_demo("herdsim-demo", seed=2)
    with pytest.raises(InputError, match="--force"):
        write_demo("herdsim-demo/herd")

    def stop_once_simulated(progress):
        if progress.stage == "reading":
            raise KeyboardInterrupt

    tracks = Path("herdsim-demo/herd/tracks.csv")
    before = tracks.read_bytes()
    for _ in range(2):  # After a whole demo, and after a broken-off one
        with pytest.raises(KeyboardInterrupt):
            write_demo("herdsim-demo", progress=stop_once_simulated)
    assert tracks.read_bytes() == before

    tracks.write_text("mine")
    with pytest.raises(InputError, match="--force"):
        write_demo("herdsim-demo")
    assert tracks.read_text() == "mine"


def test_the_demo_keeps_a_users_own_run_in_a_folder_that_it_would_use(tmp_path):
    write_simulation("herd", tmp_path / "herd", overrides={"followers": 2}, seed=7)
    before = (tmp_path / "herd" / "tracks.csv").read_bytes()
    with pytest.raises(InputError, match="--force"):
        write_demo(tmp_path, progress=lambda _: pytest.fail("The demo began."))
    assert (tmp_path / "herd" / "tracks.csv").read_bytes() == before
