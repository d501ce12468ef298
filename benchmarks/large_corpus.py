"""Large corpora, generated from real ones, whose vocabulary keeps growing as real text's does.

A document is sentence-sized runs of words from real documents of one class. Each word that is rare in the source
may be swapped for a newly coined one, drawn from a long-tailed distribution, so new words and new bigrams keep
arriving: 200 MB of English has over 250,000 distinct words.
"""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

# The corpora that each kind of text is drawn from, and the words (or characters) in an average document.
SOURCES = {
    "english": (["rt2k", "rt_s"], 200),
    "short": (["banking77"], 12),
    "many": (["20ng"], 40),
    "long": (["rt2k"], 40_000),
    "news": (["20ng"], 250),
    "accented": (["de_germeval2018"], 60),
    "chinese": (["zh_waimai"], 150),
    "thai": (["th_wisesight"], 150),
}
RUN = 12
LABEL_NOISE = 0.3  # The share of runs taken from any class, so that the task stays hard at any size.


def generate(corpora: Path, kind: str, megabytes: float, seed: int = 0) -> Iterator[pa.Table]:
    """Tables of `text` and `label`, about 20 MB each."""
    names, length = SOURCES[kind]
    spaced = kind not in ("chinese", "thai")
    pools: dict[str, list[str]] = {}
    for name in names:
        table = pq.read_table(corpora / name / "train.parquet").to_pydict()
        order = sorted(set(table["label"]))
        for text, label in zip(table["text"], table["label"], strict=True):
            pools.setdefault(f"class{order.index(label)}", []).extend(
                text.split() if spaced else " ".join(text.split())
            )
    if kind == "many":  # Each newsgroup is cut into fifty classes.
        pools = {
            f"{name}-{part}": pool[part * len(pool) // 50 : (part + 1) * len(pool) // 50]
            for name, pool in pools.items()
            for part in range(50)
        }
    counts = Counter(unit for pool in pools.values() for unit in pool)
    number = {unit: place for place, unit in enumerate(counts)}
    stream = np.array([number[unit] for pool in pools.values() for unit in pool])
    sizes = np.array([len(pool) for pool in pools.values()])
    rare = np.array([count <= 20 and unit.isalpha() for unit, count in counts.items()])
    units, rare_units = list(counts), [unit for unit, is_rare in zip(counts, rare, strict=True) if is_rare]

    random, left = np.random.default_rng(seed), int(megabytes * 1e6)
    while left > 0:
        documents = max(1, min(left, 20_000_000) // (length * 5))
        labels = random.integers(len(pools), size=documents)
        runs = 1 + random.poisson(random.gamma(3, (length / RUN - 1) / 3 + 1e-9, documents))
        owner = np.repeat(labels, runs)
        owner = np.where(
            random.random(len(owner)) < LABEL_NOISE, random.integers(len(pools), size=len(owner)), owner
        )
        starts = (np.cumsum(sizes) - sizes)[owner] + random.integers(sizes[owner] - RUN)
        ids = stream[(starts[:, None] + np.arange(RUN)).ravel()]
        # Splice in words from elsewhere, or the bigrams would be only the source's.
        moved = np.flatnonzero(random.random(len(ids)) < 0.1)
        ids[moved] = stream[random.integers(len(stream), size=len(moved))]
        coined = np.flatnonzero(rare[ids] & (random.random(len(ids)) < 0.3))
        ranks, which = np.unique(random.zipf(1.13, len(coined)) % len(rare_units) ** 2, return_inverse=True)
        ids[coined] = len(units) + which
        pairs = (divmod(rank, len(rare_units)) for rank in ranks.tolist())
        words = pa.array(units + [rare_units[stem][:6] + rare_units[end][-4:] for end, stem in pairs])
        lists = pa.ListArray.from_arrays(np.r_[0, np.cumsum(runs * RUN)].astype(np.int32), words.take(ids))
        texts = pc.binary_join(lists, " " if spaced else "")
        within = int(np.searchsorted(np.cumsum(pc.binary_length(texts).to_numpy()), left)) + 1
        left -= pc.sum(pc.binary_length(texts[:within])).as_py()
        yield pa.table({"text": texts[:within], "label": pa.array(list(pools)).take(labels[:within])})


def parquet_file(corpora: Path, folder: Path, kind: str, megabytes: float) -> Path:
    """The corpus as a Parquet file in `folder`, generated if it is not there yet."""
    path = folder / f"{kind}-{megabytes:g}.parquet"
    if not path.exists():
        with pq.ParquetWriter(
            path.with_suffix(".part"), pa.schema({"text": pa.string(), "label": pa.string()})
        ) as out:
            for table in generate(corpora, kind, megabytes):
                out.write_table(table)
        path.with_suffix(".part").rename(path)
    return path
