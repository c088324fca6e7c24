"""What a student takes away: the scenario, and the run's data."""

import io
import tempfile
import zipfile

import tomli_w

from herdsim.core.output import OutputFolder
from herdsim.core.scenario import Scenario
from herdsim.core.tables import Run
from herdsim.runs.own_code import Model, describe_model, is_built_in
from herdsim.runs.simulate import changes_record, write_tables


def scenario_toml(scenario: Scenario, model: Model) -> str:
    """A scenario as a file for `herdsim simulate` and `herdsim explore`."""
    values = scenario.model_dump(exclude_none=True)
    settings = tomli_w.dumps({key: value for key, value in values.items() if value not in ({}, ())})
    own = "" if is_built_in(model) else f" Run it with --model FILE.py:{model.__name__}."
    return f"# Saved from the herdsim explorer.{own}\n{settings}"


def run_zip(run: Run, model: Model, seed: int, start: Scenario) -> bytes:
    """The tables of `herdsim simulate`, and a run.json with the first settings and each change."""
    archive = io.BytesIO()
    with tempfile.TemporaryDirectory() as path:
        folder = OutputFolder(path, "explore")
        write_tables([run], model, folder)
        own = {"model_class": about} if (about := describe_model(model)) else {}
        folder.write_run(seed=seed, settings=start, changes=changes_record(run), **own)
        with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as files:
            for file in sorted(folder.path.iterdir()):
                files.write(file, file.name)
    return archive.getvalue()
