import pandas as pd
import pytest

from herdsim.data.arrivals import read_arrivals
from herdsim.data.covariates import read_animal_covariates, read_time_covariates
from herdsim.data.events import read_events
from herdsim.data.lists import read_activity, read_boxes, read_roster
from herdsim.data.options import ReadOptions, Selection
from herdsim.data.readings import read_readings
from herdsim.data.tracks import read_tracks
from herdsim.errors import InputError

COLONIES = "colony,year,leader,follower|A,1,a,b|A,1,a,b|B,2,a,c"


def test_readings_are_sorted_merged_and_in_local_time(file):
    path = file(
        "Tag,Timestamp,Reader|0033,2021-06-14T23:00:00Z,1|0033,2021-06-14T22:00:00Z,1|"
        "0033,2021-06-14T22:00:00Z,1|000658E480,2021-06-14T22:30:00Z,1"
    )
    assert read_readings(path).table["id"].tolist() == ["0033", "000658E480", "0033"]
    read = read_readings(path, options=ReadOptions(timezone="Europe/Berlin", min_readings=2))
    assert read.table["local"].astype(str).tolist() == [
        "2021-06-15 00:00:00",
        "2021-06-15 01:00:00",
    ]
    assert read.dropped["reason"].tolist() == ["exact duplicate", "tag read too seldom"]
    with pytest.raises(InputError, match="does not apply"):
        read_readings(path, Selection(every="1h"))


def test_animals_that_were_never_present_together_are_not_pooled():
    times = ["2020-07-01 23:00"] * 3 + ["2021-07-01 23:00"] * 3
    frame = pd.DataFrame({"id": [*"abcdef"], "time": times, "box": "1"})
    with pytest.raises(InputError, match="never present together"):
        read_readings(frame)
    with pytest.raises(InputError, match="never present together"):
        read_events(frame.assign(leader=[*"abcdef"], follower=[*"bcaefd"]))
    assert len(read_readings(frame, options=ReadOptions(pool=True)).table) == 6
    assert len(read_readings(frame, Selection(start="2021-01-01")).table) == 3


def test_colonies_are_not_pooled(file):
    path = file(COLONIES)
    with pytest.raises(InputError, match=r"A \(2 rows\), B \(1 rows\).*--by colony"):
        read_events(path)
    assert len(read_events(path, Selection(where={"colony": "A"})).table) == 2
    assert read_events(path, by="year").table["group"].tolist() == ["1", "1", "2"]
    assert "taken together" in read_events(path, options=ReadOptions(pool=True)).notes[0]
    with pytest.raises(InputError, match="parts the events"):
        read_events(path, by="leader")


def test_events_keep_the_columns_of_the_paper(file):
    path = file(
        "Leader_ID,Follower_ID,Leader_TS,Follower_TS,ID,Info|"
        "b,c,20210808T000406,20210807T235907,0b,social|a,b,20210807T230329,20210807T230119,0b,personal"
    )
    table = read_events(path).table
    assert ",".join(table) == "Leader_ID,Follower_ID,Leader_TS,Follower_TS,ID,Info"
    assert (table["Leader_TS"] - table["Follower_TS"]).dt.total_seconds().tolist() == [130, 299]
    assert read_events(path, Selection(end="2021-08-08")).table["Leader_ID"].tolist() == ["a"]
    assert read_events(path, Selection("b,c")).table["Leader_ID"].tolist() == ["b"]
    with pytest.raises(InputError, match="need the events' times"):
        read_events(file("leader,follower|a,b"), Selection(start=1))


def test_occupation_dates_are_local(file):
    path = file("box,first_occupied|a,2021-06-20T23:00Z|b,2021-06-20|c,NA")
    boxes = read_boxes(path, ReadOptions(timezone="Europe/Berlin"))
    assert boxes["first_occupied"].dt.day.fillna(0).tolist() == [21, 20, 0]


@pytest.mark.parametrize(
    ("read", "text", "message"),
    [
        (read_boxes, "box,first_occupied|a,2021-06-20|b,June", "line 3 .* 'June' is not a date"),
        (read_boxes, "box,first_occupied|a,2021-06-20|a,2021-06-21", "listed before"),
        (read_activity, "id,activity|a,-1", "0 or more"),
        (read_activity, "id,activity|,1", "is empty"),
        (read_animal_covariates, "id,age|a,1|b,2|c,3?", "not a number"),
        (read_roster, "0033|0034", "Put the word id"),
        (read_animal_covariates, "id,sex|a,F|b,f", "both 'F' and 'f'"),
        (read_animal_covariates, "id|a|b", "no column of covariates"),
    ],
)
def test_a_bad_row_of_a_list_is_an_error(file, read, text, message):
    with pytest.raises(InputError, match=message):
        read(file(text))


def test_a_list_may_have_a_row_of_units(file):
    assert len(read_boxes(file("box,first_occupied|,yyyy-mm-dd|a,2021-06-14"))) == 1
    assert len(read_activity(file("id,activity|,share|a,0.5"))) == 1


def test_covariates(file):
    animals = read_animal_covariates(file("id,sex,age|01,F,2.5|02,M,"))
    assert animals.fillna(0).to_dict("index") == {
        "01": {"sex": "F", "age": 2.5},
        "02": {"sex": "M", "age": 0},
    }
    clock = read_tracks(file("id,time,x,y|a,2021-07-14T06:00+02:00,0,0")).clock
    snow = read_time_covariates(file("date,snow|2021-07-15,3|2021-07-14,1"), clock)
    assert snow.to_numpy().tolist() == [[-2, 1], [22, 3]]
    with pytest.raises(InputError, match="both have dates"):
        read_time_covariates(file("time,snow|0,1"), clock)


def test_arrivals_keep_their_points_when_another_file_has_decimal_commas(file):
    arrivals = file("id,box,arrived,closed|a,1,27.275,|b,1,27.2752,")
    found = read_arrivals(arrivals, ReadOptions(decimal="comma"))
    assert found["arrived"].tolist() == [27.275, 27.2752]
