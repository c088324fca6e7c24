"""Real processes: local workers, the command, and a Dask cluster on this machine's loopback."""

import os
import socket
import subprocess
import sys
import threading

import numpy as np
import pandas as pd
import pytest

from herdsim import recruitment_rule, sweep
from herdsim.errors import InputError
from herdsim.sweeps.journal import JOURNAL

psutil = pytest.importorskip("psutil")
COLONY = {"vary": {"rule": ["mine", "M1"]}, "replicates": 2, "seed": 1}
COLONY["overrides"] = {"nights": 3, "bats": 5, "lead_rate": 2}


def register_deadly_rule(tmp_path):
    """A user's rule, which kills the first worker that calls it."""
    trigger, here = tmp_path / "trigger", os.getpid()
    trigger.touch()

    @recruitment_rule("mine")
    def rule(leader, follower):
        if os.getpid() != here:
            try:
                trigger.unlink()
                os._exit(9)
            except FileNotFoundError:
                pass
        return leader.activity**2

    return trigger


def test_two_workers_run_a_users_rule_and_survive_a_death(
    tmp_path, own_rules, in_process, monkeypatch, contents
):
    from herdsim.sweeps.local import run_locally

    trigger = register_deadly_rule(tmp_path)
    sweep("colony", out=tmp_path / "here", **COLONY)
    monkeypatch.setattr("herdsim.sweeps.workflow.run_locally", run_locally)
    assert sweep("colony", out=tmp_path / "two", workers=2, **COLONY).failed.empty
    assert not trigger.exists()
    assert contents(tmp_path / "two") == contents(tmp_path / "here")


def test_a_rule_that_cannot_travel_is_refused(own_rules):
    lock = threading.Lock()
    recruitment_rule("mine")(lambda leader, follower: lock.locked())
    with pytest.raises(InputError, match="rule mine cannot be sent to the workers"):
        sweep("colony", **COLONY)


def test_a_killed_command_ends_its_worker_and_is_resumed(
    tmp_path, command, in_process, contents, wait_for
):
    vary = ["followers=2,40", "collared=1,3"]  # Two animals cannot wear three collars.
    words = [
        "sweep",
        "herd",
        *(f"--vary={each}" for each in vary),
        "--replicates=10",
        "--workers=1",
    ]
    out = tmp_path / "herdsim-sweep"
    with subprocess.Popen(
        [sys.executable, "-m", "herdsim", *words, "--seed=1"], cwd=tmp_path
    ) as run:
        try:
            wait_for(lambda: (out / JOURNAL).exists() and b"\n" in (out / JOURNAL).read_bytes())
            children = psutil.Process(run.pid).children()
        finally:
            run.kill()
    workers = [child for child in children if child.is_running()]
    assert workers
    wait_for(lambda: not any(map(alive, workers)))
    assert not (out / "runs.csv").exists()
    first = out / "tables/tracks/part-0000001.parquet"
    written = first.stat().st_mtime_ns

    done = command(*words, "--resume", status=1)
    assert "10 of 40 runs failed" in done.stdout
    assert "Runs to do: 40" not in done.stdout
    assert first.stat().st_mtime_ns == written
    errors = pd.read_csv(out / "runs.csv")["error"]
    assert errors[10:20].eq("collared is 3, but followers is 2.").all()
    assert errors.count() == 10
    assert (out / "report.html").read_text().count("<img") == 2
    sweep("herd", vary, replicates=10, seed=1, out=tmp_path / "unbroken")
    assert contents(out) == contents(tmp_path / "unbroken")


def alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_a_cluster_gives_the_same_files_without_a_shared_disk_and_survives_a_death(
    tmp_path, cluster, own_rules, in_process, monkeypatch, contents, geotiff
):
    monkeypatch.chdir(tmp_path)  # The workers cannot find this relative path.
    geotiff("map.tif", np.eye(4, dtype="uint8"), west=-20, north=20, cell=10)
    keys = {"habitat.file": "map.tif", "effects.lambda12_habitat": 2}
    herd = {"vary": {"duration": [10, 1000]}, "overrides": keys, "replicates": 2, "seed": 1}
    monkeypatch.setattr("herdsim.sweeps.cluster.BLOCK", 30_000)  # The long runs come in pieces.
    trigger = register_deadly_rule(tmp_path)
    for name, options in ("herd", herd), ("colony", COLONY):
        sweep(name, out=f"{name}-here", **options)
        assert sweep(name, out=f"{name}-dask", scheduler=cluster, **options).failed.empty
        assert contents(tmp_path / f"{name}-dask") == contents(tmp_path / f"{name}-here")
        if name == "herd":
            assert not list((tmp_path / "cluster").rglob("*.parquet"))
    assert not trigger.exists()


@pytest.mark.parametrize("cluster", [4], indirect=True)
def test_a_deadly_run_costs_three_workers_and_no_other_run(tmp_path, cluster, own_rules):
    deaths, here = tmp_path / "deaths", os.getpid()

    @recruitment_rule("mine")
    def rule(leader, follower):
        if os.getpid() != here:
            with deaths.open("a") as log:
                log.write("x")
            os._exit(9)
        return 1

    options = COLONY | {"vary": {"rule": ["mine", "M1", "M2", "M3", "M4", "M5"]}, "replicates": 1}
    found = sweep("colony", scheduler=cluster, **options)
    assert list(found.failed["rule"]) == ["mine"] and deaths.read_text() == "xxx"


def test_a_worker_with_other_code_is_refused(cluster, monkeypatch):
    monkeypatch.setattr("herdsim.sweeps.cluster._code_digest", lambda: "edited")
    with pytest.raises(InputError, match="another herdsim"):
        sweep("herd", scheduler=cluster)


def test_a_scheduler_that_does_not_answer_is_named(monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr("herdsim.sweeps.cluster._SECONDS_TO_CONNECT", 0.2)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match=r"No Dask scheduler answers at 127\.0\.0\.1"):
            sweep("herd", scheduler=f"127.0.0.1:{ours.getsockname()[1]}")
