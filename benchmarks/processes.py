"""Commands as whole processes, against the same jobs as pandas and scikit-learn scripts."""

import gzip
import json
import shutil
from collections.abc import Iterator
from pathlib import Path

import pyarrow.csv
import pyarrow.parquet as pq
from timing import PEER, WORDODDS, Inputs, columns, job, process_seconds

SCRIPT = "pandas and scikit-learn"
BAYES = ("--method", "multinomial")


def small(inputs: Inputs) -> Iterator[dict]:
    train, test = (inputs.corpora.parent / "reference" / name for name in ("train.csv", "test.csv"))
    theirs = process_seconds(*PEER, "evaluate", train, test)
    evaluate = (*WORDODDS, "evaluate", train, "--test", test)
    yield job("`evaluate`, naive Bayes, 2,000 reviews", SCRIPT, process_seconds(*evaluate, *BAYES), theirs)
    yield job("`--help`", "the same script", process_seconds(*WORDODDS, "--help"), theirs)


def large(inputs: Inputs) -> Iterator[dict]:
    data, size = saved_as(inputs.large("english"), ".csv"), inputs.size()
    model, pickled, out = (inputs.folder / name for name in ("bayes.wordodds", "bayes.pickle", "out.parquet"))

    def training(title: str, path: Path) -> dict:
        ours = process_seconds(*WORDODDS, "train", path, *BAYES, "-o", model)
        return job(
            f"`train`, naive Bayes, {size} {title}",
            SCRIPT,
            ours,
            process_seconds(*PEER, "train", path, pickled),
        )

    yield training("CSV", data)
    ours = process_seconds(*WORDODDS, "predict", model, data, "-o", out)
    yield job(
        f"`predict`, {size} CSV to Parquet",
        SCRIPT,
        ours,
        process_seconds(*PEER, "predict", pickled, data, out),
    )
    terms = inputs.folder / "terms.csv"
    ours = process_seconds(*WORDODDS, "vocabulary", data, "-o", terms)
    yield job(f"`vocabulary`, {size} CSV", SCRIPT, ours, process_seconds(*PEER, "vocabulary", data, terms))
    yield training("Parquet", inputs.large("english"))
    for title, suffix in (
        ("JSON Lines", ".jsonl"),
        ("gzipped CSV", ".csv.gz"),
        ("in 20,000 files", ".files"),
    ):
        yield training(title, saved_as(inputs.large("english"), suffix))


def saved_as(parquet: Path, suffix: str) -> Path:
    """A generated corpus in another format."""
    path, part = parquet.with_suffix(suffix), parquet.with_suffix(".part")
    if path.exists():
        return path
    if suffix == ".csv":
        source = pq.ParquetFile(parquet)
        with pyarrow.csv.CSVWriter(part, source.schema_arrow) as out:
            for batch in source.iter_batches(20_000):
                out.write(batch)
    elif suffix == ".csv.gz":
        with saved_as(parquet, ".csv").open("rb") as plain, gzip.open(part, "wb", 6) as out:
            shutil.copyfileobj(plain, out)
    elif suffix == ".jsonl":
        rows = pq.read_table(parquet).to_pylist()
        part.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    else:
        rows = sorted(zip(*reversed(columns(parquet)), strict=True), key=lambda row: row[0])
        for number in range(20_000):
            some = rows[number * len(rows) // 20_000 : (number + 1) * len(rows) // 20_000]
            if some:
                (part / some[0][0]).mkdir(parents=True, exist_ok=True)
                (part / some[0][0] / f"{number}.txt").write_text("\n".join(text for _, text in some), "utf-8")
    return part.rename(path)
