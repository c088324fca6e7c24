import numpy as np
import pandas as pd
import pytest

from herdsim import InputError, read_tracks, simulate_herd
from herdsim.fitting.covariates import Coder


@pytest.fixture(scope="module")
def tracks():
    return read_tracks(simulate_herd(seed=1, followers=4, duration=40).tracks)


def animals(**columns):
    return pd.DataFrame(columns, index=["4", "3", "2", "1"])


def test_text_numbers_and_names(tracks):
    coder = Coder(tracks, leader_id="4")
    table = animals(sex=[None, "m", "f", "m"], calves=["9", "2", "0", "1"])
    coder.add_columns(table.assign(**{"mass (kg/2)": ["1", "90", "100", "110"]}), None)
    assert coder.of_animal == {
        "sex_m": {"1": 1, "2": 0, "3": 1},
        "calves": {"1": 1, "2": 0, "3": 2},
        "mass_kg_2": {"1": 10, "2": 0, "3": -10},
    }
    assert "against f" in coder.notes[0] and "mean, 100" in coder.notes[1]


def test_only_the_studys_own_period_counts(tracks):
    coder = Coder(tracks, None)
    hours = [-50.0, -10, 10, 20, 38, 90]
    coder.add_times(pd.DataFrame({"hours": hours, "snow": [0, 10, np.nan, 30, 500, 0]}))
    assert coder.of_time["snow"].times == (-10, 20)
    assert coder.of_time["snow"].values == (-10, 10)
    coder.add_times(pd.DataFrame({"hours": [10.0, 12], "flies": ["few", "many"]}))
    assert coder.of_time["flies_many"].values == (0, 1)
    assert "flies is only given from 10 to 12" in coder.notes[1]
    with pytest.raises(InputError, match="does not change between"):
        coder.add_times(pd.DataFrame({"hours": [100.0, 200], "wind": [0.0, 1]}))


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (animals(age=[1.0, 2, np.nan, 3]), "no value for 2"),
        (animals(age=[1.0, 2, 2, 3]).head(3), "no value for 1"),
        (animals(sex=["f"] * 4), "never varies"),
        (animals(day_cos=[1.0, 2, 3, 4]), "another name"),
        (animals(**dict.fromkeys("abcde", tuple("wxyz"))), "up to 12"),
    ],
)
def test_refusals(tracks, table, message):
    with pytest.raises(InputError, match=message):
        Coder(tracks, None).add_animals(table)
