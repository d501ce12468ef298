"""Time and peak memory on a 4 GB CSV file: `python benchmarks/streaming.py CORPORA FOLDER [MEGABYTES]`.

FOLDER keeps the generated files. Each command is a whole process. The cap is the operating system's limit on the
process's data, which counts memory that is reserved as well as memory that is used.
"""

import sys
from pathlib import Path

from large_corpus import parquet_file
from processes import BAYES, saved_as
from timing import WORDODDS, peak_memory

CAPPED = ("prlimit", f"--data={3 * 10**9}")


def main(corpora: str, folder: str, megabytes: str = "4000") -> None:
    small, large = (
        saved_as(parquet_file(Path(corpora), Path(folder), "english", size), ".csv")
        for size in (200, float(megabytes))
    )
    model, output = Path(folder, "streamed.wordodds"), Path(folder, "streamed.parquet")
    print("| Job | File | Seconds | MB/s | Peak memory |\n|---|--:|--:|--:|--:|")

    def measure(title: str, data: Path, *command: object, rounds: int = 2) -> None:
        seconds, peak = min(peak_memory(*command) for _ in range(rounds))
        size = data.stat().st_size / 1e6
        print(
            f"| {title} | {size:,.0f} MB | {seconds:.1f} | {size / seconds:.0f} | {peak / 1e9:.2f} GB |",
            flush=True,
        )

    for data in (small, large):
        measure("`train`, naive Bayes", data, *WORDODDS, "train", data, *BAYES, "-o", model)
        measure("`predict` to Parquet", data, *WORDODDS, "predict", model, data, "-o", output)
    output.unlink()
    train = (*CAPPED, *WORDODDS, "train", large, "-o", model, "--memory", "2GB")
    measure(
        "`train`, bigrams, `--memory 2GB`, capped at 3 GB", large, *train, *BAYES, "--ngrams", 2, rounds=1
    )
    measure("`train`, `auto`, the same", large, *train, rounds=1)


if __name__ == "__main__":
    main(*sys.argv[1:])
