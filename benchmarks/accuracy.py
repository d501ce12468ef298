"""Accuracy and calibration on the public corpora, with no options. Run it as `python benchmarks/accuracy.py`."""

import argparse
import csv
import time
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq

import wordodds

HASH_SPLIT = ("rt2k", "rt_s", "subj", "cr", "sms_spam", "zh_waimai")


def corpus(folder: Path, name: str, part: str = "train") -> tuple[list[str], list]:
    table = pq.read_table(folder / name / f"{part}.parquet").to_pydict()
    return table["text"], table.get("label", [])


def peer_accuracies(folder: Path) -> dict[str, float]:
    with (folder / "peers.csv").open() as file:
        return {row["corpus"]: float(row["best_peer"]) for row in csv.DictReader(file)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpora", type=Path, default=Path(__file__).parents[2] / "shared" / "corpora")
    folder = parser.parse_args().corpora
    print(
        "| Corpus | `auto` | Best peer | Own estimate | Calibration error | Naive Bayes | Its error | Seconds |"
    )
    print("|---|--:|--:|--:|--:|--:|--:|--:|")
    rows = {}
    for name, peer in peer_accuracies(folder).items():
        train, test = corpus(folder, name), corpus(folder, name, "test")
        started = time.perf_counter()
        model = wordodds.Classifier().fit(*train)
        seconds = time.perf_counter() - started
        auto = wordodds.evaluate_fitted(model, *test)
        bayes = wordodds.evaluate_fitted(wordodds.Classifier("multinomial").fit(*train), *test)
        figures = (100 * auto.accuracy, peer, 100 * model.estimate_["accuracy"], auto.calibration_error)
        rows[name] = (*figures, 100 * bayes.accuracy, bayes.calibration_error, seconds)
        print(_line(f"`{name}`", rows[name]), flush=True)
    print(_line("Mean", np.mean(list(rows.values()), axis=0)))
    flattery = np.mean([rows[name][2] - rows[name][0] for name in HASH_SPLIT])
    print(f"\nEstimate less test accuracy, on the corpora split at random: {flattery:+.2f} points")
    cooking = wordodds.Classifier().fit(*corpus(folder, "ml_cooking"))
    result = wordodds.evaluate_fitted(cooking, *corpus(folder, "ml_cooking", "test"))
    print(f"ml_cooking: precision at 1 {result.precision_at_1:.3f}, micro F1 {result.micro_f1:.3f}")


def _line(name: str, figures) -> str:
    digits = (2, 2, 2, 3, 2, 3, 1)
    return (
        f"| {name} | "
        + " | ".join(f"{figure:.{places}f}" for figure, places in zip(figures, digits, strict=True))
        + " |"
    )


if __name__ == "__main__":
    main()
