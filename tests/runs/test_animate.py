import re
from base64 import b64decode
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from PIL import Image, ImageColor, ImageSequence

import herdsim
from herdsim.errors import InputError
from herdsim.inference.fitting import fit
from herdsim.inference.model import Model
from herdsim.runs.simulate import write_simulation
from herdsim.viz.colours import BLUE, ORANGE, THREAT
from herdsim.viz.frames import sample, sample_links, sample_path
from herdsim.viz.scenery import STYLES

SMALL = {"seconds": 0.2, "width": 480}


def pixels(path, colour):
    """In each frame, how many pixels have a colour."""
    with Image.open(path) as gif:
        frames = [np.asarray(frame.convert("RGB")) for frame in ImageSequence.Iterator(gif)]
    return [(frame == ImageColor.getrgb(colour)).all(axis=2).sum() for frame in frames]


@pytest.fixture(scope="module")
def herd(tmp_path_factory):
    folder = tmp_path_factory.mktemp("herd")
    write_simulation("herd", folder, overrides={"duration": 20}, seed=1)
    return folder


def test_the_command_gives_the_gif_that_python_gives(herd, command, tmp_path):
    command("animate", herd, "--seconds", 0.2, "--width", 480, "--from", 2, "--to", 8)
    run = herdsim.simulate("herd", seed=1, duration=20)
    direct = herdsim.animate(run, tmp_path / "new" / "direct.gif", start=2, end=8, **SMALL)
    assert direct.read_bytes() == (tmp_path / "herdsim.gif").read_bytes()
    with Image.open(direct) as gif:
        assert (gif.size, gif.n_frames, gif.info["loop"]) == ((480, 270), 4, 0)
    assert [file.name for file in direct.parent.iterdir()] == ["direct.gif"]


def test_animals_have_the_colour_of_their_state(tmp_path):
    herd = {"followers": 20, "duration": 10, "sigma": 9, "lambda12": 0}
    runs = [herd, herd | {"lambda12": 9, "lambda21": 0, "sigma_bm": 9}]
    following, apart = (
        herdsim.animate(herdsim.simulate_herd(seed=1, **keys), tmp_path / f"{n}.gif", **SMALL)
        for n, keys in enumerate(runs)
    )
    assert pixels(following, BLUE)[-1] > 5 * pixels(apart, BLUE)[-1]
    assert pixels(apart, ORANGE)[-1] > 5 * pixels(following, ORANGE)[-1]


def test_parties_predators_and_an_area_that_comes_later_are_drawn_with_names_as_text(tmp_path):
    name = "=<b>$a$"
    square = {name: [[5, -2], [9, -2], [9, 2], [5, 2]]}
    keys = {
        "leaders": {"a": {"route": [[14, 4]]}, "<i>": {"route": [[14, -4]]}},
        "predators": {"wolf": {"x": 0, "y": 3, "radius": 1, "speed": 0.1, "arrives": 6}},
        "changes": [{"at": 6, "set": {"areas": square, "clearance": 1}}],
    }
    keys |= {"speed": 0.5, "flee_speed": 1, "rho": 0.1, "followers": 12, "duration": 30}
    write_simulation("herd", tmp_path, overrides=keys, seed=1)
    gif = herdsim.animate(tmp_path, tmp_path / "folder.gif", **SMALL)
    for colour in THREAT, STYLES["area"].fill:
        first, *_, last = pixels(gif, colour)
        assert last > first + 15
    direct = herdsim.animate(
        herdsim.simulate("herd", seed=1, **keys), tmp_path / "run.gif", **SMALL
    )
    assert direct.read_bytes() == gif.read_bytes()
    report = (tmp_path / "report.html").read_text(encoding="utf-8")
    paths = ElementTree.fromstring(b64decode(re.findall(r"base64,([^\"]+)", report)[0]))
    assert {name, "with a", "with <i>", "predator"} <= set(
        paths.itertext()
    ) and "<b>$" not in report


def test_a_frame_has_the_latest_links_and_crosses_an_edge_the_short_way():
    rows = {"id": [*"abab"], "hours": [0, 0, 1, 1], "follows": ["b", "leader", None, "a"]}
    assert sample_links(pd.DataFrame(rows), np.array([0, 0.9, 1])).tolist() == [
        [1, 1, -1],
        [-1, -1, 0],
    ]
    track = pd.DataFrame({"hours": [0, 1], "x": [9, 3], "y": [1, 2]})
    assert sample_path(track, np.array([0.5]), 10 + 10j).tolist() == [[1, 1.5]]


def test_a_colonys_boxes_fill_up(tmp_path):
    write_simulation("colony", tmp_path, overrides={"nights": 9, "bats": 8}, seed=1)
    known = pixels(herdsim.animate(tmp_path, tmp_path / "colony.gif", **SMALL), ORANGE)
    assert known == sorted(known) and known[0] == 0 < known[-1]
    idle = herdsim.simulate("colony", seed=1, nights=3, search_rate=0)
    assert not any(pixels(herdsim.animate(idle, tmp_path / "idle.gif", **SMALL), ORANGE))


def test_a_fit_with_dated_fixes_is_animated(tmp_path):
    tracks = herdsim.simulate_herd(seed=1, duration=20).tracks
    tracks["time"] = pd.Timestamp("2024-05-01") + pd.to_timedelta(tracks["time"], unit="h")
    found = fit(herdsim.read_tracks(tracks), Model(rest=False), seed=1, max_minutes=1e-6)
    assert len(pixels(herdsim.animate(found, tmp_path / "fit.gif", **SMALL), BLUE)) == 4


def test_no_path_is_made_up_outside_a_track_or_through_a_long_gap():
    hours = [*range(20), 100]
    track = pd.DataFrame({"hours": hours, "x": 2.0 * np.array(hours)})
    found = sample(track, ["x"], np.array([-1, 0, 1.5, 19, 60, 100, 101]))
    np.testing.assert_equal(found.ravel(), [np.nan, 0, 3, 38, np.nan, 200, np.nan])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"out": "old.gif"}, "--force"),
        ({"out": "film.mp4"}, "ends in .gif"),
        ({"start": 50, "out": "old.gif", "force": True}, "cover 18 hours"),
        ({"start": 5, "end": 5}, "nothing to show"),
        ({"end": float("nan")}, "nothing to show"),
        ({"seconds": 31}, "--seconds"),
        ({"width": 5000}, "--width"),
        ({"source": "."}, "no run.json"),
    ],
)
def test_bad_options_are_refused_and_nothing_is_lost(herd, tmp_path, monkeypatch, options, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "old.gif").write_text("mine")
    with pytest.raises(InputError, match=message):
        herdsim.animate(**{"source": herd, "out": "new.gif"} | options)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["mine"]
