"""What Movebank's columns say of a fix, as the Movebank Attribute Dictionary defines them."""

import numpy as np

from herdsim.data.parsing.cells import MISSING
from herdsim.data.parsing.header import listing
from herdsim.data.rows import Reason, Rows
from herdsim.data.shell import quoted
from herdsim.errors import InputError

_OUTLIERS = ["manuallymarkedoutlier", "algorithmmarkedoutlier", "importmarkedoutlier", "outlier"]
_SENSORS = ["sensortype", "sensortypeid"]
_ANIMAL = "individuallocalidentifier"
FLAGS = ["visible", "manuallymarkedvalid", "eobsstatus", "gpsfixtype", *_OUTLIERS, *_SENSORS]
FLAGS += [_ANIMAL]

FLAGGED = Reason("marked invisible or as an outlier", "routine")
NO_FIX = Reason("status of no valid position", "routine")
NOT_GPS = Reason("from a sensor other than GPS", "routine")
UNDEPLOYED = Reason(
    "tag not deployed on an animal",
    "routine",
    "If the study defines no deployments, give --column id=tag-local-identifier.",
)
_TRUE, _FALSE = ["true", "t", "1", "yes"], ["false", "f", "0", "no"]
_GPS = ["gps", "gnss", "653"]  # The last is GPS in downloads through Movebank's API.


def drop_flagged(rows: Rows) -> None:
    """Leave out what is marked, failed or on no animal. A mark of valid overrides the outliers'."""
    outlier = np.any([_is(rows, flag, _TRUE) for flag in _OUTLIERS], axis=0)
    hidden = _is(rows, "visible", _FALSE)
    rows.drop(hidden | outlier & ~_is(rows, "manuallymarkedvalid", _TRUE), FLAGGED)
    # Only the status A has a position, and a fix of type 1 is none.
    rows.drop(_is(rows, "eobsstatus", [*"bcd"]) | _is(rows, "gpsfixtype", ["1", "1.0"]), NO_FIX)
    if _ANIMAL in rows.text and len(rows.cells.account.columns["id"]) == 1:
        undeployed = rows.text[_ANIMAL].isin(MISSING)
        if not (undeployed.all() and "id" in rows.options.chosen_roles):
            rows.drop(undeployed, UNDEPLOYED)


def keep_one_sensor(rows: Rows) -> None:
    """Sensors differ by kilometres in their errors, so they are not pooled. GPS comes first."""
    role = next((each for each in _SENSORS if each in rows.text), None)
    if role is None or rows.options.pool or rows.is_selected_by(rows.cells.names[role]):
        return
    gps = _is(rows, role, _GPS)
    if (gps & rows.kept).any():
        rows.drop(~gps & ~rows.text[role].isin(MISSING), NOT_GPS)
    elif len(sensors := sorted({*rows.text[role][rows.kept].unique()} - {*MISSING})) > 1:
        choice = quoted(f"{rows.cells.names[role]}={sensors[0]}")
        raise InputError(
            f"The positions are from the sensors {listing(sensors)}. Choose with --where {choice}, "
            "or give --pool to treat them as one."
        )


def _is(rows: Rows, flag: str, values: list[str]) -> np.ndarray:
    if flag not in rows.text:
        return np.zeros(len(rows.text), bool)
    matching = [each for each in rows.text[flag].unique() if each.lower() in values]
    return rows.text[flag].isin(matching).to_numpy()
