import json

import numpy as np
import pytest

import wordodds
from wordodds import check_data


def made_up(rows=600, classes=3, seed=0):
    """Texts in which a class favours twenty words, though any class may use them."""
    random, labels = np.random.default_rng(seed), np.arange(rows) % classes
    own = random.integers(20, size=(rows, 8)) + 20 * labels[:, None]
    words = np.hstack([own, random.integers(20 * classes, size=(rows, 8))])
    return [" ".join(f"w{word}" for word in row) for row in words], labels


def test_sound_data_has_no_findings():
    check = check_data(*made_up())
    assert check.findings() == []
    assert "Nothing looks wrong" in repr(check)


def test_empty_texts_copies_conflicts_and_tiny_classes():
    texts, labels = made_up(60)
    texts += [None, " ", texts[0], texts[1], "rare one", "rare two"]
    check = check_data(texts, [*labels.tolist(), 0, 0, 0, 2, 9, 9])
    assert (check.rows, check.empty, check.copies, check.tiny_classes) == (64, 2, 2, {9: 2})
    assert check.conflicts == [{"text": texts[1], "rows": [2, 64], "labels": ["1", "2"]}]
    assert json.loads(json.dumps(check.to_dict()))["conflicting_texts"] == 1


def test_copies_conflict_only_if_their_sets_of_labels_differ():
    check = check_data(["a b", "a b", "c d", "c d"], [["x", "y"], ["y", "x"], ["x"], ["x", "y"]])
    assert [conflict["rows"] for conflict in check.conflicts] == [[3, 4]]


@pytest.mark.parametrize("share", [1, 0.3])
def test_a_planted_word_is_reported(share):
    texts, labels = made_up()
    planted = (labels == 1) & (np.arange(len(texts)) < share * len(texts))
    check = check_data(
        [text + " Regards" * int(plant) for text, plant in zip(texts, planted, strict=True)], labels
    )
    assert check.giveaways == [
        {"term": "regards", "label": 1, "rows": planted.sum(), "share_of_class": share, "precision": 1}
    ]
    assert "“regards”" in check.findings()[0]


def test_a_planted_word_is_reported_among_sets_of_labels():
    texts, labels = made_up()
    texts = [text + " regards" * (row % 5 == 0) for row, text in enumerate(texts)]
    sets = [[f"class {label}"] + ["urgent"] * (row % 5 == 0) for row, label in enumerate(labels)]
    assert [(row["term"], row["label"]) for row in check_data(texts, sets).giveaways] == [
        ("regards", "urgent")
    ]


def test_common_words_do_not_give_a_huge_class_away():
    texts, _ = made_up(1000)
    assert check_data(texts, [int(row % 100 == 0) for row in range(1000)]).giveaways == []


def test_changed_labels_lead_the_suspects(tmp_path):
    texts, labels = made_up()
    changed, truth = np.arange(0, 600, 20), labels.copy()
    labels[changed] = (labels[changed] + 1) % 3
    check = check_data(texts, labels)
    assert {row["row"] - 1: row["predicted"] for row in check.suspects[:30]} == {
        row: truth[row] for row in changed
    }
    assert check.likely_mislabelled == pytest.approx(30, abs=2)
    check.save_suspects(tmp_path / "suspects.jsonl")
    saved = [json.loads(line) for line in (tmp_path / "suspects.jsonl").read_text().splitlines()]
    assert [row["text"] for row in saved] == [texts[row["row"] - 1] for row in check.suspects]
    assert len(saved) == 600


@pytest.mark.parametrize(("name", "least"), [("r8", 0.92), ("banking77", 0.85)])
def test_changed_labels_are_found_in_real_data(shared, name, least):
    corpus, random = wordodds.read(shared / "corpora" / name / "train.parquet"), np.random.default_rng(7)
    classes, codes = np.unique(corpus.labels, return_inverse=True)
    changed = random.choice(len(codes), len(codes) // 20, replace=False)
    codes[changed] = (codes[changed] + random.integers(1, len(classes), len(changed))) % len(classes)
    suspects = check_data(corpus.texts, codes).suspects[: len(changed)]
    assert np.isin([row["row"] - 1 for row in suspects], changed).mean() >= least
