import errno
import json
import os
import shlex
import shutil
import signal
import subprocess
import sys
import time

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import herdsim
from herdsim import InputError
from herdsim.cli import app
from herdsim.errors import HerdsimWarning
from herdsim.fitting import fit as workflow
from herdsim.fitting.results import FitResults

QUICK = ["--no-switching", "--no-rest", "--seed", "1"]
TABLES = ["summary.csv", "derived.csv", "states.csv", "leader.csv", "strays.csv", "checks.csv"]


def run(*words, status=0):
    done = CliRunner().invoke(app, [*map(str, words)], catch_exceptions=False)
    assert done.exit_code == status, done.output
    return done.output


def contents(folder):
    return {name: (folder / name).read_text() for name in TABLES}


@pytest.fixture(scope="module", autouse=True)
def few_simulations():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("herdsim.fitting.checks._MOST", 20)
        yield


@pytest.fixture(scope="module")
def collars(tmp_path_factory):
    """A small herd as a field file: degrees, stamps, a column for each animal, a bad row."""
    tracks = herdsim.simulate_herd(seed=1, followers=3, duration=60, lambda12=0).tracks
    table = tracks[["id"]].assign(
        time=pd.Timestamp("2024-05-01", tz="UTC") + pd.to_timedelta(tracks["time"], "h"),
        lon=30 + tracks["x"] / 1e3,
        lat=-25 + tracks["y"] / 1e3,
        sex=np.where(tracks["id"] == "1", "f", "m"),
    )
    table.loc[7, "lon"] = np.nan
    path = tmp_path_factory.mktemp("field") / "collars.csv"
    table.to_csv(path, index=False)
    return path


@pytest.fixture(scope="module")
def fitted(collars):
    out = collars.parent / "fit"
    return out, run("fit", collars, *QUICK, "--workers", 1, "--out", out)


@pytest.fixture
def no_page(monkeypatch):
    """Skip the drawing, which is most of the time that a small fit takes."""
    monkeypatch.setattr(FitResults, "report", lambda self: "")


@pytest.fixture
def asked(monkeypatch, tmp_path):
    """The tracks and the model that a command would fit."""

    class Reached(Exception):
        pass

    def stop(tracks, model, **_):
        raise Reached(tracks, model)

    def ask(*words):
        with pytest.raises(Reached) as reached:
            run(*words)
        return reached.value.args

    monkeypatch.setattr(workflow, "fit", stop)
    monkeypatch.chdir(tmp_path)
    return ask


def test_the_folder(fitted):
    out, printed = fitted
    assert "Left out 1 of 90 rows" in printed and "\x1b" not in printed
    summary, states, leader = (
        pd.read_csv(out / name) for name in ("summary.csv", "states.csv", "leader.csv")
    )
    assert ",".join(summary) == "parameter,mean,sd,q2.5,q50,q97.5,ess_bulk,r_hat,unit"
    assert summary["r_hat"].max() <= 1.01 and summary["ess_bulk"].min() >= 400
    assert summary["q2.5"][0] < 1.2 < summary["q97.5"][0]
    assert ",".join(states).startswith("id,time,p_independent") and len(states) == 89
    assert ",".join(leader) == "time,x,y,sd,lon,lat"
    assert leader["time"][1] == "2024-05-01T02:00:00Z"
    points = json.loads((out / "leader.geojson").read_text())["features"]
    assert points[0]["geometry"]["coordinates"] == pytest.approx([30, -25], abs=0.05)
    assert len(pd.read_csv(out / "dropped.csv")) == 1
    record = json.loads((out / "run.json").read_text())
    assert record["converged"] and record["seed"] == 1 and len(record["inputs"]) == 1
    assert not (out / "checkpoint.npz").exists()
    assert "not converged" not in (out / "report.html").read_text("utf-8").lower()


def test_python_gives_the_commands_tables(collars, fitted):
    tracks = herdsim.read_tracks(pd.read_csv(collars, dtype=str))
    results = herdsim.fit_herd(tracks, switching=False, rest=False, seed=1, workers=2)
    assert results.summary.equals(herdsim.load_fit(fitted[0]).summary)
    assert str(results.states["time"].dt.tz) == "UTC"


def test_a_fit_is_a_scenario(fitted, tmp_path):
    run("simulate", fitted[0], "--seed", 1, "--out", tmp_path / "like")
    assert len(pd.read_csv(tmp_path / "like" / "tracks.csv")) == 89
    alpha = json.loads((tmp_path / "like" / "run.json").read_text())["settings"]["alpha"]
    assert alpha in herdsim.load_fit(fitted[0]).draws["alpha"]


def test_a_fit_with_the_name_of_a_built_in_scenario_needs_a_choice(fitted, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(fitted[0], "resting")
    with pytest.raises(InputError, match=r"\./resting .* builtin:resting"):
        herdsim.load_scenario("resting")
    assert [herdsim.load_scenario(n).followers for n in ("./resting", "builtin:resting")] == [3, 5]
    (tmp_path / "herd").mkdir()
    with pytest.warns(HerdsimWarning, match="built-in"):
        herdsim.load_scenario("herd")


def test_a_forced_fit_that_is_stopped_leaves_the_old_one(collars, fitted, tmp_path, no_page):
    out = shutil.copytree(fitted[0], tmp_path / "fit")
    settings = {"switching": False, "rest": False, "seed": 2, "out": out}

    def stop(progress):
        if progress.stage == "warming up":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        herdsim.fit_herd(collars, force=True, progress=stop, **settings)
    assert contents(out) == contents(fitted[0]) and herdsim.load_fit(out).seed == 1
    herdsim.fit_herd(collars, force=True, resume=True, **settings)
    assert herdsim.load_fit(out).seed == 2 and not list(out.rglob("checkpoint.npz"))


def test_running_out_of_time_is_said_everywhere_and_can_be_resumed(
    collars, fitted, tmp_path, request
):
    words = ["fit", collars, *QUICK, "--out", tmp_path]
    assert "not converged" in run(*words, "--max-minutes", 1e-9, status=3)
    inputs = {"tracks.csv", "tracks.geojson", "dropped.csv", "checkpoint.npz", ".herdsim-files"}
    for file in tmp_path.iterdir():
        assert file.name in inputs or b"not converged" in file.read_bytes(), file.name
    with pytest.warns(HerdsimWarning, match="not converged"):
        herdsim.simulate(tmp_path)
    with pytest.raises(InputError, match="--resume"):
        run(*words)
    with pytest.raises(InputError, match="cannot be resumed"):
        run(*words, "--resume", "--location-error", 3)
    request.getfixturevalue("no_page")
    run(*words, "--resume")
    assert contents(tmp_path) == contents(fitted[0])


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals and limits")
def test_ctrl_c_a_kill_and_a_full_disk_lose_nothing(collars, fitted, tmp_path, no_page):
    import resource

    out = tmp_path / "fit"
    words = ["fit", str(collars), *QUICK, "--out", str(out), "--resume"]

    checkpoint = out / "checkpoint.npz"
    saving_often = (
        "import signal, herdsim.cli, herdsim.inference.driver as driver; driver._SAVE = 0;"
        "signal.signal(signal.SIGINT, signal.default_int_handler); herdsim.cli.main()"
    )

    def interrupt(sent, when):
        command = [sys.executable, "-c", saving_often, *words]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as child:
            while child.poll() is None and not (checkpoint.exists() and when(checkpoint.stat())):
                time.sleep(0.002)
            child.send_signal(sent)
            return child.communicate()[1], child.returncode

    def assert_unfinished():
        assert list(out.glob("[!.]*")) == [checkpoint]
        with pytest.raises(InputError, match="unfinished"):
            herdsim.load_fit(out)

    # By this size it holds draws.
    assert interrupt(signal.SIGKILL, lambda file: file.st_size > 20_000)[1] == -signal.SIGKILL
    assert_unfinished()

    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (12_000, limits[1]))  # Too little for a checkpoint
    try:
        with pytest.raises(InputError, match=r"Make room.*--resume"):
            run(*words)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert_unfinished()

    saved = checkpoint.stat().st_mtime_ns
    message, status = interrupt(signal.SIGINT, lambda file: file.st_mtime_ns != saved)
    assert status == 130 and "--resume" in message and "Traceback" not in message
    assert_unfinished()

    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with pytest.MonkeyPatch.context() as patch, pytest.raises(InputError, match="No space"):
        patch.setattr("pathlib.Path.write_bytes", full)  # Once the tables are written
        run(*words)
    assert_unfinished()

    run(*words)
    assert contents(out) == contents(fitted[0])


def test_a_finished_fit_is_kept(collars, fitted, asked, no_page):
    out = fitted[0]
    before = contents(out)
    with pytest.raises(InputError, match="--force"):
        run("fit", collars, *QUICK, "--out", out)
    for other in (["--seed", 2], ["--end", "2024-05-02"], ["--leader", "ou"]):
        with pytest.raises(InputError, match="cannot be resumed"):
            run("fit", collars, *QUICK, *other, "--out", out, "--resume")
    with pytest.raises(InputError, match="would replace the input"):
        run("fit", out / "tracks.csv", "--out", out, "--resume")
    run("fit", collars, *QUICK, "--out", out, "--resume")  # `asked` would stop any sampling.
    assert contents(out) == before


def test_states_are_counted_and_drawn_on_a_habitat(collars, fitted, tmp_path):
    rasterio = pytest.importorskip("rasterio")
    grid = {"width": 2, "height": 1, "transform": rasterio.Affine(1, 0, 29, 0, -2, -24)}
    land, out = tmp_path / "land.tif", shutil.copytree(fitted[0], tmp_path / "fit")
    with rasterio.open(land, "w", count=1, dtype="uint8", crs="EPSG:4326", **grid) as file:
        file.write(np.array([[1, 2]], "uint8"), 1)
    options = ["--habitat", land, "--habitat-class", "1=west", "--habitat-class", "2=east"]
    run("fit", collars, *QUICK, *options, "--out", out, "--resume")
    counts = pd.read_csv(out / "habitat.csv", index_col="class")["fixes"]
    assert counts["west"] == (pd.read_csv(collars)["lon"] < 30).sum()
    assert "<h2>Habitat</h2>" in (out / "report.html").read_text("utf-8")


def test_options_reach_the_model(collars, asked, tmp_path):
    (tmp_path / "ages.csv").write_text("ID;Age\n1;0\n2;2,5\n")
    (tmp_path / "snow.csv").write_text("time,snow\n2024-05-01T00:00Z,0\n2024-05-02T00:00Z,3\n")
    _, model = asked(
        *("fit", collars, "--rest", "--leader", "OU", "--leader-id", "3", "--time-of-day"),
        *("--location-error", "estimate", "--prior", "beta=lognormal:0.1,0.5"),
        *("--covariate", "sex", "--animal-covariates", "ages.csv", "--time-covariates", "snow.csv"),
    )
    assert (model.rest, model.leader, model.leader_id) == (True, "ou", "3")
    assert model.location_error == "estimate" and model.priors["beta"].centre == 0.1
    assert model.covariates == ["day_cos", "day_sin", "sex_m", "Age", "snow"]
    assert model.animal_covariates["Age"] == {"1": 0, "2": 2.5}
    assert model.time_covariates["snow"].times == (0, 24)
    assert asked("fit", collars)[1].rest is None


def test_animals_that_never_meet_need_the_override_or_a_proposal_of_inspect(asked, tmp_path):
    near, far = (herdsim.simulate_herd(seed=seed, followers=3).tracks for seed in (1, 2))
    far = far.assign(id="far " + far["id"], x=far["x"] + 1e4)
    pd.concat([near, far]).to_csv(tmp_path / "two herds.csv", index=False)
    with pytest.raises(InputError, match="herdsim inspect"):
        run("fit", "two herds.csv")
    assert len(asked("fit", "two herds.csv", "--allow-apart")[0].ids) == 6
    group = herdsim.inspect_tracks("two herds.csv").groups.iloc[0]
    tracks, _ = asked(*shlex.split(group["command"])[1:])
    assert (", ".join(tracks.ids), len(tracks.table)) == (group["animals"], group["fixes"])


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--prior alpha", "Write --prior as"),
        ("--prior alpha=1", "lognormal:MEDIAN"),
        ("--prior alpah=lognormal:1,1", "Did you mean 'alpha'"),
        ("--prior rho=lognormal:1,1 --prior rho=lognormal:2,1", "two different"),
        ("--leader Cilla", "'brownian' or 'ou'"),
        ("--leader-id 9", "not among the animals"),
        ("--location-error -1", "0 or more"),
        ("--max-minutes 0", "more than 0"),
        ("--animals 1", "one animal"),
        ("--no-switching --time-of-day", "no rates"),
        ("--covariate age", "age"),
        ("--covariate id", "another name"),
        ("--covariate sex --covariate sex", "another name"),
        ("--truth nowhere.csv", "nowhere.csv"),
        ("--habitat-class 1=lichen", "--habitat"),
    ],
)
def test_bad_input_writes_nothing(collars, tmp_path, words, message):
    with pytest.raises(InputError, match=message):
        run("fit", collars, *words.split(), "--out", tmp_path / "fit")
    assert not (tmp_path / "fit").exists()
