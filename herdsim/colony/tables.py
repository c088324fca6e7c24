"""The meanings of a colony's tables and measures."""

from datetime import date, datetime

from herdsim.core.tables import Measure, Table

_ID = {"id": (str, "The animal")}
_BOX = {"box": (str, "The box")}

_MEANINGS_AND_COLUMNS: dict[str, tuple[str, dict]] = {
    "readings": (
        "Observed: a tag read at a box.",
        {**_ID, "time": (datetime, "Local time, to the second"), **_BOX},
    ),
    "boxes": (
        "Observed: a box, as a field worker notes it.",
        {
            **_BOX,
            "first_occupied": (date, "The date it became a day roost; null if it never did"),
            "installed": (date, "The date it was hung"),
            "x": (float, "Metres east"),
            "y": (float, "Metres north"),
            "reader": (bool, "Whether it has a reader"),
        },
    ),
    "true_events": (
        "Truth: one bat leading another to a box.",
        {
            "Leader_ID": (str, "The leader"),
            "Follower_ID": (str, "The follower"),
            "Leader_TS": (datetime, "The leader's first pass"),
            "Follower_TS": (datetime, "The follower's first pass"),
            "ID": (str, "The box"),
            "Info": (str, "social if the leader was herself led there, else personal"),
        },
    ),
    "knowledge": (
        "Truth: a bat's first visit to a box.",
        {
            **_ID,
            **_BOX,
            "time": (datetime, "Local time"),
            "source": (str, "alone, led or swarming"),
            "teacher": (str, "The bat that led her, if any"),
        },
    ),
    "roosts": (
        "Truth: a roosting group on one day.",
        {
            "date": (date, "The day"),
            "roost": (str, "A box or a tree"),
            "bats": (int, "The size of the group"),
        },
    ),
    "bats": (
        "Truth: a bat's traits, each with a mean of 1 across the first colony.",
        {
            **_ID,
            "activity": (float, "How much she explores"),
            "lead_tendency": (float, "Her weight as a leader under the rule M4"),
            "follow_tendency": (float, "Her weight as a follower under M3 and M5"),
        },
    ),
}
TABLES = {name: Table(*each, grows=False) for name, each in _MEANINGS_AND_COLUMNS.items()}
MEANINGS = {
    "informed_after_week": Measure("Share informed after a week", "share"),
    "informed_at_end": Measure("Share informed at the end", "share"),
    "days_to_half": Measure("Days until half know a box", "size"),
    "share_led": Measure("Share of first visits led", "share"),
    "true_events": Measure("Leading events", "count"),
    "readings": Measure("Readings", "count"),
    "group_size": Measure("Size of a roosting group", "size"),
    "boxes_occupied": Measure("Boxes occupied", "count"),
    "days_to_occupation": Measure("Days to occupation", "size"),
}
CAVEAT = (
    "The colony is a plausible model that has not been validated: bats pair by one rule at a time, "
    "and readers fail only by missing passes at random. A method that does well here has yet to be "
    "tried on real colonies."
)
