"""What a pip user gets. An editable install hides any file that setup.cfg leaves out."""

import os
import shutil
import subprocess
import sys
from configparser import ConfigParser
from pathlib import Path
from zipfile import ZipFile

import pytest

ROOT = Path(__file__).parents[1]
INSTALLED_AS = {"herdsim": "herdsim", "scenarios": "herdsim/scenario_files"}
LEFTOVERS = shutil.ignore_patterns("__pycache__", ".*")


def python(*words, **options):
    done = subprocess.run(
        [sys.executable, *map(str, words)], capture_output=True, encoding="utf-8", **options
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def contents(folder, pattern="**/*"):
    files = filter(Path.is_file, folder.glob(pattern))
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in files}


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    """A copy, as an old build/ or .egg-info in the real one would supply what is missing."""
    copy = tmp_path_factory.mktemp("checkout")
    for folder in INSTALLED_AS:
        shutil.copytree(ROOT / folder, copy / folder, ignore=LEFTOVERS)
    for file in "README.md", "pyproject.toml", "setup.cfg", "setup.py":
        shutil.copy(ROOT / file, copy)
    return copy


@pytest.fixture(scope="module")
def unpacked(checkout, tmp_path_factory):
    python("-m", "build", "--wheel", "--no-isolation", cwd=checkout)
    (wheel,) = checkout.glob("dist/*.whl")
    folder = tmp_path_factory.mktemp("wheel")
    with ZipFile(wheel) as archive:
        archive.extractall(folder)
    return folder


def test_the_wheel_has_every_module_template_scenario_and_lesson(checkout, unpacked):
    source = {
        f"{target}/{name}"
        for folder, target in INSTALLED_AS.items()
        for name in contents(checkout / folder)
    }
    assert {".py", ".html", ".toml", ".ipynb"} <= {Path(name).suffix for name in source}
    assert source - set(contents(unpacked)) == set()


def test_the_wheels_command_copies_out_the_examples(checkout, unpacked, tmp_path):
    metadata = ConfigParser()
    metadata.read(unpacked.glob("*.dist-info/entry_points.txt"))
    script = f"""
import pkgutil, sys
try:
    pkgutil.resolve_name({metadata["console_scripts"]["herdsim"]!r})()
finally:
    modules = [module for name, module in sys.modules.items() if name.split(".")[0] == "herdsim"]
    assert all(module.__file__.startswith({str(unpacked)!r}) for module in modules)
"""
    environment = os.environ | {"PYTHONPATH": str(unpacked)}
    python("-c", script, "examples", "mine", cwd=tmp_path, env=environment)
    expected = contents(checkout / "scenarios", "*.toml")
    expected |= contents(checkout / "herdsim", "lessons/*.ipynb")
    found = contents(tmp_path / "mine")
    assert {name: text.splitlines() for name, text in found.items()} == {
        name: text.splitlines() for name, text in expected.items()
    }
