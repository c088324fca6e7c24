"""What a student takes away: the scenario, and the run's data."""

import io
import tempfile
import zipfile
from typing import Any

import tomli_w

from herdsim.colony import ColonyRun
from herdsim.core.output import OutputFolder
from herdsim.herd import HerdRun
from herdsim.runs.scenarios import Scenario


def scenario_toml(scenario: Scenario) -> str:
    """A scenario as a file for `herdsim simulate` and `herdsim explore`."""
    values = scenario.model_dump(exclude_none=True)
    settings = tomli_w.dumps({key: value for key, value in values.items() if value != {}})
    return f"# Saved from the herdsim explorer.\n{settings}"


def run_zip(
    run: HerdRun | ColonyRun, seed: int, start: Scenario, changes: list[dict[str, Any]]
) -> bytes:
    """The tables of `herdsim simulate`, and a run.json with the first settings and each change."""
    archive = io.BytesIO()
    with tempfile.TemporaryDirectory() as path:
        folder = OutputFolder(path, "explore")
        for stem, table in run.tables().items():
            folder.write_csv(f"{stem}.csv", table)
        folder.write_run(seed=seed, settings=start, changes=changes)
        with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as files:
            for file in sorted(folder.path.iterdir()):
                files.write(file, file.name)
    return archive.getvalue()
