"""Whether the herd rests: short fits of both models, ranked by their marginal likelihood."""

from herdsim.data.tracks import Tracks
from herdsim.inference.excerpt import excerpt
from herdsim.inference.model import Model
from herdsim.inference.problem import Problem, prepare, prepare_part
from herdsim.inference.scoring.evidence import Difference, Score, difference

NEEDED = 3.0  # The log Bayes factor by which rest must surely win: the paper's model is simpler.
_ANIMALS, _FIXES = 8, 1600  # The most that a pilot fits


def pilot(problem: Problem) -> Problem:
    """The same model, on as much of the data as a quick fit can take."""
    tracks = excerpt(problem.tracks, _ANIMALS, _FIXES, problem.model.leader_id)
    return problem if tracks is problem.tracks else prepare_part(problem, tracks)


def with_rest(model: Model, rest: bool) -> Model:
    """An undecided model, decided. Without rest, any priors for it go."""
    priors = {n: prior for n, prior in model.priors.items() if rest or not n.startswith("rest_")}
    return model.model_copy(update={"rest": rest, "priors": priors})


def candidate_problems(tracks: Tracks, model: Model) -> dict[bool, Problem]:
    """By whether the herd rests: the model, or both of its forms if that is left to the data."""
    if model.rest is None:
        return {rest: prepare(tracks, with_rest(model, rest)) for rest in (True, False)}
    return {model.rest: prepare(tracks, model)}


def _margin(gain: Difference) -> float:
    """How far rest's gain is past the one that it needs."""
    return gain.value - NEEDED - 2 * gain.mc_error


def too_rough(without: Score, resting: Score) -> bool:
    """Whether what the particle filters missed could change the choice."""
    return -resting.missed < _margin(difference(resting, without)) < without.missed


def choose_rest(without: Score, resting: Score, tracks: Tracks, fixes: int) -> tuple[bool, str]:
    """The choice, and a sentence on how it was made from these tracks, out of so many fixes."""
    gain = difference(resting, without)
    rest = _margin(gain) > 0
    missed, side = (without.missed, "high") if rest else (resting.missed, "low")
    rough = f", and up to {missed:.0f} too {side} for want of particles" if missed >= 1 else ""
    factor = f"{gain.value:+.1f} (Monte Carlo error {gain.mc_error:.1f}{rough})"
    return rest, rest_note(rest, "short", tracks, fixes, f"{factor}; rest must clearly exceed")


def rest_note(rest: bool, kind: str, tracks: Tracks, fixes: int, finding: str) -> str:
    """How rest was decided by fits of a kind to these tracks. `finding` leads up to `NEEDED`."""
    used = f" to {len(tracks.table):,} fixes of {len(tracks.ids)} animals"
    return (
        f"{'The herd rests' if rest else 'The data do not show that the herd rests'}, so the model "
        f"{'with' if rest else 'without'} rest was fitted. In {kind} fits of both"
        f"{used if len(tracks.table) < fixes else ''}, the log Bayes factor for rest was "
        f"{finding} {NEEDED:.0f}. --rest and --no-rest override this."
    )
