"""One single-thread Dask worker against two: `python benchmarks/cluster.py CORPORA FOLDER [MEGABYTES]`.

FOLDER keeps the generated CSV files. Each time is the best of three, from the call to its result, on workers that
are already running. Two workers, one worker and one machine must save the same model.
"""

import filecmp
import io
import logging
import shutil
import sys
import time
from collections.abc import Callable
from contextlib import redirect_stdout
from pathlib import Path

from distributed import Client, LocalCluster
from large_corpus import generate
from pyarrow import csv

import wordodds
from wordodds import cluster
from wordodds.cli.main import main as command

TABLES_A_FILE = 6  # About 125 MB.
REPEATS = 3


def csv_files(corpora: Path, folder: Path, megabytes: float) -> Path:
    path = folder / f"english-{megabytes:g}-parts"
    if not path.exists():
        (unfinished := path.with_suffix(".part")).mkdir(parents=True)
        for number, table in enumerate(generate(corpora, "english", megabytes)):
            with (unfinished / f"{number // TABLES_A_FILE:03}.csv").open("ab") as file:
                csv.write_csv(table, file, csv.WriteOptions(include_header=file.tell() == 0))
        unfinished.rename(path)
    return path


def best_time(job: Callable[[], object], before: Callable[[], object] = lambda: None) -> float:
    times = []
    for _ in range(REPEATS):
        before()
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return min(times)


def measure(workers: int, data: Path, folder: Path) -> dict[str, float]:
    options, here, away = (
        wordodds.Classifier("multinomial"),
        folder / "here.wordodds",
        folder / "away.wordodds",
    )
    model, output = wordodds.load(here), folder / "predicted.parquet"
    with (
        LocalCluster(
            n_workers=workers,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            silence_logs=logging.ERROR,
        ) as own,
        Client(own) as client,
    ):
        times = {
            "train": best_time(lambda: cluster.train(client, data, options).save(away)),
            "test": best_time(lambda: cluster.evaluate_fitted(client, data, model)),
            "predict": best_time(
                lambda: cluster.predict(client, data, model, output), lambda: shutil.rmtree(output, True)
            ),
        }
    shutil.rmtree(output)
    if not filecmp.cmp(here, away, shallow=False):
        sys.exit("The cluster's model differs from one machine's.")
    return times


def main(corpora: str, folder: str, megabytes: str = "2000") -> None:
    data = csv_files(Path(corpora), Path(folder), float(megabytes))
    size = sum(path.stat().st_size for path in data.iterdir()) / 1e6
    with redirect_stdout(io.StringIO()):
        command(
            ["train", str(data), "-o", f"{folder}/here.wordodds", "--method", "multinomial", "--json", "-q"]
        )
    one, two = (measure(workers, data, Path(folder)) for workers in (1, 2))
    print(f"{size:,.0f} MB in {len(list(data.iterdir()))} files")
    for job in one:
        print(
            f"{job:8} one worker {one[job]:5.1f} s ({size / one[job]:4.0f} MB/s), "
            f"two {two[job]:5.1f} s: {one[job] / two[job]:.2f} times as fast"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
