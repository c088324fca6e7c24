"""The manifest and the data card, which let others use a sweep's tables without herdsim."""

import json
import re
from collections import defaultdict
from typing import Any

import pyarrow.parquet as pq

from herdsim import __version__
from herdsim.core.output import OutputFolder, plain
from herdsim.core.scenario import OWN_MODEL
from herdsim.core.tables import Table
from herdsim.runs.own_code import describe_model
from herdsim.sweeps.job import Job, Row
from herdsim.sweeps.parts import RUN
from herdsim.sweeps.results import SweepResults

MANIFEST_VERSION = 1


def describe_dataset(
    folder: OutputFolder, job: Job, results: SweepResults, files: dict[str, Row]
) -> None:
    """Write manifest.json and DATA_CARD.md."""
    model = job.template.model
    grouped: dict[str, list[Row]] = defaultdict(list)
    for name in sorted(files):
        grouped[name.split("/")[-2]].append({"path": name} | files[name])
    manifest: dict[str, Any] = {
        "format_version": MANIFEST_VERSION,
        "herdsim_version": __version__,
        "synthetic": True,
        "model": job.template.written["model"],
        "seed": results.seed,
        "runs": len(results.runs),
        "failed_runs": results.failed["run"].tolist(),
        "vary": results.settings.vary,
        "tables": {
            stem: _table(folder, model.describe_table(stem), grouped[stem])
            for stem in [*model.tables, "changes"]
            if stem in grouped
        },
    }
    if own := describe_model(model):
        manifest["model_class"] = own
    if place := job.movebank:
        crs = place.plane(job.start).crs
        manifest["movebank"] = plain(place) | {"crs": crs, "files": grouped["movebank"]}
    folder.write_json("manifest.json", manifest)
    folder.write_text("DATA_CARD.md", _card(plain(manifest), results, model.caveat))


def _table(folder: OutputFolder, declared: Table, files: list[Row]) -> Row:
    def meaning(column: str) -> str:
        return "The run, as in runs.csv" if column == RUN else declared.describe(column)[1]

    columns = [
        {"name": each.name, "type": str(each.type), "meaning": meaning(each.name)}
        for each in pq.read_schema(folder.path / files[0]["path"])
    ]
    rows = sum(file["rows"] for file in files)
    return {"description": declared.meaning, "rows": rows, "columns": columns, "files": files}


def _card(manifest: Row, results: SweepResults, caveat: str) -> str:
    own, failed = manifest.get("model_class"), len(manifest["failed_runs"])
    model = _code(own["name"]) if own else manifest["model"]
    if own and manifest["model"] != OWN_MODEL:
        variant = f"{model} is its author's own variant of the {manifest['model']}"
        caveat = f"{variant}, and may depart from what follows. {caveat}"
    lines = [
        f"# Synthetic {model} data",
        "",
        f"These data are simulated: no animal was observed. herdsim {__version__} made them with "
        f"the seed {results.seed}, and every label is the simulator's own truth.",
        "",
        f"Points: {results.runs['point'].nunique():,}. Runs: {manifest['runs']:,}, of which "
        f"{failed:,} failed and have no rows. `runs.csv` has each run's values and seed, and "
        "`run.json` every setting. `manifest.json` has each file's rows and SHA-256.",
        "",
        *(f"- Varied {_code(key)}: {_code(json.dumps(v))}" for key, v in manifest["vary"].items()),
        *(f"- {note}" for note in results.notes),
        "",
        "## Tables",
        "",
        "Each is a folder of Parquet files, partitioned by consecutive runs. Read one with "
        '`pandas.read_parquet("tables/NAME", filters=[("run", "==", 1)])`.',
    ]
    for stem, table in manifest["tables"].items():
        lines += [
            "",
            f"### tables/{stem}",
            "",
            f"{table['description']} Rows: {table['rows']:,}.",
            "",
        ]
        lines += [f"- {_code(c['name'])} ({c['type']}): {c['meaning']}" for c in table["columns"]]
    if place := manifest.get("movebank"):
        lines += [
            *("", "### movebank", ""),
            f"Each run's fixes in Movebank's CSV layout, in UTC from {place['date']}. The place is "
            f"arbitrary. `x` and `y` in the other tables are in the CRS `{place['crs']}`.",
        ]
    unit = "`seed` in runs.csv, as runs share theirs" if results.settings.control else "`run`"
    advice = f"Rows of one run depend on each other, so split training and test data by {unit}."
    return "\n".join([*lines, "", "## Limits", "", caveat, advice, ""])


def _code(text: str) -> str:
    """The user's text as a Markdown code span, which shows any markup in it as text."""
    return "`" + re.sub(r"[`\r\n]", " ", text) + "`"
