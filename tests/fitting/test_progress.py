import re

from herdsim.cli.progress import fit_progress
from herdsim.inference.fitting import Progress


def feed():
    with fit_progress() as show:
        show(Progress("reading", message="Read [red]a\x1b[2J"))
        for step in range(1000):
            show(Progress("sampling", 0.25 + step / 2000, 75))


def test_a_log_gets_a_line_for_each_stage(capsys, monkeypatch):
    for name in ("FORCE_COLOR", "TTY_COMPATIBLE", "TTY_INTERACTIVE"):
        monkeypatch.delenv(name, raising=False)
    feed()
    printed = capsys.readouterr()
    assert printed.out == "Read [red]a\\x1b[2J\n"
    assert printed.err == "Sampling: 25% done, about 0:01:15 left\n"


def test_a_terminal_gets_a_bar_with_the_time_left(capsys, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    feed()
    printed = capsys.readouterr()
    assert re.search(r"Sampling .*━.*about 0:01:15 left", printed.err)
    assert "\x1b[?25h" in printed.err[-40:]  # The cursor is back.
    assert "Read [red]a" in printed.out
