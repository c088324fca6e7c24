"""From files of tracks to a fitted herd."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

from herdsim.core.folders import open_output
from herdsim.core.output import OutputFolder, plain, read_run
from herdsim.core.tables import Run
from herdsim.data.account import Account, told
from herdsim.data.covariates import read_animal_covariates, read_time_covariates
from herdsim.data.files import Source, paths_of
from herdsim.data.habitat import read_habitat
from herdsim.data.options import ReadOptions, Selection
from herdsim.data.together import require_herd
from herdsim.data.tracks import Tracks, read_tracks
from herdsim.errors import InputError
from herdsim.fitting.covariates import Coder
from herdsim.fitting.folder import read_fit
from herdsim.fitting.options import FitOptions
from herdsim.fitting.quick import fit_quickly
from herdsim.fitting.results import FILES, FitResults
from herdsim.fitting.truth import read_truth
from herdsim.inference.checkpoint import CHECKPOINT
from herdsim.inference.fitting import Progress, fit
from herdsim.inference.model import Model
from herdsim.inference.problem import prepare
from herdsim.inference.result import QUICK, Fit


def fit_herd(
    source: Source | Tracks,
    selection: Selection | None = None,
    options: ReadOptions | None = None,
    settings: FitOptions | None = None,
    *,
    out: str | Path | None = None,
    force: bool = False,
    resume: bool = False,
    progress: Callable[[Progress], None] = lambda progress: None,
    **keywords: Any,
) -> FitResults:
    """Fit the herd model. If time runs out, the result's `converged` is False.

    Args:
        source: Files, a folder, a DataFrame, or `Tracks` that are already read.
        selection: The part to use. By default, all.
        options: What the files do not say for themselves.
        settings: Which model to fit, and how.
        out: A folder for the checkpoints, tables and report. By default nothing is written.
        force: Replace earlier results in it.
        resume: Go on with the fit in it.
        progress: Is told how the fit is getting on.
        **keywords: Any of `FitOptions`, in place of those in `settings`.

    Raises:
        InputError: If the input is bad or ambiguous, or the animals are not one herd.
    """
    if resume and out is None:
        raise InputError("To resume a fit, give its folder as `out`.")
    asked = replace(settings or FitOptions(), **keywords)
    sources = {
        "tracks": source,
        "animals": asked.animal_covariates,
        "covariates": asked.time_covariates,
        "truth": asked.truth,
        "habitat": asked.habitat,
    }
    files = {
        kind: paths_of(given, kind)
        for kind, given in sources.items()
        if not isinstance(given, Tracks | Run | None)
    }
    inputs = [path for paths in files.values() for path in paths]
    with nullcontext() if out is None else _open(Path(out), inputs, force, resume) as folder:
        progress(Progress("reading"))
        tracks = _tracks(source, selection, options, [*asked.covariates])
        accounts: list[Account] = [tracks.account] if tracks.account else []
        coder = _covariates(tracks, asked, options, accounts)
        model = Model().replace(
            switching=asked.switching,
            leader=asked.leader,
            leader_id=asked.leader_id,
            location_error=asked.location_error,
            rest=asked.rest,
            priors=asked.priors or {},
            time_of_day=asked.time_of_day,
            animal_covariates=coder.of_animal,
            time_covariates=coder.of_time,
        )
        prepare(tracks, model.replace(rest=asked.rest is not False))  # Its refusals come first.
        require_herd(tracks, asked.allow_apart)
        true = land = None
        if asked.truth is not None:
            true = read_truth(asked.truth, tracks, coder.centres, accounts)
        if asked.habitat is not None:
            land = read_habitat(asked.habitat, tracks, asked.habitat_classes)
        notes = [*tracks.notes, *coder.notes, *(land.notes if land else [])]
        notes += [f"Local time of day: {tracks.clock.local_name}."] if asked.time_of_day else []
        for line in [*told(accounts), *notes]:
            progress(Progress("reading", message=line))

        finished = _finished(folder, tracks, model, asked) if folder and resume else None
        how: dict[str, Any] = {"seed": asked.seed, "workers": asked.workers, "progress": progress}
        if asked.method == QUICK:
            posterior = finished or fit_quickly(tracks, model, **how)
        else:
            how |= {"max_minutes": asked.max_minutes, "checkpoints": folder}
            posterior = finished or fit(tracks, model, **how)
        results = FitResults(posterior, notes, true, land)
        if folder:
            progress(Progress("checking the model and writing the report", 1.0))
            record: dict[str, Any] = {
                "model": model,
                "selection": selection or Selection(),
                "options": options or ReadOptions(),
                "files": files,
                "covariates": [*asked.covariates],
                "allow_apart": asked.allow_apart,
                "habitat_classes": land.names if land else None,
                "max_minutes": asked.max_minutes,
            }
            results.write(folder, record, accounts, same_fit=finished is not None)
            if results.converged:
                folder.remove(CHECKPOINT)
    return results


def _open(
    out: Path, inputs: list[Path], force: bool, resume: bool
) -> AbstractContextManager[OutputFolder]:
    """The folder, with every reason to refuse it found before the chains start."""
    outputs = {(out / name).resolve() for name in FILES}
    for file in inputs:
        if file.resolve() in outputs:
            raise InputError(
                f"Writing to {out} would replace the input {file}. Choose another --out."
            )
    return open_output(
        out,
        "fit",
        force=force,
        inputs=inputs,
        resume=resume,
        unfinished=lambda folder: (folder / CHECKPOINT).exists(),
    )


def _tracks(
    source: Source | Tracks,
    selection: Selection | None,
    options: ReadOptions | None,
    columns: list[str],
) -> Tracks:
    if not isinstance(source, Tracks):
        return read_tracks(source, selection, options, animal_columns=columns)
    if selection or not {*columns} <= {*source.animals}:
        raise InputError(
            "These tracks are already read. Give the selection, and the covariates as "
            "animal_columns, to read_tracks."
        )
    return source


def _covariates(
    tracks: Tracks, asked: FitOptions, options: ReadOptions | None, accounts: list[Account]
) -> Coder:
    coder = Coder(tracks, asked.leader_id)
    coder.add_columns(tracks.animals[[*asked.covariates]], options)
    if asked.animal_covariates is not None:
        coder.add_animals(read_animal_covariates(asked.animal_covariates, options, accounts))
    if asked.time_covariates is not None:
        coder.add_times(
            read_time_covariates(asked.time_covariates, tracks.clock, options, accounts)
        )
    return coder


def _finished(folder: OutputFolder, tracks: Tracks, model: Model, asked: FitOptions) -> Fit | None:
    """The fit in a folder, if it has no checkpoint to go on from."""
    if folder.holds(CHECKPOINT) and asked.method == QUICK:
        raise InputError(
            f"{folder.path} holds an unfinished exact fit, which a quick fit would discard. Choose "
            "another --out, or give --force in place of --resume."
        )
    if folder.holds(CHECKPOINT) or not (folder.path / "run.json").exists():
        return None
    stored, stored_model = read_fit(folder.path), read_run(folder.path)["settings"]["model"]
    same_fixes = stored.tracks.to_frame().to_dict("list") == tracks.to_frame().to_dict("list")
    same_way = stored.method == asked.method and asked.seed in (None, stored.seed)
    if not (same_fixes and same_way and stored_model == plain(model)):
        raise InputError(
            f"The fit in {folder.path} is of other fixes, settings or seed, so it cannot be "
            "resumed. Choose another --out, or give --force in place of --resume to replace it."
        )
    if not stored.converged:
        raise InputError(
            f"The fit in {folder.path} has lost its {CHECKPOINT}, so it cannot be resumed. Give "
            "--force in place of --resume to start again."
        )
    return stored
