"""A fit on disk.

The draws are in posterior.nc and all else is in fit.json. The CSV files beside them are for people,
who may save them again from a spreadsheet, so nothing is read back from those.
"""

import io
import json
from datetime import timezone
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from herdsim import __version__
from herdsim.core.output import plain, read_run
from herdsim.data.account import Account
from herdsim.data.clock import Clock
from herdsim.data.parsing.sheets import TEXT
from herdsim.data.parsing.times import time_zone
from herdsim.data.plane import Plane
from herdsim.data.tracks import Tracks
from herdsim.errors import InputError
from herdsim.inference.model import Model, Prior
from herdsim.inference.result import EXACT, QUICK, Fit

NOT_CONVERGED = "not converged"
APPROXIMATE = "approximate"
_TABLES = ("states", "leader", "rest", "strays")


def fit_files(fit: Fit) -> dict[str, bytes]:
    """The contents of the files that `read_fit` reads, besides run.json."""
    tracks = fit.tracks
    record = {
        "status": status(fit),
        "method": fit.method,
        "seed": fit.seed,
        "iterations": fit.iterations,
        "notes": fit.notes,
        "model": fit.model,
        "priors": fit.priors,
        "clock": _clock_record(tracks.clock),
        "unit": tracks.unit,
        "resolution": tracks.resolution,
        "crs": tracks.plane.crs if tracks.plane else None,
        "reading_notes": tracks.notes,
        "account": tracks.account,
    }
    tables = {name: getattr(fit, name) for name in _TABLES}
    tables |= {"fixes": tracks.table, "dropped": tracks.dropped}
    tables |= {"animals": tracks.animals.reset_index(names="_id")}
    stored = {name: _table_record(table) for name, table in tables.items() if table is not None}
    text = json.dumps(plain(record) | {"tables": stored}, allow_nan=False)
    return {"posterior.nc": _netcdf(fit), "fit.json": text.encode()}


def read_fit(folder: str | Path) -> Fit:
    """The posterior that `herdsim fit` wrote into a folder.

    Raises:
        InputError: If the folder holds no finished fit, or its files are damaged.
    """
    folder = Path(folder)
    if (folder / "checkpoint.npz").exists() and not (folder / "run.json").exists():
        raise InputError(f"The fit in {folder} is unfinished. Run its command again with --resume.")
    read_run(folder, "fit")
    try:
        record = json.loads((folder / "fit.json").read_bytes())
        stored = io.BytesIO((folder / "posterior.nc").read_bytes())
        posterior = xr.load_dataset(stored, group="posterior", engine="h5netcdf")
        return _fit(record, {name: posterior[name].to_numpy() for name in record["priors"]})
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(
            f"The fit in {folder} cannot be opened: fit.json or posterior.nc is missing or "
            f"damaged ({error})."
        ) from error


def status(fit: Fit) -> str:
    """The word on convergence that the files carry."""
    if fit.method == QUICK:
        return APPROXIMATE
    return "converged" if fit.converged else NOT_CONVERGED


def _netcdf(fit: Fit) -> bytes:
    """Made in memory, as HDF5 does not recover from a full disk."""
    units = fit.summary.set_index("parameter")["unit"]
    chains, draws = next(iter(fit.draws.values())).shape
    posterior = xr.Dataset(
        {name: (("chain", "draw"), own, {"unit": units[name]}) for name, own in fit.draws.items()},
        coords={"chain": np.arange(chains), "draw": np.arange(draws)},
        attrs={
            "inference_library": "herdsim",
            "inference_library_version": __version__,
            "status": status(fit),
        },
    )
    content = io.BytesIO()
    posterior.to_netcdf(content, group="posterior", engine="h5netcdf")
    return content.getvalue()


def _fit(record: dict[str, Any], draws: dict[str, np.ndarray]) -> Fit:
    tables = {name: _table(**stored) for name, stored in record["tables"].items()}
    tracks = Tracks(
        table=tables["fixes"],
        clock=_clock(**record["clock"]),
        unit=record["unit"],
        resolution=record["resolution"],
        plane=Plane(record["crs"]) if record["crs"] else None,
        animals=tables["animals"].set_index("_id").rename_axis("id"),
        dropped=tables["dropped"],
        notes=record["reading_notes"],
        account=Account(**record["account"]) if record.get("account") else None,
    )
    return Fit(
        tracks=tracks,
        model=Model(**record["model"]),
        priors={name: Prior(**prior) for name, prior in record["priors"].items()},
        draws=draws,
        seed=record["seed"],
        iterations=record["iterations"],
        converged=record["status"] != NOT_CONVERGED,
        notes=record["notes"],
        method=record.get("method", EXACT),
        **{name: tables.get(name) for name in _TABLES},
    )


def _table_record(table: pd.DataFrame) -> dict[str, Any]:
    cells = table.astype(object).where(table.notna(), None)
    return {"types": table.dtypes.astype(str).to_dict(), "columns": cells.to_dict("list")}


def _table(types: dict[str, str], columns: dict[str, list]) -> pd.DataFrame:
    kinds = {name: TEXT if kind == "str" else kind for name, kind in types.items()}
    return pd.DataFrame({name: pd.Series(columns[name], dtype=kinds[name]) for name in kinds})


def _clock_record(clock: Clock) -> dict[str, Any]:
    zone = clock.zone
    return vars(clock) | {
        "zone": zone.tzname(None) if isinstance(zone, timezone) else zone,
        "changes": clock.changes.astype(str),
        "origin": None if clock.origin is None else str(clock.origin),
        "one_day": None if clock.one_day is None else str(clock.one_day),
    }


def _clock(
    origin: str | None,
    zone: str | None,
    changes: list,
    offsets: list,
    one_day: str | None,
    **rest: Any,
) -> Clock:
    return Clock(
        origin=np.datetime64(origin) if origin else None,
        zone=time_zone(zone),
        changes=np.array(changes, "M8[us]"),
        offsets=np.array(offsets, float),
        one_day=np.datetime64(one_day) if one_day else None,
        **rest,
    )
