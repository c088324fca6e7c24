import csv
import hashlib
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from herdsim.core.output import OutputFolder, read_run
from herdsim.core.spreadsheet import write_csv
from herdsim.data.options import Selection
from herdsim.data.tracks import read_tracks
from herdsim.errors import InputError


def test_run_json_comes_back(tmp_path, file):
    out = OutputFolder(tmp_path / "out", "fit", inputs=[file("abc")])
    settings = {"selection": Selection("a,b"), "n": np.int64(3), "cap": np.inf, "to": Path("x")}
    out.write_run(seed=7, settings=settings, converged=True)
    run = read_run(out.path, "fit")
    assert (run["seed"], run["converged"], run["settings"]["n"]) == (7, True, 3)
    assert run["settings"]["selection"]["animals"] == ["a", "b"]
    assert run["inputs"][0]["sha256"] == hashlib.sha256(b"abc").hexdigest()
    with pytest.raises(InputError, match="not `herdsim nulls`"):
        read_run(out.path, "nulls")
    for text, message in [(json.dumps(run | {"format_version": 2}), "later"), ("[", "damaged")]:
        out.write_text("run.json", text)
        with pytest.raises(InputError, match=message):
            read_run(out.path)


ID = st.text("'=+-@\",;\n aE01é$<", min_size=1, max_size=6).filter(
    lambda text: text == text.strip()
)


@given(st.lists(ID, min_size=1, max_size=4, unique=True))
@example(["NA", "nan", "0033", "000658E480", "=1+1", "'=1+1", "-5", "true", "1.0"])
def test_ids_are_no_formulas_and_come_back_unchanged(tmp_path_factory, ids):
    path = tmp_path_factory.mktemp("ids") / "tracks.csv"
    write_csv(pd.DataFrame({"id": ids, "time": 0.0, "x": -1.5, "y": 0.1 + 0.2}), path)
    with path.open(newline="", encoding="utf-8") as text:
        for cell, *_ in csv.reader(text):
            assert cell[0] not in "=+-@" or float(cell) <= 0
    tracks = read_tracks(path)
    assert tracks.ids == sorted(ids)
    assert set(tracks.table["y"]) == {0.1 + 0.2}
