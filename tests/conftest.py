import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def field_data():
    """The folder that holds data/ and reference/, which the project may not carry."""
    folder = os.environ.get("HERDSIM_FIELD_DATA")
    if not folder:
        pytest.skip("HERDSIM_FIELD_DATA is not set")
    return Path(folder).resolve()


@pytest.fixture
def command(tmp_path):
    """Run herdsim in an empty folder, and check its exit status."""

    def run(*words, status=0):
        done = subprocess.run(
            [sys.executable, "-m", "herdsim", *map(str, words)],
            cwd=tmp_path,
            capture_output=True,
            encoding="utf-8",
        )
        assert done.returncode == status, done.stdout + done.stderr
        assert "Traceback" not in done.stderr
        return done

    return run


@pytest.fixture
def file(tmp_path):
    """Write a file: bytes as they are, and text with | for each line end."""

    def write(content, name="data.csv"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        is_text = isinstance(content, str)
        path.write_bytes(content.replace("|", "\n").encode() if is_text else content)
        return path

    return write
