import numpy as np
from hypothesis import assume, given
from hypothesis import strategies as st

from wordodds.validation import splits
from wordodds.validation.splits import NEVER

ROWS = st.lists(st.tuples(st.integers(1, 40), st.integers(0, 3)), min_size=2, max_size=80)


def arrays(rows):
    keys, classes = np.array(rows).T
    return keys.astype(np.uint64), classes


def distinct(sizes):
    """Rows sorted by class, each a group of its own."""
    classes = np.repeat(np.arange(len(sizes)), sizes)
    return np.arange(len(classes), dtype=np.uint64), classes


@given(ROWS)
def test_groups_are_the_rows_that_texts_and_values_join(rows):
    hashes, values = (column.astype(np.uint64) for column in arrays(rows))
    joined = (hashes[:, None] == hashes) | ((values[:, None] == values) & (values > 0))
    for _ in range(7):
        joined = joined @ joined
    assert splits.group_keys(hashes, values).tolist() == [hashes[row].min() for row in joined]


@given(ROWS, st.integers(0, 2**32))
def test_every_split_moves_whole_groups_whatever_the_order_of_rows(rows, seed):
    groups, classes = arrays(rows)
    assume(len(set(groups)) > 1)
    for split in (
        lambda groups, classes: splits.k_fold(groups, classes, 3, seed),
        lambda groups, classes: splits.holdout(groups, classes, 0.3, seed),
        lambda groups, _: splits.one_each(groups),
        lambda groups, _: splits.at_most(np.zeros(len(groups), int), groups, 5),
    ):
        folds = split(groups, classes)
        assert len(set(zip(groups, folds, strict=True))) == len(set(groups))
        assert split(groups[::-1], classes[::-1])[::-1].tolist() == folds.tolist()


@given(st.lists(st.integers(1, 30), min_size=2, max_size=6), st.integers(2, 10))
def test_folds_share_each_class_evenly(sizes, count):
    groups, classes = distinct(sizes)
    table = np.zeros((len(sizes), count), int)
    np.add.at(table, (classes, splits.k_fold(groups, classes, count, 0)), 1)
    assert np.ptp(table, axis=1).max() <= 1
    assert np.ptp(table.sum(axis=0)) <= 1


@given(st.lists(st.integers(1, 60), min_size=2, max_size=6), st.floats(0.001, 0.999))
def test_a_holdout_takes_its_share_of_each_class(sizes, share):
    groups, classes = distinct(sizes)
    held = splits.holdout(groups, classes, share, 0) == 0
    assert held.sum() == np.clip(round(share * len(held)), 1, len(held) - 1)
    assert np.abs(np.bincount(classes, held) - held.mean() * np.array(sizes)).max() <= 1


def test_another_seed_gives_other_folds():
    one, two = (splits.k_fold(*distinct([500, 500]), 5, seed) for seed in (0, 1))
    assert 0.15 < (one == two).mean() < 0.25


def test_a_bootstrap_draws_as_many_groups_as_there_are_and_scores_the_rest():
    groups = np.repeat(np.arange(2000, dtype=np.uint64), 2)
    rows, folds = splits.bootstrap(groups, 0)
    assert (folds == NEVER).sum() == len(groups)
    assert not set(groups[rows[folds == 0]]) & set(groups[rows[folds == NEVER]])
    assert abs((folds == 0).sum() / len(groups) - np.exp(-1)) < 0.02


def test_a_bootstrap_of_two_groups_always_leaves_one_out():
    assert all(
        (splits.bootstrap(np.arange(2, dtype=np.uint64), seed)[1] == 0).sum() == 1 for seed in range(20)
    )
