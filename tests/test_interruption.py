"""After Ctrl-C, a kill or a full disk, old files are intact and nothing half-written has a final name."""

import os
import shutil
import signal
import subprocess
import sys
from importlib.resources import files
from pathlib import Path

import pytest

from wordodds.cli.main import main

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and limits")

PATIENCE = 200  # Seconds. Only a process that hangs takes this long.
# The commands write their output, and then the signal comes before the output has its name.
AT_THE_LAST_MOMENT = """
def fsync(handle):
    if any(name.endswith(".part") for name in os.listdir()):
        os.kill(os.getpid(), {})
        time.sleep(999)
os.fsync = fsync
"""
WRITERS = [
    "train data.csv -o old.wordodds --method multinomial",
    "update old.wordodds data.csv -o old.wordodds",
    "merge old.wordodds old.wordodds -o old.wordodds",
    "predict old.wordodds data.csv -o old.csv",
    "predict old.wordodds data.csv -o old.parquet",
    "predict old.wordodds data.csv -o old.xlsx",
    "predict old.wordodds data.csv -o new.jsonl",
    "vocabulary data.csv -o old.csv",
]


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "work"
    folder.mkdir()
    (tmp_path / "scratch").mkdir()
    shutil.copy(files("wordodds.cli") / "support_messages.csv", folder / "data.csv")
    shutil.copy(Path(__file__).parent / "fixtures/format1/multinomial.wordodds", folder / "old.wordodds")
    for suffix in ("csv", "parquet", "xlsx"):
        (folder / f"old.{suffix}").write_text("as it was")
    return folder


def contents(folder):
    """With the temporary files, which `start` keeps beside it."""
    return {
        str(path.relative_to(folder.parent)): path.is_file() and path.read_bytes()
        for path in folder.parent.rglob("*")
    }


def start(folder, line, setting="", **options):
    """The command as a process in a group of its own, after some Python code."""
    script = (
        "import os, signal, time\nsignal.signal(signal.SIGINT, signal.default_int_handler)\n"
        f"signal.signal(signal.SIGHUP, signal.SIG_DFL)\n{setting}\nfrom wordodds.cli.main import run\nrun()"
    )
    return subprocess.Popen(
        [sys.executable, "-c", script, *line.split()],
        cwd=folder,
        env={**os.environ, "TMPDIR": str(folder.parent / "scratch")},
        text=True,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        start_new_session=True,
        **options,
    )


def finish(process):
    """Its status and what it said. The pipes close only when every process that it started has gone."""
    try:
        said = process.communicate(timeout=PATIENCE)[1]
    except subprocess.TimeoutExpired:
        os.killpg(process.pid, signal.SIGKILL)
        raise
    assert "Traceback" not in said, said
    return process.returncode, said.rstrip().rpartition("\n")[2]


@pytest.mark.parametrize(
    ("line", "name"), list(zip(WRITERS, ["SIGINT", "SIGTERM", "SIGHUP"] * 3, strict=False))
)
def test_a_signal_while_writing(folder, line, name):
    before = contents(folder)
    assert finish(start(folder, line, AT_THE_LAST_MOMENT.format(f"signal.{name}"))) == (130, "Stopped.")
    assert contents(folder) == before


@pytest.mark.parametrize("line", WRITERS[::3])
def test_a_kill_leaves_only_a_hidden_file(folder, line):
    before = contents(folder)
    assert finish(start(folder, line, AT_THE_LAST_MOMENT.format("signal.SIGKILL")))[0] == -signal.SIGKILL
    (unfinished,) = folder.glob(".wordodds-*.part")
    unfinished.unlink()
    assert contents(folder) == before


@pytest.mark.parametrize("line", WRITERS)
def test_a_full_disk(folder, line):
    before, full = (
        contents(folder),
        "import resource\nresource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))",
    )
    status, said = finish(start(folder, line, full))
    assert (status, said) == (2, f"error: Cannot write {line.split('-o ')[1].split()[0]}: File too large.")
    assert contents(folder) == before


def test_ctrl_c_ends_a_call_that_never_returns_to_python(folder):
    stuck = """
import hashlib, threading
def fsync(handle):
    if any(name.endswith(".part") for name in os.listdir()):
        threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT]).start()
        hashlib.pbkdf2_hmac("sha512", b"", b"", 2**31 - 1)
os.fsync = fsync
"""
    before = contents(folder)
    with (folder / "data.csv").open() as piped:  # Its temporary copy must go too.
        process = start(folder, "predict old.wordodds - -o old.csv", stuck, stdin=piped)
    assert finish(process) == (130, "Stopped.")
    assert contents(folder) == before


def test_an_ignored_hangup_stays_ignored(folder):
    nohup = "signal.signal(signal.SIGHUP, signal.SIG_IGN)\nos.fsync = lambda _: os.kill(os.getpid(), signal.SIGHUP)"
    assert finish(start(folder, WRITERS[3], nohup))[0] == 0


@pytest.mark.parametrize("send", [os.killpg, os.kill])
def test_ctrl_c_stops_local_workers(folder, send):
    pytest.importorskip("distributed")
    waiting = """
import distributed
def as_completed(*_, **__):
    print(flush=True)
    time.sleep(999)
distributed.as_completed = as_completed
"""
    before = {path.name for path in folder.iterdir()}
    process = start(
        folder, "predict old.wordodds data.csv data.csv -o new --cluster local --threads 2", waiting
    )
    process.stdout.readline()
    send(process.pid, signal.SIGINT)
    assert finish(process) == (130, "Stopped.")
    assert {path.name for path in folder.iterdir()} == before


def test_a_read_only_output_is_refused_before_the_work(folder, monkeypatch, capsys):
    monkeypatch.chdir(folder)
    monkeypatch.setattr(os, "access", lambda path, mode: Path(path).name != "old.wordodds")
    assert main(WRITERS[0].split()) == 2
    assert capsys.readouterr().err.startswith("error: Cannot write old.wordodds")
