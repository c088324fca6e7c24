"""The README and the manual: their examples run, and what they name exists."""

import pkgutil
import re
import shlex
from pathlib import Path
from unittest.mock import patch

import pytest
from typer.main import get_command
from typer.testing import CliRunner

import herdsim
from herdsim.cli import app
from herdsim.colony import RULES

ROOT = Path(__file__).parents[1]
PAGES = {
    path.relative_to(ROOT).as_posix(): path.read_text(encoding="utf-8")
    for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
}
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.DOTALL | re.MULTILINE)
OPTIONS = {
    name: {"--help", *(flag for each in command.params for flag in each.opts + each.secondary_opts)}
    for name, command in get_command(app).commands.items()
}


def commands(block):
    lines = [line for line in block.splitlines() if line.startswith("herdsim ")]
    return [shlex.split(line, comments=True)[1:] for line in lines]


def run_page(name, text):
    """Run a page's blocks in order. Its Python blocks share their variables."""
    variables = {"__name__": "__main__"}
    for block in BLOCK.finditer(text):
        language, code = block.groups()
        if language == "python":
            if file := re.match(r"# (\w+\.py)\n", code):  # The page says to save it.
                Path(file[1]).write_text(code, encoding="utf-8")
            above = "\n" * text.count("\n", 0, block.start(2))  # So errors give the page's line.
            exec(compile(above + code, ROOT / name, "exec"), variables)
        elif language == "sh":
            for words in commands(code):
                done = CliRunner().invoke(app, words, catch_exceptions=False)
                assert done.exit_code == 0, f"herdsim {shlex.join(words)}\n{done.output}"


@pytest.mark.parametrize(
    "name", [name for name, text in PAGES.items() if "```python" in text or "```sh" in text]
)
def test_the_examples_run(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with patch.dict(RULES):
        run_page(name, PAGES[name])


@pytest.mark.parametrize(
    ("block", "error"), [("python\n1 / 0", ZeroDivisionError), ("sh\nherdsim fly", AssertionError)]
)
def test_control_a_broken_example_is_caught(block, error):
    with pytest.raises(error):
        run_page("page.md", f"# A page\n\n```{block}\n```\n")


@pytest.mark.parametrize("name", PAGES)
def test_commands_that_cannot_run_here_have_real_names(name):
    for _, code in BLOCK.findall(PAGES[name]):
        for command, *words in commands(code):
            assert {word for word in words if word.startswith("--")} <= OPTIONS[command]
    for study in re.findall(r"python -m analysis\.([a-z_]+)", PAGES[name]):
        assert (ROOT / "analysis" / f"{study}.py").exists()


def test_the_manual_lists_every_command_and_names_only_real_options():
    manual = "".join(text for name, text in PAGES.items() if "figures" not in name)
    real = set().union(*OPTIONS.values())
    spans = re.findall(r"`([^`]+)`", BLOCK.sub("", manual))
    assert set(re.findall(r"--[a-z][a-z-]*", " ".join(spans))) - real == set()
    assert [command for command in OPTIONS if f"`{command}`" not in PAGES["docs/index.md"]] == []


def test_the_readme_links_to_every_page_and_to_nothing_that_is_missing():
    links = set(re.findall(r'(?:\]\(|src=")(?!https:)([^)#"]+)', PAGES["README.md"]))
    assert [link for link in links if not (ROOT / link).exists()] == []
    assert {name for name in PAGES if Path(name).parent == Path("docs")} - links == set()


def test_the_api_reference_has_every_public_name():
    listed = re.findall(r"^::: herdsim\.(\w+)$", PAGES["docs/api.md"], re.MULTILINE)
    assert set(herdsim.__all__) - set(listed) == set()


def test_the_papers_are_mapped_to_code_and_tests_that_exist():
    tables = re.findall(r"\| Part \| Code \| Test \|\n.*\n((?:\|.*\n)+)", PAGES["docs/papers.md"])
    assert len(tables) == 2
    for row in "".join(tables).splitlines():
        functions, tests = (re.findall(r"`(.+?)`", cell) for cell in row.split("|")[2:4])
        assert functions and tests, row
        for name in functions:
            pkgutil.resolve_name(name if name.startswith("analysis.") else f"herdsim.{name}")
        for test in tests:
            file, _, function = test.partition("::")
            source = (ROOT / "tests" / file).read_text(encoding="utf-8")
            assert not function or f"\ndef {function}(" in source, test
