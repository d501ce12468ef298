"""Generated corpora whose true structure is known."""

import numpy as np


def documents(rows, classes=2, signal=0.15, words=300, length=12, seed=0):
    """Texts and labels. Each word is one of its class's own ten with chance `signal`, and otherwise common to all."""
    random = np.random.default_rng(seed)
    codes, zipf = random.permutation(rows) % classes, 1 / np.arange(1, words + 1)
    common = random.choice(words, (rows, 2 * length), p=zipf / zipf.sum())
    own = 20 + 10 * codes[:, None] + random.integers(10, size=common.shape)
    tokens = np.where(random.random(common.shape) < signal, own, common)
    lengths = random.integers(length // 2, 2 * length, rows)
    texts = [
        " ".join(f"w{word}" for word in row[:size])
        for row, size in zip(tokens.tolist(), lengths, strict=True)
    ]
    return texts, [f"c{code}" for code in codes]


def noise(rows, classes=2, seed=0):
    """Texts that say nothing of their labels, with so many rare words that a model can learn them all by heart."""
    return documents(rows, classes, signal=0, words=5000, length=20, seed=seed)


def tagged(rows, tags=6, seed=0):
    """Texts with one to three tags each, most of which show as a word."""
    random, texts = np.random.default_rng(seed), documents(rows, signal=0, seed=seed)[0]
    sets = [sorted(random.choice(tags, random.integers(1, 4), replace=False)) for _ in texts]
    hints = [" ".join(f"about{tag}" for tag in own if random.random() < 0.85) for own in sets]
    return [f"{text} {hint}" for text, hint in zip(texts, hints, strict=True)], [
        [f"t{tag}" for tag in own] for own in sets
    ]


def pick(items, places):
    return [items[place] for place in places]
