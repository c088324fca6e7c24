"""Movebank's exports as they come."""

import zipfile

import numpy as np
import pandas as pd
import pytest

from herdsim.data.options import ReadOptions, Selection
from herdsim.data.tracks import read_tracks
from herdsim.errors import InputError

ANIMAL, TAG = "individual-local-identifier", "tag-local-identifier"


@pytest.fixture
def export():
    return pd.DataFrame(
        {
            "timestamp": pd.date_range("2024-05-01", periods=20, freq="h"),
            "location-long": 8 + np.arange(20) / 1000,
            "location-lat": 47.0,
            "sensor-type": "gps",
            TAG: ["T1", "T2"] * 10,
            ANIMAL: ["Ada", "Bo"] * 10,
        }
    )


@pytest.mark.parametrize(
    ("column", "value", "reason"),
    [
        ("sensor-type", "sigfox-geolocation", "from a sensor other than GPS"),
        ("location-lat", np.nan, "empty position"),
        ("eobs:status", "B", "status of no valid position"),
        ("gps:fix-type", 1, "status of no valid position"),
        (ANIMAL, "", "tag not deployed on an animal"),
        (ANIMAL, "NA", "tag not deployed on an animal"),
    ],
)
def test_most_rows_may_be_no_fix_of_an_animal(export, column, value, reason):
    export.loc[:15, column] = value
    for options in None, ReadOptions(columns={"id": TAG}):
        tracks = read_tracks(export, options=options)
        assert len(tracks.table) == 4 and f"16 {reason}" in tracks.notes[0]


def test_the_advice_for_a_study_with_no_deployments_works(export):
    export[ANIMAL] = ""
    with pytest.raises(InputError, match=f"--column id={TAG}"):
        read_tracks(export)
    assert read_tracks(export, options=ReadOptions(columns={"id": TAG})).ids == ["T1", "T2"]


def test_sensors_can_be_chosen_and_an_animal_without_gps_is_missed(export):
    export["sensor-type"] = ["gps", "argos-doppler-shift"] * 10
    assert "No fix is left of Bo." in read_tracks(export).notes
    argos = Selection(where={"sensor-type": "argos-doppler-shift"})
    assert read_tracks(export, argos).ids == ["Bo"]
    with pytest.raises(InputError, match="--where sensor-type=argos"):
        read_tracks(export.replace("gps", "radio-transmitter"))


def test_bounds_and_species(export):
    export["gps:hdop"] = [*range(19), None]
    export["individual-taxon-canonical-name"] = ["Ovis aries", "Canis lupus"] * 10
    tracks = read_tracks(export, Selection(where=[("gps:hdop", "<10"), ("gps:hdop", ">=2")]))
    assert tracks.table["hours"].tolist() == list(range(2, 10))
    assert "--where 'individual-taxon-canonical-name=Canis lupus'" in tracks.notes[0]
    with pytest.raises(InputError, match="needs numbers"):
        read_tracks(export, Selection(where={"sensor-type": "<3"}))


def test_a_package(export, tmp_path):
    reference = pd.DataFrame({"tag-id": ["T1"], "animal-id": "Ada", "animal-taxon": "Ovis aries"})
    other = export.drop(columns=["location-long", "location-lat"])
    reference.to_csv(tmp_path / "Sheep-reference-data.csv", index=False)
    other.replace("gps", "acceleration").to_csv(tmp_path / "Sheep-acc.csv", index=False)
    with zipfile.ZipFile(tmp_path / "Sheep-gps.csv.zip", "w") as archive:
        archive.writestr("Sheep-gps.csv", export.to_csv(index=False))
    tracks = read_tracks(tmp_path)
    assert (len(tracks.table), len(tracks.account.passed_over)) == (20, 2)
    with pytest.raises(InputError, match="reference data"):
        read_tracks(tmp_path / "Sheep-reference-data.csv")
