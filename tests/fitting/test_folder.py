import dataclasses
import json

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from herdsim import InputError, ReadOptions, load_fit, read_tracks, simulate_herd
from herdsim.core.output import OutputFolder
from herdsim.fitting.folder import fit_files

IDS = ["007", "=1+1", "NA?", "Älg, <b>"]


def store(fit, path):
    folder = OutputFolder(path, "fit")
    for name, content in fit_files(fit).items():
        with folder.file(name) as file:
            file.write_bytes(content)
    folder.write_run(seed=fit.seed, settings={})
    return path


@pytest.fixture(scope="module")
def run():
    return simulate_herd(seed=1, followers=4, ids=IDS, synchronised=False, duration=40)


def on_earth(run, form, zone):
    """The tracks in degrees, across the night when European clocks went forward."""
    times = pd.Timestamp("2024-03-30T12:00", tz="UTC") + pd.to_timedelta(run.tracks["time"], "h")
    table = run.tracks[["id"]].assign(
        time=times.dt.tz_convert(zone).map(lambda time: time.strftime(form)),
        lon=10 + run.tracks["x"] / 1e3,
        lat=60 + run.tracks["y"] / 1e3,
        sex=run.tracks["id"].map({"007": "f", "=1+1": "m"}),
    )
    return pd.concat([table, table.head(1)])


@pytest.mark.parametrize(
    ("form", "zone"),
    [
        (None, None),
        ("%Y-%m-%dT%H:%M:%S.%f%z", None),
        ("%Y-%m-%d %H:%M:%S", None),
        ("%Y-%m-%d %H:%M:%S", "Europe/Oslo"),
        ("%Y-%m-%d %H:%M:%S", "-03:30"),
    ],
)
def test_a_fit_comes_back_whole(run, posed, tmp_path, form, zone):
    written_in = "Europe/Oslo" if zone or "%z" in str(form) else "UTC"
    source, columns = (on_earth(run, form, written_in), ["sex"]) if form else (run.tracks, [])
    tracks = read_tracks(source, options=ReadOptions(timezone=zone), animal_columns=columns)
    snow = {"snow": {"times": [0, 20.5], "values": [0, 1]}}
    fit = posed(tracks, run.scenario, time_covariates=snow, priors={"rho": "lognormal:2,1"})
    fit = dataclasses.replace(fit, rest=fit.leader[["hours"]].assign(p_rest=1 / 3))
    back = load_fit(store(fit, tmp_path / "fit")).fit

    for one, other in [(fit, back), (tracks, back.tracks), (tracks.clock, back.tracks.clock)]:
        for name in {field.name for field in dataclasses.fields(one)} - {"tracks", "clock"}:
            if isinstance(value := getattr(one, name), pd.DataFrame):
                pd.testing.assert_frame_equal(
                    getattr(other, name), value, check_exact=True, check_column_type=False
                )
            else:
                np.testing.assert_equal(getattr(other, name), value, err_msg=name)
    assert list(back.draws) == list(fit.draws)
    assert back.tracks.to_frame().equals(tracks.to_frame())


def test_the_posterior_has_the_layout_of_arviz(run, posed, tmp_path):
    fit = posed(read_tracks(run.tracks), run.scenario, converged=False)
    path = store(fit, tmp_path / "fit") / "posterior.nc"
    with xr.open_datatree(path, engine="h5netcdf") as tree:
        assert tree["posterior"]["alpha"].sizes == {"chain": 4, "draw": 50}
        assert tree["posterior"].attrs["status"] == "not converged"
    assert not load_fit(path.parent).converged


@pytest.mark.parametrize("name", ["fit.json", "posterior.nc"])
def test_damage_is_named(run, posed, tmp_path, name):
    file = store(posed(read_tracks(run.tracks), run.scenario), tmp_path / "fit") / name
    file.write_bytes(file.read_bytes()[:900])
    with pytest.raises(InputError, match="damaged"):
        load_fit(file.parent)


def test_other_folders_are_refused(tmp_path):
    (tmp_path / "checkpoint.npz").touch()
    with pytest.raises(InputError, match="--resume"):
        load_fit(tmp_path)
    (tmp_path / "run.json").write_text(json.dumps({"format_version": 1, "command": "nulls"}))
    with pytest.raises(InputError, match="herdsim nulls"):
        load_fit(tmp_path)
