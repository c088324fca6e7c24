"""From files of tracks to a fitted herd."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

from herdsim.core.folders import open_output
from herdsim.core.output import OutputFolder, plain, read_run
from herdsim.data.account import Account, told
from herdsim.data.covariates import read_animal_covariates, read_time_covariates
from herdsim.data.files import Source, paths_of
from herdsim.data.habitat import read_habitat
from herdsim.data.options import ReadOptions, Selection
from herdsim.data.together import require_herd
from herdsim.data.tracks import Tracks, read_tracks
from herdsim.errors import InputError
from herdsim.fitting.covariates import Coder
from herdsim.fitting.folder import load_fit
from herdsim.fitting.results import FILES, FitResults
from herdsim.fitting.truth import read_truth
from herdsim.herd import HerdRun
from herdsim.inference.checkpoint import CHECKPOINT
from herdsim.inference.fitting import Progress, fit
from herdsim.inference.model import Model, Prior
from herdsim.inference.problem import prepare
from herdsim.inference.result import Fit


def fit_herd(
    source: Source | Tracks,
    selection: Selection | None = None,
    options: ReadOptions | None = None,
    *,
    switching: bool = True,
    leader: str = "brownian",
    leader_id: str | None = None,
    location_error: float | str = 0.0,
    rest: bool | None = None,
    priors: Mapping[str, str | Prior] | None = None,
    time_of_day: bool = False,
    covariates: Sequence[str] = (),
    animal_covariates: Source | None = None,
    time_covariates: Source | None = None,
    allow_apart: bool = False,
    truth: Source | HerdRun | None = None,
    habitat: str | Path | None = None,
    habitat_classes: Mapping[float, str] | Iterable[str] | None = None,
    seed: int | None = None,
    max_minutes: float = 30,
    workers: int | None = None,
    out: str | Path | None = None,
    force: bool = False,
    resume: bool = False,
    progress: Callable[[Progress], None] = lambda progress: None,
) -> FitResults:
    """Fit the herd model. If time runs out, the result's `converged` is False.

    Args:
        source: Files, a folder, a DataFrame, or `Tracks` that are already read.
        selection: The part to use. By default, all.
        options: What the files do not say for themselves.
        switching: Whether animals leave and rejoin. If not, they always follow.
        leader: "brownian", or "ou" for an Ornstein-Uhlenbeck leader, which is drawn to a home.
        leader_id: The animal that is the leader, if it wears a collar.
        location_error: The sd of a fix in x and in y, or "estimate".
        rest: Whether the herd rests. By default the data decide.
        priors: In place of the defaults, as in {"alpha": "lognormal:1,0.5"}.
        time_of_day: Whether the switching rates follow the time of day.
        covariates: Columns of the tracks, with one value for each animal, that the rates follow.
        animal_covariates: A table `id,NAME...` of more of them.
        time_covariates: A table `time,NAME...`. Each value holds until the next.
        allow_apart: Fit animals that never meet.
        truth: A simulation's truth.csv, folder or run, for the report.
        habitat: A GeoTIFF, to map the states on and count them by class.
        habitat_classes: A name for each of its values.
        seed: By default a fresh one. The same seed gives the same tables.
        max_minutes: How long the chains may run.
        workers: How many chains run at once. By default, one for each core.
        out: A folder for the checkpoints, tables and report. By default nothing is written.
        force: Replace earlier results in it.
        resume: Go on with the fit in it.
        progress: Is told how the fit is getting on.

    Raises:
        InputError: If the input is bad or ambiguous, or the animals are not one herd.
    """
    if resume and out is None:
        raise InputError("To resume a fit, give its folder as `out`.")
    if habitat_classes and habitat is None:
        raise InputError("--habitat-class names the values of a map. Give one with --habitat.")
    sources = {
        "tracks": source,
        "animals": animal_covariates,
        "covariates": time_covariates,
        "truth": truth,
        "habitat": habitat,
    }
    files = {
        kind: paths_of(given, kind)
        for kind, given in sources.items()
        if not isinstance(given, Tracks | HerdRun | None)
    }
    inputs = [path for paths in files.values() for path in paths]
    with nullcontext() if out is None else _open(Path(out), inputs, force, resume) as folder:
        progress(Progress("reading"))
        covariates = [covariates] if isinstance(covariates, str) else [*covariates]
        tracks = _tracks(source, selection, options, covariates)
        accounts: list[Account] = [tracks.account] if tracks.account else []
        coder = Coder(tracks, leader_id)
        coder.add_columns(tracks.animals[covariates], options)
        if animal_covariates is not None:
            coder.add_animals(read_animal_covariates(animal_covariates, options, accounts))
        if time_covariates is not None:
            coder.add_times(read_time_covariates(time_covariates, tracks.clock, options, accounts))
        model = Model().replace(
            switching=switching,
            leader=leader,
            leader_id=leader_id,
            location_error=location_error,
            rest=rest,
            priors=priors or {},
            time_of_day=time_of_day,
            animal_covariates=coder.of_animal,
            time_covariates=coder.of_time,
        )
        prepare(tracks, model.replace(rest=rest is not False))  # Its refusals are the more basic.
        require_herd(tracks, allow_apart)
        true = None if truth is None else read_truth(truth, tracks, coder.centres, accounts)
        land = None if habitat is None else read_habitat(habitat, tracks, habitat_classes)
        notes = [*tracks.notes, *coder.notes, *(land.notes if land else [])]
        notes += [f"Local time of day: {tracks.clock.local_name}."] if time_of_day else []
        for line in [*told(accounts), *notes]:
            progress(Progress("reading", message=line))

        finished = _finished(folder, tracks, model, seed) if folder and resume else None
        posterior = finished or fit(
            tracks,
            model,
            seed=seed,
            max_minutes=max_minutes,
            workers=workers,
            progress=progress,
            checkpoints=folder,
        )
        results = FitResults(posterior, notes, true, land)
        if folder:
            progress(Progress("checking the model and writing the report", 1.0))
            settings: dict[str, Any] = {
                "model": model,
                "selection": selection or Selection(),
                "options": options or ReadOptions(),
                "files": files,
                "covariates": covariates,
                "allow_apart": allow_apart,
                "habitat_classes": land.names if land else None,
                "max_minutes": max_minutes,
            }
            results.write(folder, settings, accounts, same_fit=finished is not None)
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


def _finished(folder: OutputFolder, tracks: Tracks, model: Model, seed: int | None) -> Fit | None:
    """The fit in a folder, if it has no checkpoint to go on from."""
    if folder.holds(CHECKPOINT) or not (folder.path / "run.json").exists():
        return None
    stored, asked = load_fit(folder.path), read_run(folder.path)["settings"]["model"]
    same_fixes = stored.tracks.to_frame().to_dict("list") == tracks.to_frame().to_dict("list")
    if not (same_fixes and asked == plain(model) and seed in (None, stored.seed)):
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
