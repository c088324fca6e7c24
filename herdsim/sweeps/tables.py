"""The tables of a data set: what each holds, and the type and meaning of its columns."""

import pyarrow as pa

_TEXT, _REAL, _COUNT, _STAMP = pa.string(), pa.float64(), pa.int64(), pa.timestamp("ms")
_Columns = dict[str, tuple[pa.DataType, str]]

_ID: _Columns = {"id": (_TEXT, "The animal")}
_HOURS: _Columns = {"time": (_REAL, "Hours since the start")}
_PLACE: _Columns = {"x": (_REAL, "East, in the scenario's unit"), "y": (_REAL, "North, likewise")}
_BOX: _Columns = {"box": (_TEXT, "The box")}

RUN = pa.field("run", _COUNT)

# For each table: what a row is, and its columns. Any other column is a covariate.
TABLES: dict[str, tuple[str, _Columns]] = {
    "tracks": ("Observed: a collar's fix.", _ID | _HOURS | _PLACE),
    "truth": (
        "Truth: an animal's position and state. Join it to `tracks` on run, id and time to label "
        "every fix. The leader's id is `leader`.",
        _ID | _HOURS | _PLACE | {"state": (_TEXT, "following or independent; null for the leader")},
    ),
    "switches": (
        "Truth: a follower's first state, or a change of state at its exact time.",
        _ID | _HOURS | {"state": (_TEXT, "The state entered")},
    ),
    "rest": (
        "Truth: the herd's first state of rest, or a change of it.",
        _HOURS | {"state": (_TEXT, "travelling or resting")},
    ),
    "animals": ("Observed: a follower's covariates.", _ID),
    "covariates": ("Observed: covariates of time, which hold until the next row.", _HOURS),
    "readings": (
        "Observed: a tag read at a box.",
        _ID | {"time": (_STAMP, "Local time, to the second")} | _BOX,
    ),
    "boxes": (
        "Observed: a box, as a field worker notes it.",
        _BOX
        | {"first_occupied": (_STAMP, "The date it became a day roost; null if it never did")}
        | {"installed": (_STAMP, "The date it was hung")}
        | {"x": (_REAL, "Metres east"), "y": (_REAL, "Metres north")}
        | {"reader": (pa.bool_(), "Whether it has a reader")},
    ),
    "true_events": (
        "Truth: one bat leading another to a box.",
        {
            "Leader_ID": (_TEXT, "The leader"),
            "Follower_ID": (_TEXT, "The follower"),
            "Leader_TS": (_STAMP, "The leader's first pass"),
            "Follower_TS": (_STAMP, "The follower's first pass"),
            "ID": (_TEXT, "The box"),
            "Info": (_TEXT, "social if the leader was herself led there, else personal"),
        },
    ),
    "knowledge": (
        "Truth: a bat's first visit to a box.",
        _ID
        | _BOX
        | {"time": (_STAMP, "Local time"), "source": (_TEXT, "alone, led or swarming")}
        | {"teacher": (_TEXT, "The bat that led her, if any")},
    ),
    "roosts": (
        "Truth: a roosting group on one day.",
        {"date": (_STAMP, "The day"), "roost": (_TEXT, "A box or a tree")}
        | {"bats": (_COUNT, "The size of the group")},
    ),
    "bats": (
        "Truth: a bat's traits, each with a mean of 1 across the colony.",
        _ID
        | {"activity": (_REAL, "How much she explores")}
        | {"lead_tendency": (_REAL, "Her weight as a leader under the rule M4")}
        | {"follow_tendency": (_REAL, "Her weight as a follower under M3 and M5")},
    ),
}


def describe_column(table: str, name: str) -> tuple[pa.DataType, str]:
    """A column's type and meaning."""
    if name == RUN.name:
        return RUN.type, "The run, as in runs.csv"
    return TABLES[table][1].get(name, (_REAL, "A covariate"))
