from collections import Counter
from random import Random

import pytest
from scipy import stats

from herdsim.colony import ColonyScenario
from herdsim.colony.roosts import choose_roosts, vote
from herdsim.colony.wood import Site


def tree(name):
    return Site(name, (0, 0), 0.2, is_box=False)


def test_votes_weigh_quality_and_the_squared_share_that_knows():
    old, other = tree("old"), tree("other")
    half = Site("half", (0, 0), 1.0, known_by={0, 1, 9})
    whole = Site("whole", (0, 0), 0.55, known_by={0, 1, 2, 3})
    sites, random = [old, other, half, whole, Site("unknown", (0, 0), 1.0)], Random(1)
    votes = Counter(vote(range(4), old, sites, random) for _ in range(4000))
    seen = [votes[other], votes[half], votes[whole]]
    assert stats.chisquare(seen, [800, 1000, 2200]).pvalue > 0.01
    assert stats.chisquare(seen, [640, 1600, 1760]).pvalue < 1e-6  # The share, not squared.


def test_a_group_with_nowhere_to_go_stays():
    old = tree("old")
    assert vote([1, 2], old, [old, Site("unknown", (0, 0), 1.0)], Random(1)) is old


@pytest.mark.parametrize(
    ("sizes", "chances", "expected"),
    [
        ([10], {"split_chance": 0.05}, 1 - 0.95**10),
        ([5, 5], {"merge_chance": 0.3}, 0.3),
        ([10], {"move_chance": 0.6}, 0.6),
    ],
)
def test_groups_split_merge_and_move_at_their_chances(sizes, chances, expected):
    scenario = ColonyScenario(split_chance=0, merge_chance=0, move_chance=0).replace(**chances)
    sites, random, bats = [tree("a"), tree("b")], Random(2), iter(range(10))
    groups = {site: [next(bats) for _ in range(n)] for site, n in zip(sites, sizes, strict=False)}
    days = [choose_roosts(groups, sites, scenario, random) for _ in range(2000)]
    changed = sum(day.keys() != groups.keys() for day in days)
    assert stats.binomtest(changed, 2000, expected).pvalue > 0.01
    assert stats.binomtest(changed, 2000, expected * 0.8).pvalue < 1e-4
    assert all(sorted(bat for g in day.values() for bat in g) == list(range(10)) for day in days)
    assert min(len(group) for day in days for group in day.values()) >= 2
