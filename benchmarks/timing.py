"""How every job is timed, for us and for the peers alike, and the inputs that the jobs share."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow.parquet as pq
from large_corpus import parquet_file

WORDODDS = [sys.executable, "-m", "wordodds"]
PEER = [sys.executable, str(Path(__file__).with_name("peers.py"))]
PATIENCE = 8.0


def seconds(work: Callable[..., Any], setup: Callable[[], tuple] = tuple, rounds: int | None = None) -> float:
    """The best of some rounds, none of which starts after eight seconds. `setup` makes each one's arguments.

    By default there are three, or as many as fill three seconds, since a short job can fall within one slow spell.
    """
    times: list[float] = []
    begun = time.perf_counter()
    while sum(times) < PATIENCE and (
        len(times) < (rounds or 3) or (not rounds and time.perf_counter() < begun + 3)
    ):
        arguments = setup()
        started = time.perf_counter()
        result = work(*arguments)
        times.append(time.perf_counter() - started)
        del result, arguments
    return min(times)


def seconds_each(work: Callable[[], Any], calls: int) -> float:
    def repeat() -> None:
        for _ in range(calls):
            work()

    return seconds(repeat) / calls


def output(*command: Any) -> str:
    """Run a process, with Python's bytecode cache on, and return what it prints."""
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    done = subprocess.run(list(map(str, command)), env=environment, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"{command} failed:\n{done.stderr}")
    return done.stdout


def process_seconds(*command: Any) -> float:
    return seconds(lambda: output(*command))


def peak_memory(*command: Any) -> tuple[float, int]:
    """One run's seconds and peak resident bytes. A small parent starts it, as a child inherits its parent's peak."""
    measure = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    started = time.perf_counter()
    kilobytes = int(output(sys.executable, "-S", "-c", measure, *command))
    return time.perf_counter() - started, kilobytes * 1024


def job(name: str, peer: str, ours: float, theirs: float, note: str = "") -> dict:
    return {"job": name, "peer": peer, "ours": ours, "theirs": theirs, "note": note}


@dataclass(frozen=True)
class Inputs:
    corpora: Path
    folder: Path  # For generated files.
    megabytes: float

    def large(self, kind: str, share: float = 1) -> Path:
        return parquet_file(self.corpora, self.folder, kind, self.megabytes * share)

    def size(self, share: float = 1) -> str:
        return f"{self.megabytes * share:g} MB"

    def part(self, name: str, part: str = "train") -> Path:
        return self.corpora / name / f"{part}.parquet"


def columns(path: Path) -> tuple[list[str], list]:
    """Texts and labels as new strings. Python keeps a string's UTF-8 once asked, which would flatter later rounds."""
    table = pq.read_table(path).to_pydict()
    return table["text"], table["label"]
