"""What only a real process shows: imports, pipes and terminals."""

import io
import os
import subprocess
import sys
import time
from unittest.mock import Mock

import pytest

import wordodds
from wordodds.cli import head_start, progress_bars
from wordodds.cli.console import reporting
from wordodds.runtime.kernels import on_first_miss
from wordodds.runtime.notes import note, progress
from wordodds.runtime.threads import single_threaded

WORDODDS = [sys.executable, "-m", "wordodds"]


def test_help_imports_nothing_heavy():
    ran = subprocess.run(
        [sys.executable, "-X", "importtime", *WORDODDS[1:], "train", "--help"], capture_output=True
    )
    assert ran.returncode == 0
    assert not any(name in ran.stderr for name in (b"numpy", b"numba", b"pyarrow", b"rich"))


def test_standard_input_to_standard_output(prepared):
    command = [*WORDODDS, "predict", prepared / "four.model", "-"]
    ran = subprocess.run(command, input=b"refund my card\nthe screen is dead\n", capture_output=True)
    assert [line.split(b",")[1] for line in ran.stdout.splitlines()] == [b"predicted", b"billing", b"fault"]


@pytest.mark.parametrize("words", [["predict", "four.model", "four.csv"], ["explain", "four.model"]])
def test_a_closed_pipe_ends_quietly(prepared, words):
    reader, writer = os.pipe()
    os.close(reader)
    ran = subprocess.run([*WORDODDS, *words, "-q"], cwd=prepared, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (ran.returncode, ran.stderr) == (0, b"")


def test_an_ascii_terminal_gets_escapes_and_no_error(prepared):
    command, env = (
        [*WORDODDS, "explain", "four.model", "退款 refund"],
        os.environ | {"PYTHONIOENCODING": "ascii"},
    )
    ran = subprocess.run(command, cwd=prepared, env=env, capture_output=True)
    assert (ran.returncode, ran.stdout.startswith(b"\\u9000\\u6b3e refund")) == (0, True)


class Terminal(io.StringIO):
    def isatty(self):
        return True


def test_long_work_shows_bars_that_go_away(monkeypatch):
    monkeypatch.setattr(progress_bars, "PATIENCE", 0)
    monkeypatch.setattr("sys.stderr", terminal := Terminal())
    monkeypatch.setenv("TERM", "xterm")
    with reporting(False), progress("Training", None), progress("Counting", 4) as advance:
        advance(1)
        for _ in range(1000):
            if "25%" not in terminal.getvalue():
                time.sleep(0.01)
        note("A [bold]note[/bold].")
    shown = terminal.getvalue()
    assert all(text in shown for text in ("Training", "Counting", "25%", "A [bold]note[/bold].\n"))
    assert shown.rindex("\x1b[?25h") > shown.rindex("\x1b[?25l")  # The cursor is back.
    assert sys.stderr is terminal


@pytest.mark.parametrize(("stream", "quiet"), [(io.StringIO, False), (Terminal, True)])
def test_no_bar_goes_to_a_file_or_a_quiet_terminal(monkeypatch, stream, quiet):
    monkeypatch.setattr(progress_bars.ProgressBars, "advance", lambda *_: sys.stderr.write("bar"))
    monkeypatch.setattr("sys.stderr", errors := stream())
    with reporting(quiet), progress("Training", 2) as advance:
        advance(1)
    assert errors.getvalue() == ""


@pytest.mark.parametrize(("threads", "started"), [(1, 0), (2, 1)])
def test_a_second_compiler_starts_even_if_a_pools_thread_misses_first(threads, started, monkeypatch):
    commands = []
    monkeypatch.setattr(subprocess, "Popen", lambda command, **_: commands.append(command) or Mock())
    wordodds.set_threads(threads)
    head_start.arrange("svm")
    with single_threaded():
        while on_first_miss:
            on_first_miss.pop()()
    assert [command[-1] for command in commands] == ["svm"] * started
