import hashlib
import json
import tracemalloc
from functools import partialmethod

import numpy as np
import pandas as pd
import pytest

from herdsim import ReadOptions, read_tracks, simulate, sweep
from herdsim.data.movebank import Place
from herdsim.errors import InputError
from herdsim.herd import HerdModel
from herdsim.runs.simulate import write_simulation

ARCTIC = Place(lon=19.1, lat=65.6, date="2024-02-01")


def stored(folder, stem, run):
    table = pd.read_parquet(folder / "tables" / stem, filters=[("run", "==", run)])
    return table.drop(columns="run")


def cells(table):
    return table.astype(object).where(table.notna(), None).to_dict("list")


@pytest.mark.parametrize(
    ("scenario", "vary", "fixed", "replicates"),
    [
        ("varying-rates", {"rest_start": [0, 0.2]}, {"duration": 6, "synchronised": False}, 40),
        ("colony-small", {"lead_rate": [0, 2], "readers": [0, "all"]}, {"nights": 3}, 1),
    ],
)
def test_each_run_has_the_tables_that_simulate_gives_for_its_seed(
    tmp_path, in_process, scenario, vary, fixed, replicates
):
    found = sweep(scenario, vary, overrides=fixed, replicates=replicates, seed=1, out=tmp_path)
    assert found.failed.empty
    for row in pd.read_csv(tmp_path / "runs.csv").iloc[[0, -1]].to_dict("records"):
        alone = simulate(scenario, seed=row["seed"], **{key: row[key] for key in vary}, **fixed)
        for stem, table in alone.tables().items():
            assert cells(stored(tmp_path, stem, row["run"])) == cells(table)

    manifest = json.loads((tmp_path / "manifest.json").read_text())
    card = (tmp_path / "DATA_CARD.md").read_text()
    assert list(manifest["tables"]) == list(alone.tables())
    for stem, about in manifest["tables"].items():
        whole = pd.read_parquet(tmp_path / "tables" / stem)
        assert (about["rows"], [c["name"] for c in about["columns"]]) == (len(whole), list(whole))
        assert f"tables/{stem}" in card
        for file in about["files"]:
            assert (
                hashlib.sha256((tmp_path / file["path"]).read_bytes()).hexdigest() == file["sha256"]
            )


def test_every_fix_has_a_label(tmp_path, in_process):
    sweep("field-collars", replicates=2, overrides=["duration=20"], out=tmp_path)
    tracks, truth = (pd.read_parquet(tmp_path / "tables" / stem) for stem in ("tracks", "truth"))
    labelled = tracks.merge(truth, on=["run", "id", "time"], validate="one_to_one")
    assert len(labelled) == len(tracks) > 80
    assert labelled["state"].notna().all()


def test_one_run_can_be_repeated_alone(in_process):
    options = {"vary": {"alpha": "1..5"}, "samples": 4, "replicates": 2, "seed": 7}
    whole = sweep("herd", **options).runs
    in_process.clear()
    assert cells(sweep("herd", only=[6], **options).runs) == cells(whole.iloc[[5]])
    assert in_process == [6]


@pytest.mark.parametrize("replicates", [2, 70])
def test_a_run_that_fails_halfway_leaves_no_rows(tmp_path, in_process, monkeypatch, replicates):
    measures = HerdModel.measures
    monkeypatch.setattr(
        HerdModel, "measures", lambda self: 1 / 0 if self.settings.alpha == 2 else measures(self)
    )
    vary, fixed = {"alpha": [2, 3]}, {"duration": 2}
    place = ARCTIC if replicates == 2 else None
    found = sweep(
        "herd", vary, overrides=fixed, replicates=replicates, out=tmp_path, movebank=place
    )
    assert found.failed["run"].tolist() == list(range(1, replicates + 1))
    assert found.failed["error"].str.startswith("ZeroDivisionError").all()
    kept = pd.read_parquet(tmp_path / "tables/truth")["run"].unique().tolist()
    assert kept == list(range(replicates + 1, 2 * replicates + 1))
    assert len(list(tmp_path.glob("movebank/*"))) == (2 if place else 0)


def test_memory_stays_flat_as_a_run_grows(tmp_path, in_process, monkeypatch):
    monkeypatch.setattr(HerdModel, "chunks", partialmethod(HerdModel.chunks, 1000))

    def peak(duration):
        tracemalloc.start()
        keys = {"duration": duration, "lambda12": 0, "lambda21": 0}
        sweep("herd", replicates=1, overrides=keys, out=tmp_path, force=True)
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    peak(10)
    assert peak(5000) < 1.5 * peak(500)


@pytest.mark.parametrize("place", [ARCTIC, Place(lon=-179.999, lat=-17, date="2023-12-31")])
def test_movebank_files_are_read_back_to_the_same_tracks(tmp_path, in_process, place):
    keys = {"home_x": 4e5, "home_y": 7e6, "start_hour": 6, "duration": 48}
    sweep("field-collars", overrides=keys, replicates=1, seed=1, out=tmp_path, movebank=place)
    file, true = tmp_path / "movebank/run-0000001.csv", stored(tmp_path, "tracks", 1)
    crs = json.loads((tmp_path / "manifest.json").read_text())["movebank"]["crs"]

    exact = read_tracks(file, options=ReadOptions(crs=crs)).table
    assert exact["id"].tolist() == true["id"].tolist()
    np.testing.assert_allclose(exact[["x", "y"]], true[["x", "y"]], rtol=0, atol=1e-3)
    np.testing.assert_allclose(np.diff(exact["hours"]), np.diff(true["time"]), atol=1e-6)

    plain = read_tracks(file)
    steps = [np.hypot(*np.diff(table[["x", "y"]], axis=0).T) for table in (plain.table, true)]
    np.testing.assert_allclose(*steps, atol=1e-3)
    assert plain.dropped.empty
    late = plain.clock.hour_of_day(plain.table["hours"]) - (6 + true["time"])
    assert abs((late + 12) % 24 - 12).max() < 0.01


@pytest.mark.filterwarnings("ignore:::movingpandas")
def test_movingpandas_loads_a_movebank_file(tmp_path):
    movingpandas = pytest.importorskip("movingpandas")
    write_simulation(
        "lichen",
        tmp_path,
        overrides={"duration": 24, "habitat": None, "effects": {}},
        seed=1,
        movebank=ARCTIC,
    )
    table = pd.read_csv(tmp_path / "movebank.csv", parse_dates=["timestamp"])
    herd = movingpandas.TrajectoryCollection(
        table, "individual-local-identifier", t="timestamp", x="location-long", y="location-lat"
    )
    true = pd.read_csv(tmp_path / "tracks.csv").query("id == 3")
    assert len(herd) == 5
    assert str(table["timestamp"].min().date()) == "2024-02-01"
    assert herd.get_trajectory(3).get_duration() == pd.Timedelta(hours=23)
    walked = np.hypot(true["x"].diff(), true["y"].diff()).sum()
    assert herd.get_trajectory(3).get_length() == pytest.approx(walked, rel=1e-6)


def test_bad_places_are_refused(tmp_path):
    with pytest.raises(InputError, match="--lat from -90 to 90"):
        Place(lon=10, lat=120, date="2024-02-01")
    with pytest.raises(InputError, match="like 2024-06-01"):
        Place(lon=10, lat=60, date="01/02/2024")
    with pytest.raises(InputError, match="this model has none"):
        sweep("colony", out=tmp_path, movebank=ARCTIC)
    with pytest.raises(InputError, match="year 9999"):
        keys = {"duration": 1e8, "fix_interval": 1e7, "lambda21": 0.1}
        sweep("herd", overrides=keys, out=tmp_path, movebank=ARCTIC)


def test_a_covariate_cannot_replace_the_number_of_the_run(tmp_path, in_process):
    herd = {"followers": 2, "animal_covariates.run": [7, 8]}
    with pytest.raises(InputError, match="'run' is taken"):
        sweep("herd", overrides=herd, out=tmp_path)
