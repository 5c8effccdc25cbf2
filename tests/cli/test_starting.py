"""What the command shows before its job begins, and Ctrl-C before there is any job."""

import signal
import subprocess
import sys
import threading

from rich.console import Console

from penblend.cli import progress
from penblend.cli.progress import Meter, shown_phase

_INTERRUPTED_IMPORT = """
import runpy, signal, sys
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
def interrupt(event, arguments):
    if event == "import" and arguments[0] == "cyclopts":
        signal.raise_signal(signal.SIGINT)
sys.addaudithook(interrupt)
runpy.run_module("penblend", run_name="__main__")
"""


def test_ctrl_c_during_the_imports_ends_quietly():
    ended = subprocess.run([sys.executable, "-c", _INTERRUPTED_IMPORT], capture_output=True)
    assert (ended.returncode, ended.stderr) == (128 + signal.SIGINT, b"")


def test_a_job_is_silent_while_a_phase_reports(monkeypatch):
    def write(line):
        lines.append(line)
        if sum("3 of 9" in line for line in lines) == 5:
            enough.set()

    lines, enough = [], threading.Event()
    monkeypatch.setattr(progress, "_SHORTEST_SILENCE", 0.005)
    monkeypatch.setattr(sys.stderr, "write", write)
    with Meter("Rewriting", "lines", 1), shown_phase("Rounding", "layers", 9) as advance:
        advance(3)
        assert enough.wait(30)
        latest = lines[-4:]
    assert all(line.startswith("Rounding: 3 of 9 layers, ") for line in latest)


def test_on_a_terminal_a_phase_has_a_bar(monkeypatch, capsys):
    console = Console(stderr=True, force_terminal=True, width=80)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(progress, "_console", lambda: console)
    with progress.shown_progress("Stopping."), shown_phase("Downloading", "bytes", 6_200_000_000):
        pass
    shown = capsys.readouterr().err
    assert "Downloading: 0 MB of 6.2 GB" in shown and "━" in shown
