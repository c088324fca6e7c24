import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis.extra.numpy import arrays
from hypothesis.strategies import sampled_from

from herdsim.errors import InputError
from herdsim.nullmodels.network import centralities, eigenvector_centrality, leading_network
from herdsim.nullmodels.season import Season


def events(*pairs):
    """Each pair is a leader and her follower."""
    return pd.DataFrame(map(list, pairs), columns=["Leader_ID", "Follower_ID"])


def activity(**values):
    return pd.DataFrame(values.items(), columns=["id", "activity"])


def test_centralities_of_a_small_network():
    season = Season.from_tables(events("AB", "AB", "BC", "CA"), activity(A=2, B=1, C=1, Z=96))
    table, warning = centralities(season)
    assert warning is None
    assert list(table["activity"]) == [0.5, 0.25, 0.25]
    assert list(table["leading"]) == [0.5, 0.25, 0.25]
    assert list(table["following"]) == [0.25, 0.5, 0.25]
    assert list(table["second_degree"]) == [3, 1.5, 2]
    graph = leading_network(season, table)
    assert graph["B"]["A"]["weight"] == 2
    expected = nx.eigenvector_centrality_numpy(graph, weight="weight")
    assert list(table["eigenvector"]) == pytest.approx([expected[bat] for bat in "ABC"])
    assert table["equation_1"][0] == pytest.approx(1 + expected["A"] / 2)


@given(arrays(int, (6, 6), elements=sampled_from([0, 0, 0, 1, 2]), fill=sampled_from([0])))
def test_any_network_has_a_leading_eigenvector_that_ignores_the_order_of_bats(counts):
    np.fill_diagonal(counts, 0)
    assume(counts.any())
    vector, _ = eigenvector_centrality(counts)
    assert np.linalg.norm(vector) == pytest.approx(1) and (vector >= 0).all()
    value = vector @ counts @ vector
    assert vector @ counts == pytest.approx(value * vector, abs=1e-9)
    assert value == pytest.approx(np.abs(np.linalg.eigvals(counts)).max(), abs=0.01)
    assert eigenvector_centrality(counts[::-1, ::-1])[0][::-1] == pytest.approx(vector, abs=1e-9)


@pytest.mark.parametrize(
    ("pairs", "expected", "says"),
    [
        (["AB", "BA", "CD", "DC"], [0.5] * 4, "not unique"),
        (["AB", "BA", "CD", "DC", "AC"], [0.5**0.5] * 2 + [0, 0], None),
        (["AB", "BC"], [1, 0, 0], "no cycle"),
        (["AC", "BC"], [0.5**0.5] * 2 + [0], "not unique"),
    ],
)
def test_eigenvector_says_when_it_is_not_unique(pairs, expected, says):
    table, warning = centralities(Season.from_tables(events(*pairs), roster="ABCDE"))
    assert list(table["eigenvector"]) == pytest.approx([*expected, 0, 0][:5])
    assert warning is None if says is None else says in warning


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        ([events()], "no events"),
        ([events("AB", "CC")], "cannot lead herself, but C"),
        ([events("AB", "BA")], "at least three bats"),
        ([events("AB", "\x02B")], "control characters"),
        ([events("AB", "CB"), activity(A=1, B=1)], "leader is missing from the activity table: C"),
        ([events("AB", "AC"), activity(A=1, B=1)], "follower is missing"),
        ([events("AB", "AC"), activity(A=0, B=1, C=1)], "cannot be 0: A"),
        ([events("AB", "AC"), activity(A=1, B=-1, C=1)], "is not for B"),
        ([events("AB", "AC"), None, "ABD"], "not in the roster: C"),
        ([events("AB"), None, ["A", "B", *range(999)]], "limits are 1,000 bats"),
    ],
)
def test_bad_tables_are_named(tables, message):
    with pytest.raises(InputError, match=message):
        Season.from_tables(*tables)
