"""The leading-following network and its centralities. An edge runs from follower to leader."""

import networkx as nx
import numpy as np
import pandas as pd

from herdsim.nullmodels.season import Season

INDIRECT_WEIGHT = 0.5  # The paper's beta.


def second_degree(season: Season) -> np.ndarray:
    """Each bat's in-degree, plus half that of her follower in each event that she led."""
    counts = season.counts()
    in_degree = counts.sum(axis=0)
    return in_degree + INDIRECT_WEIGHT * in_degree @ counts


def centralities(season: Season) -> tuple[pd.DataFrame, str | None]:
    """Measure each bat's part in leading.

    Returns:
        A table, and a warning if its eigenvector centrality is not unique. `activity`, `leading`
        and `following` are shares. `equation_1` is the paper's blend of in-degree and eigenvector.
    """
    counts = season.counts()
    in_degree = counts.sum(axis=0)
    eigenvector, warning = eigenvector_centrality(counts)
    table = pd.DataFrame(
        {
            "id": season.ids,
            "activity": np.nan if season.activity is None else season.activity,
            "leading": in_degree / counts.sum(),
            "following": counts.sum(axis=1) / counts.sum(),
            "in_degree": in_degree,
            "second_degree": second_degree(season),
            "eigenvector": eigenvector,
            "equation_1": INDIRECT_WEIGHT * in_degree + (1 - INDIRECT_WEIGHT) * eigenvector,
        }
    )
    return table, warning


def leading_network(season: Season, centrality: pd.DataFrame) -> nx.DiGraph:
    """The network, with events as `weight` and the columns of `centrality` on the nodes."""
    graph = nx.relabel_nodes(nx.DiGraph(season.counts()), dict(enumerate(season.ids)))
    measures = centrality.set_index("id").dropna(axis="columns")
    nx.set_node_attributes(graph, measures.to_dict("index"))
    return graph


def eigenvector_centrality(counts: np.ndarray) -> tuple[np.ndarray, str | None]:
    """The non-negative leading eigenvector, of unit length, of any network.

    A network that is not strongly connected falls into parts that are. A part with the largest
    eigenvalue yields an eigenvector unless its bats follow, at any remove, those of another such
    part (the Frobenius-Victory theorem). If several parts yield one, they count equally.

    Args:
        counts: How often each bat (row) followed each other bat (column).

    Returns:
        The vector, and a warning if it is not unique or says little.
    """
    parts = nx.condensation(nx.DiGraph(counts))
    members = {part: sorted(bats) for part, bats in parts.nodes(data="members")}
    roots = {part: _perron(counts[np.ix_(bats, bats)]) for part, bats in members.items()}
    largest = max(value for value, _ in roots.values())
    # A bat with no events at all is a part of her own, and must not share in the centrality.
    strongest = {
        part
        for part, (value, _) in roots.items()
        if np.isclose(value, largest, rtol=1e-9) and counts[:, members[part]].any()
    }
    sources = [part for part in sorted(strongest) if not nx.descendants(parts, part) & strongest]
    total = np.zeros(len(counts))
    for part in sources:
        core = members[part]
        beyond = [bat for later in sorted(nx.descendants(parts, part)) for bat in members[later]]
        vector = np.zeros(len(counts))
        vector[core] = roots[part][1]
        among = largest * np.eye(len(beyond)) - counts[np.ix_(beyond, beyond)].T
        vector[beyond] = np.linalg.solve(among, vector[core] @ counts[np.ix_(core, beyond)])
        total += vector / np.linalg.norm(vector)
    warning = None
    if len(sources) > 1:
        warning = (
            f"Eigenvector centrality is not unique: {len(sources)} parts of the network each have "
            "an eigenvector of their own. They are given equal weight here."
        )
    elif largest == 0:
        warning = (
            "Eigenvector centrality says little: the network has no cycle, so all of it goes to "
            "the one leader who never follows."
        )
    return total / np.linalg.norm(total), warning


def _perron(counts: np.ndarray) -> tuple[float, np.ndarray]:
    values, vectors = np.linalg.eig(counts.T)
    top = values.real.argmax()
    return float(values[top].real), np.abs(vectors[:, top])
