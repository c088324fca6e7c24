import json
import re

import numpy as np
import pandas as pd
import pyproj
import pytest

from herdsim import ReadOptions, read_tracks, simulate
from herdsim.data.habitat import read_habitat
from herdsim.data.raster import read_raster
from herdsim.errors import InputError
from herdsim.runs.simulate import write_simulation
from herdsim.viz.habitat import habitat_figure

UTM = {"west": 400_000, "north": 7_301_000, "cell": 10, "crs": "EPSG:32634"}
QUARTERS = np.kron([[1, 2], [3, 255]], np.ones((50, 50))).astype("uint8")


@pytest.fixture
def tracks():
    """Fixes in degrees: two in the north-west quarter, one in each other, and one off the map."""
    x = 400_000 + np.array([405, 495, 505, 495, 505, 1200])
    y = 7_301_000 - np.array([405, 495, 495, 505, 505, 505])
    lon, lat = pyproj.Transformer.from_crs(32634, 4326, always_xy=True).transform(x, y)
    return read_tracks(pd.DataFrame({"id": [*"aabbab"], "time": range(6), "lon": lon, "lat": lat}))


def states(tracks):
    return tracks.table[["id", "hours"]].assign(p_independent=[0.9, 0.5, 0.1, 0.3, 1, 0])


def test_states_are_tabulated_by_the_class_under_each_fix(tmp_path, geotiff, tracks):
    file = geotiff(tmp_path / "map.tif", QUARTERS, nodata=255, colours={1: (255, 0, 0)}, **UTM)
    habitat = read_habitat(file, tracks, ["1=$lichen$", "3 = mire"])
    table = habitat.tabulate(states(tracks))
    assert table["class"].tolist() == ["$lichen$", "2", "mire", "no data"]
    assert table["fixes"].tolist() == [2, 1, 1, 2]
    assert table["share_independent"].tolist() == pytest.approx([0.7, 0.1, 0.3, 0.5])
    assert "2 of 6 fixes" in habitat.notes[0]
    assert habitat.raster.values.size < QUARTERS.size / 4

    figure = habitat_figure(habitat.raster, habitat.located(states(tracks)), habitat.names)
    labels = [text.get_text() for text in figure.legends[0].get_texts()]
    assert labels == ["Following", "Independent", "$lichen$", "Class 2", "mire"]
    axes = figure.axes[0]
    (image,) = axes.images
    column, row = (
        (image.get_transform() - axes.transData).inverted().transform([400_495, 7_300_505])
    )
    assert image.get_array()[int(row), int(column)].tolist() == pytest.approx([1, 0.45, 0.45])


@pytest.mark.parametrize("west", [-70, 290])
def test_a_maps_scale_and_its_way_of_counting_longitude_are_heeded(tmp_path, geotiff, west):
    cells = np.array([[100, 200], [300, -1]], "int16")
    grid = {"west": west, "north": 2, "cell": 1, "crs": "EPSG:4326", "nodata": -1}
    path = geotiff(tmp_path / "map.tif", cells, **grid)
    with pytest.importorskip("rasterio").open(path, "r+") as file:
        file.scales, file.offsets = [0.01], [5]
    table = {"id": [*"abc"], "time": 0, "lon": [-69.5, -68.5, -68.5], "lat": [1.5, 1.5, 0.5]}
    values = read_habitat(path, read_tracks(pd.DataFrame(table))).fixes["value"]
    assert values.tolist() == pytest.approx([6, 7, np.nan], nan_ok=True)


def test_a_measurement_in_degrees_is_cut_into_fifths(tmp_path, geotiff):
    table = {"id": "a", "time": range(50), "lon": 19.0005 + np.arange(50) / 1000, "lat": 65.4995}
    tracks = read_tracks(pd.DataFrame(table))
    cells = np.tile(np.arange(60, dtype="float32") / 2, (3, 1))
    file = geotiff(tmp_path / "map.tif", cells, west=19, north=65.5, cell=0.001, crs="EPSG:4326")
    habitat = read_habitat(file, tracks)
    found = habitat.tabulate(tracks.table[["id", "hours"]].assign(p_independent=0.5))
    assert found["fixes"].tolist() == [10] * 5
    assert found["class"][0] == "0 to 4.9"


def test_a_turned_raster_is_sampled_as_rasterio_samples_it(tmp_path, geotiff):
    import rasterio

    rng = np.random.default_rng(1)
    turned = rasterio.Affine(3, 1, -40, 2, -4, 30)
    file = geotiff(
        tmp_path / "map.tif", rng.random((20, 30)), transform=turned, nodata=np.nan, **UTM
    )
    points = rng.uniform(-50, 90, (200, 2))
    with rasterio.open(file) as opened:
        expected = [value for (value,) in opened.sample(points)]
    raster = read_raster(file)
    assert 30 < np.isnan(expected).sum() < 170
    np.testing.assert_array_equal(raster.values_at(*points.T), expected)
    np.testing.assert_array_equal([raster.value_at(x, y) for x, y in points], expected)


def test_unusable_maps_name_their_fault(tmp_path, geotiff, tracks):
    (tmp_path / "text.tif").write_text("id,x,y")
    picture = geotiff(tmp_path / "picture.tif", np.stack([QUARTERS] * 3), **UTM)
    elsewhere = geotiff(tmp_path / "elsewhere.tif", QUARTERS, **UTM | {"west": 500_000})
    for file, message in [
        (tmp_path / "none.tif", "no habitat file"),
        (tmp_path / "text.tif", "cannot be read as a GeoTIFF"),
        (picture, "has 3 bands"),
        (elsewhere, "No fix lies on"),
    ]:
        with pytest.raises(InputError, match=message):
            read_habitat(file, tracks)
    with pytest.raises(InputError, match="VALUE=NAME"):
        read_habitat(elsewhere, tracks, ["lichen=1"])


def test_tracks_without_a_crs_are_taken_to_share_the_maps(tmp_path, geotiff):
    table = pd.DataFrame({"id": "a", "time": [0, 1], "x": [400_100, 400_900], "y": 7_300_900})
    tracks = read_tracks(table, options=ReadOptions(coords="planar"))
    habitat = read_habitat(geotiff(tmp_path / "map.tif", QUARTERS, **UTM), tracks)
    assert habitat.fixes["value"].tolist() == [1, 2]
    assert "no CRS" in habitat.notes[0]


def test_a_geotiff_beside_its_scenario_gives_the_herd_that_its_array_gives(tmp_path, geotiff):
    geotiff(tmp_path / "map.tif", QUARTERS, **UTM)
    file = tmp_path / "mine.toml"
    file.write_text(
        "home_x = 400500\nhome_y = 7300500\neffects.lambda12_lichen = 2\n"
        '[habitat]\nfile = "map.tif"\nclasses = { lichen = [1, 3] }'
    )
    grid = {"grid": QUARTERS, "classes": {"lichen": [1, 3]}} | {k: UTM[k] for k in list(UTM)[:3]}
    assert simulate(file, seed=1).truth.equals(simulate(file, seed=1, habitat=grid).truth)

    write_simulation(file, tmp_path / "out", overrides={"followers": 1, "home_x": 400_200}, seed=1)
    assert ">lichen</td>" in (tmp_path / "out/report.html").read_text()
    inputs = json.loads((tmp_path / "out/run.json").read_text())["inputs"]
    assert inputs[1]["path"] == str(tmp_path / "map.tif")

    with pytest.raises(InputError, match=re.escape("centre is (400500, 7300500)")):
        simulate(file, home_x=0)
    geotiff(tmp_path / "map.tif", QUARTERS, west=19, north=65, cell=0.01, crs="EPSG:4326")
    with pytest.raises(InputError, match="is in degrees"):
        simulate(file)
