import json
import os
import subprocess
import sys
import time
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import psutil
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


@pytest.fixture
def wait_for():
    def wait(condition):
        deadline = time.monotonic() + 300
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.05)

    return wait


@pytest.fixture
def cluster(wait_for, tmp_path, request):
    """The address of a scheduler with two workers or more, which work in a folder of their own."""
    distributed = pytest.importorskip("distributed")
    away = tmp_path / "cluster"
    away.mkdir()
    private = ["--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0"]
    with ExitStack() as stack:

        def start(*words):
            process = subprocess.Popen([sys.executable, "-m", "dask", *words, *private], cwd=away)
            stack.enter_context(process)
            stack.callback(process.kill)
            return psutil.Process(process.pid)

        processes = [start("scheduler", "--port=0", "--scheduler-file=address.json")]
        file = away / "address.json"
        wait_for(lambda: file.exists() and file.read_text().rstrip().endswith("}"))
        address = json.loads(file.read_text())["address"]
        worker = partial(
            start, "worker", address, "--nthreads=1", "--no-nanny", "--local-directory=."
        )
        count = getattr(request, "param", 2)
        processes += [worker() for _ in range(count)]
        with distributed.Client(address, set_as_default=False) as client:
            client.wait_for_workers(count, timeout=300)
        assert {c.laddr.ip for each in processes for c in each.net_connections()} == {"127.0.0.1"}
        yield address
