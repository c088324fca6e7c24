"""The flock against a plain simulation in fine steps, and its sensing against every pair."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.sparse.csgraph import connected_components

from herdsim import Flocker, FlockModel, FlockScenario

SMALL = FlockScenario(
    members=8,
    informed=2,
    duration=6,
    fix_interval=6,
    start_radius=3,
    sight=3,
    max_turn=25,
    turn_noise=15,
    decision_rate=4,
    attraction=0.7,
    goal_direction=90,
)
RUNS = 500


def in_fine_steps(keys, rng, step=0.005):
    """Many flocks at once. In each step, each animal decides with the chance rate x step."""
    shape = RUNS, keys.members
    places = keys.start_radius * np.sqrt(rng.random(shape)) * np.exp(2j * np.pi * rng.random(shape))
    angles = 2 * np.pi * rng.random(shape)
    start = places.copy()
    for _ in range(round(keys.duration / step)):
        run, who = np.nonzero(rng.random(shape) < keys.decision_rate * step)
        gaps = places[run] - places[run, who, None]
        distances = abs(gaps)
        toward = gaps / np.where(distances, distances, 1)
        close = (distances > 0) & (distances < keys.personal_space)
        pulls = keys.attraction * toward + keys.alignment * np.exp(1j * angles[run])
        social = (pulls * (distances < keys.sight)).sum(axis=1)
        wish = np.where(close.any(axis=1), -(toward * close).sum(axis=1), social)
        wish = wish / abs(wish) + (who < keys.informed) * keys.goal_weight * 1j
        noisy = np.angle(wish) + np.radians(keys.turn_noise) * rng.standard_normal(len(run))
        turn = np.angle(np.exp(1j * (noisy - angles[run, who])))
        angles[run, who] += turn.clip(*np.radians([-keys.max_turn, keys.max_turn]))
        places += keys.speed * step * np.exp(1j * angles)
    return summaries(places, np.exp(1j * angles), places - start)


def summaries(places, headings, travels):
    gaps = abs(places[:, None] - places[:, :, None]) + 1e9 * np.eye(places.shape[1])
    northward = travels.imag
    each = abs(headings.mean(1)), places.std(1), gaps.min(2).mean(1), northward[:, :2].mean(1)
    return np.array([*each, northward.mean(1), abs(travels).mean(1)])


def exactly(model_class):
    ends = []
    for seed in range(RUNS):
        model = model_class(SMALL, rng=seed)
        model.advance(SMALL.duration)
        places, headings = zip(
            *((one.position, one.heading) for one in model.members()), strict=True
        )
        ends.append((places, headings, model.travels()))
    return summaries(*np.array(ends).swapaxes(0, 1))


class Unaligned(Flocker):
    def steer(self, near):
        return super().steer(near._replace(alignment=near.alignment / 2))


class Careless(Flocker):
    def steer(self, near):
        return super().steer(near._replace(too_close=near.too_close > 1))


@pytest.fixture(scope="module")
def plain():
    return in_fine_steps(SMALL, np.random.default_rng(1))


@pytest.mark.parametrize(
    ("kind", "right"), [(Flocker, True), (Unaligned, False), (Careless, False)]
)
def test_steering_matches_a_simulation_in_fine_steps(plain, kind, right):
    exact = exactly(type("Flock", (FlockModel,), {"flocker_class": kind}))
    least = min(stats.ks_2samp(a, b).pvalue for a, b in zip(exact, plain, strict=True))
    assert (least > 0.001) == right


SENSES = st.fixed_dictionaries(
    {
        "members": st.sampled_from([1, 2, 40, 150]),
        "space": st.sampled_from(["open", "bounded", "periodic"]),
        "width": st.sampled_from([3.0, 40.0]),
        "height": st.sampled_from([None, 17.0]),
        "nearest": st.sampled_from([0, 0, 1, 7]),
        "sight": st.sampled_from([2.0, 9.0]),
        "blind_angle": st.sampled_from([0.0, 120.0]),
        "alignment_radius": st.sampled_from([None, 1.8]),
        "speed": st.sampled_from([1.0, 30.0]),
        "predators": st.sampled_from([0, 2]),
    }
)


@given(SENSES, st.integers(0, 99))
def test_the_cells_find_just_the_neighbours_that_looking_at_everyone_finds(keys, seed):
    checked = []

    class Checking(Flocker):
        def steer(self, near):
            others = [one for one in self.model.members() if one is not self]
            gaps = np.array([one.position for one in others], complex) - self.position
            if keys["space"] == "periodic":
                box = self.model.settings.box
                sides = np.tile([box.real, box.imag], len(gaps))
                gaps = ((gaps.view(float) + sides / 2) % sides - sides / 2).view(complex)
            in_view = (
                np.degrees(abs(np.angle(gaps / self.heading))) <= 180 - keys["blind_angle"] / 2
            )
            order = [i for i in np.argsort(abs(gaps)) if in_view[i]]
            heeded = order[: keys["nearest"]] or [i for i in order if abs(gaps[i]) < keys["sight"]]
            close = [i for i in heeded if abs(gaps[i]) < 1]
            far = [i for i in heeded if i not in close]
            aligned = [i for i in far if abs(gaps[i]) < (keys["alignment_radius"] or np.inf)]
            toward = gaps / abs(gaps)
            sums = -toward[close].sum(), toward[far].sum(), sum(others[i].heading for i in aligned)
            np.testing.assert_allclose(near, (len(heeded), len(close), *sums), atol=1e-7)
            assert set(self.neighbours()) == {others[i] for i in heeded}
            checked.append(self)
            return super().steer(near)

    flock = type("Flock", (FlockModel,), {"flocker_class": Checking})
    changes = [{"at": 1, "add": 2}, {"at": 2, "remove": {"count": 1}}]
    model = flock(rng=seed, duration=4, decision_rate=15 / keys["members"], changes=changes, **keys)
    model.run()
    assert len(checked) > 20
    places = np.array([one.position for one in model.members()])
    joined = abs(model.air.shortest(places - places[:, None])) < keys["sight"]
    assert model.measures()["groups"] == connected_components(joined)[0]
