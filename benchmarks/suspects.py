"""How many wrong labels the data check finds. Run it as `python benchmarks/suspects.py`.

A twentieth of a corpus's training labels are changed to another class at random. The figure is the share of
changed rows among the same number of top suspects.
"""

import argparse
from pathlib import Path

import numpy as np

import wordodds

CHANGED, DRAWS = 0.05, 5


def share_found(corpus: wordodds.Corpus, seed: int) -> float:
    random = np.random.default_rng(seed)
    classes, codes = np.unique(corpus.labels, return_inverse=True)
    changed = random.choice(len(codes), round(CHANGED * len(codes)), replace=False)
    codes[changed] = (codes[changed] + random.integers(1, len(classes), len(changed))) % len(classes)
    suspects = wordodds.check_data(corpus.texts, classes[codes]).suspects[: len(changed)]
    return float(np.isin([suspect["row"] - 1 for suspect in suspects], changed).mean())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=["r8", "banking77", "sms_spam", "trec6"])
    parser.add_argument("--corpora", type=Path, default=Path(__file__).parents[2] / "shared" / "corpora")
    options = parser.parse_args()
    print(f"| Corpus | Mean of {DRAWS} draws | Lowest |\n|---|--:|--:|")
    for name in options.names:
        corpus = wordodds.read(options.corpora / name / "train.parquet")
        shares = [share_found(corpus, seed) for seed in range(DRAWS)]
        print(f"| `{name}` | {np.mean(shares):.1%} | {min(shares):.1%} |", flush=True)


if __name__ == "__main__":
    main()
