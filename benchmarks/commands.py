"""Every command as a whole process, on tiny, medium and large data: `python benchmarks/commands.py CORPORA FOLDER`."""

import os
import sys
import tempfile
from pathlib import Path

from large_corpus import parquet_file
from timing import WORDODDS, output, process_seconds, seconds

from wordodds.cli.demo import EXAMPLE

COMMANDS = [
    "train DATA -o AUTO",
    "train DATA -o AUTO --report FILE.html",
    "train DATA -o BAYES --method multinomial",
    "evaluate DATA",
    "evaluate DATA --method multinomial",
    "test AUTO DATA",
    "predict AUTO DATA -o FILE.csv",
    "predict BAYES DATA -o FILE.jsonl --explain",
    "explain AUTO",
    "explain AUTO text",
    "inspect DATA",
    "vocabulary DATA -o FILE.csv",
    "topics DATA",
    "update BAYES DATA -o FILE.wordodds",
    "merge BAYES BAYES -o FILE.wordodds",
]


def main(corpora: str, folder: str) -> None:
    data = {
        "240 messages": EXAMPLE,
        "`20ng`, 22 MB": Path(corpora, "20ng", "train.parquet"),
        "200 MB": parquet_file(Path(corpora), Path(folder), "english", 200),
    }
    print(f"| Command | {' | '.join(data)} |\n|---|{'--:|' * len(data)}")
    for command in COMMANDS:
        times = []
        for number, path in enumerate(data.values()):
            words = [
                path if word == "DATA" else Path(folder, f"{number}-{word}") if word[0].isupper() else word
                for word in command.split()
            ]
            times.append(f"{process_seconds(*WORDODDS, *words):.1f}")
        print(f"| `{command}` | {' | '.join(times)} |", flush=True)
    with tempfile.TemporaryDirectory() as empty:
        os.environ["NUMBA_CACHE_DIR"] = empty
        first = seconds(lambda: output(*WORDODDS, "demo", "--report", Path(empty, "demo.html")), rounds=1)
    print(f"\n`demo` with nothing compiled yet: {first:.1f} s")


if __name__ == "__main__":
    main(*sys.argv[1:])
