"""Each lesson runs in a Jupyter kernel, and its hidden answers are true."""

import pytest

from herdsim.lessons import lessons

nbclient = pytest.importorskip("nbclient")
pytest.importorskip("ipykernel")
import nbformat  # noqa: E402
from jupyter_client import KernelManager  # noqa: E402

# Run after each lesson's own cells.
ANSWERS = {
    "1-attraction.ipynb": """
assert np.allclose(measured, formula, rtol=0.05)
assert np.isclose(spread(1, 2, 20, 0), formula[2], rtol=0.05)
assert 2 < spread(16, 2, 2, 0.1) < 3
""",
    "2-exact-switching.ipynb": """
assert np.allclose(table.loc["herdsim"], table.loc["theory"], rtol=0.05)
assert np.allclose(table.loc["tick of 1 h"].iloc[:2], [0.69, 1.16], rtol=0.05)
assert abs(candidates(20, 72)["accepted"].sum() - 72) < 3 * 72**0.5
import pytest
with pytest.raises(herdsim.scheduler.RateError):
    candidates(1, 72)
""",
    "3-hidden-leader.ipynb": """
assert found.converged and errors["fit"] < errors["middle of the fixes"]
assert right > 1 - states["apart"].mean()
widths = estimates["q97.5"] / estimates["q2.5"]
assert min(widths["lambda12"], widths["lambda21"]) > 1.3 * widths["rho"]
""",
    "4-colony-learning.ipynb": """
without, led = (knowledge_curve(run).iloc[-1] for run in runs.values())
assert led["informed"] > without["informed"] == without["alone"] > led["alone"]
assert led["swarming"] == 0
known = season(3, 0.01).knowledge["box"].value_counts()
assert len(known) < 10 and known.median() > 15
assert story["teacher"].map(story["row"]).median() < len(story) / 2
""",
    "5-null-models.ipynb": """
assert without_activity["probability"].idxmax() == "M4"
assert without_activity.loc["M1", "fit_p"] <= 0.01
assert with_activity["probability"].idxmax() == "M2"
assert (among_friends["fit_p"] <= 0.01).all()
short = study("M2", 2)
assert (judge(short, short.activity)["fit_p"] > 0.01).sum() > 2
""",
}


@pytest.fixture(scope="module")
def kernel(tmp_path_factory):
    """One kernel for all, as starting it is most of the cost."""
    manager = KernelManager()
    manager.start_kernel(cwd=tmp_path_factory.mktemp("lessons"))
    yield manager
    manager.shutdown_kernel(now=True)


@pytest.mark.parametrize("name", lessons())
def test_a_lesson_runs_and_its_answers_hold(name, kernel):
    title, text = lessons()[name]
    notebook = nbformat.reads(text, as_version=4)
    nbformat.validate(notebook)
    assert title and "**Question:" in text and "## Things to try" in text
    assert text.count("<details><summary>") == text.count("</details>") >= 3
    assert not any(cell.get("outputs") for cell in notebook.cells)

    new = nbformat.v4.new_code_cell
    notebook.cells = [new("%reset -f"), *notebook.cells, new(ANSWERS[name])]
    client = nbclient.NotebookClient(notebook, km=kernel, timeout=900, startup_timeout=300)
    try:
        client.execute()
    finally:
        client.kc.stop_channels()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert any("image/png" in output.get("data", {}) for output in outputs)
    assert [output.text for output in outputs if output.get("name") == "stderr"] == []
