"""Naive Bayes: a variant is only what it counts and how the counts become weights.

A weight is split into a part `shared` by all of a class's terms, which is the weight of a term that the class never
had, and an `excess` for the terms that it did. So the weights are as sparse as the counts. With n a term's count in
the class, k the smoothing and V the number of terms:

multinomial  ln (n + k) / (class total + kV)                       McCallum and Nigam, 1998
Bernoulli    ln p / (1 - p), p = (n + k) / (class documents + 2k)  the same; Σ ln (1 - p) goes in the bias
complement   -ln (term total - n + k) / (others' total + kV)       Rennie et al., 2003; less a part that all share
"""

import math
from typing import Any, ClassVar, Self

import numpy as np

from wordodds.methods.method import Method
from wordodds.methods.scorer import IMPOSSIBLE, Block
from wordodds.methods.targets import Targets, encode_labels, per_class
from wordodds.methods.weights import add_rows
from wordodds.runtime.errors import WordoddsError, one_of, positive_number
from wordodds.runtime.kernels import i64, inline, kernel
from wordodds.runtime.rows import Rows
from wordodds.runtime.threads import even_ranges, parallel_map
from wordodds.text.counts import cells_of

u64 = np.uint64
MULTINOMIAL, BERNOULLI, COMPLEMENT = range(3)
_SMALL_COUNTS = 256  # Nearly all counts are small whole numbers, whose logarithms are taken once.


class NaiveBayes(Method):
    """`smoothing` is added to every count. `priors` is "learned", "uniform", or a share for each class."""

    variant: ClassVar[int]
    weighting = "counts"

    def __init__(
        self, smoothing: float | None = None, *, priors: Any = None, class_weight: Any = None
    ) -> None:
        self.smoothing, self.priors, self.class_weight = smoothing, priors, class_weight

    @property
    def k(self) -> float:
        # Past 1e100 every weight is zero to the last bit, and kV could overflow.
        return min(positive_number("smoothing", 1 if self.smoothing is None else self.smoothing), 1e100)

    def check(self) -> None:
        super().check()
        _ = self.k
        if isinstance(self.priors, str):
            one_of("priors", self.priors, ("learned", "uniform"))

    def fixed_priors(self, classes: np.ndarray) -> np.ndarray:
        """The log of each class's prior, or an empty array if they are to be learned."""
        priors = (
            ("uniform" if self.variant == COMPLEMENT else "learned") if self.priors is None else self.priors
        )
        if isinstance(priors, str):
            return np.empty(0) if priors == "learned" else np.full(len(classes), -math.log(len(classes)))
        shares = per_class("priors", priors, classes, None)
        return np.log(shares / shares.sum())

    def learn(
        self, features: Rows, targets: Targets, classes: np.ndarray, topics: int = 0
    ) -> tuple[Block, np.ndarray]:
        targets = self.weighted(targets, classes)
        return self.from_counts(_table(features, targets), targets.sizes(), classes)

    def fit(self, matrix: Any, labels: Any, sample_weight: Any = None) -> Self:
        return self._add(*self._examples(matrix, labels, sample_weight), afresh=True)

    def partial_fit(self, matrix: Any, labels: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Add rows, which may bring new classes."""
        if isinstance(self.class_weight, str):
            raise WordoddsError(
                "Balanced class weights need all the rows at once. Give a weight for each class."
            )
        known = encode_labels([*getattr(self, "classes_", ()), *(() if classes is None else classes)])[0]
        examples = self._examples(
            Rows.of(matrix, width=getattr(self, "n_features_in_", None)), labels, sample_weight, known
        )
        return self._add(*examples, afresh=not hasattr(self, "classes_"))

    def _add(self, features: Rows, targets: Targets, classes: np.ndarray, afresh: bool) -> Self:
        targets = self.weighted(targets, classes)
        table, sizes = _table(features, targets), targets.sizes()
        if not afresh:
            places = encode_labels(self.classes_.tolist(), known=classes)[1].codes
            table = add_rows(table, self._table.select(renumber=places, width=len(classes)))
            sizes[places] += self.class_count_
        self._table: Rows = table
        self.class_count_: np.ndarray = sizes
        return self._keep(classes, *self.from_counts(table, sizes, classes))

    def from_counts(
        self, table: Rows, class_docs: np.ndarray, classes: np.ndarray
    ) -> tuple[Block, np.ndarray]:
        """Weights and bias from a table of terms by classes."""
        terms, width = table.height, 1 if len(classes) == 2 else len(classes)
        dense = terms * width <= 2 * len(table.values) + terms  # Then it is no larger, and faster.
        weights = np.empty(terms * width if dense else len(table.values))
        cells = (*table[:3], table.row_totals() if self.variant == COMPLEMENT else np.empty(0))

        def weigh(run: tuple[int, int]) -> np.ndarray:
            sums, known = np.zeros((2, len(classes))), np.empty(_SMALL_COUNTS)
            _weigh_cells(
                *cells,
                *run,
                self.variant,
                self.k,
                class_docs,
                width if dense else 0,
                known,
                weights,
                sums,
            )
            return sums

        totals, absent = np.sum(parallel_map(weigh, even_ranges(table.starts, 1 << 17)), axis=0)
        shared, bias = np.empty((2, len(classes)))
        _weigh_classes(
            self.variant, self.k, terms, totals, absent, class_docs, self.fixed_priors(classes), shared, bias
        )
        shaped = weights.reshape(terms, width) if dense else table._replace(values=weights)
        return Block(shaped, np.diff(shared) if len(classes) == 2 else shared), bias


def _table(features: Rows, targets: Targets) -> Rows:
    if features.values.min(initial=0) < 0:
        raise WordoddsError(
            "Naive Bayes counts, so it cannot take negative values. Use a linear method for them."
        )
    return Rows(*cells_of(features, targets.codes, targets.weights)[:3], targets.classes)


class MultinomialNB(NaiveBayes):
    """Naive Bayes on how often each term occurs."""

    name, title, variant = "multinomial", "multinomial naive Bayes", MULTINOMIAL


class BernoulliNB(NaiveBayes):
    """Naive Bayes on which terms occur. The terms that a document lacks count as evidence too."""

    name, title, variant, weighting = "bernoulli", "Bernoulli naive Bayes", BERNOULLI, "binary"


class ComplementNB(NaiveBayes):
    """Naive Bayes on the counts of all the other classes, which suits uneven classes. Priors default to uniform."""

    name, title, variant = "complement", "complement naive Bayes", COMPLEMENT


@inline
def log_ratio(above: float, below: float) -> float:
    ratio = above / below
    return math.log(ratio) if 0 < ratio < math.inf else math.log(above) - math.log(below)


@inline
def absence(count: float, class_docs: float, k: float) -> float:
    """Bernoulli's ln (1 - p), less that of a term which the class never had."""
    return log_ratio(max(class_docs - count, 0.0) + k, class_docs + k)


@inline
def excess(variant: int, count: float, term_total: float, class_docs: float, k: float) -> float:
    if variant == COMPLEMENT:
        return log_ratio(term_total + k, max(term_total - count, 0.0) + k)
    return log_ratio(count + k, k) - (absence(count, class_docs, k) if variant == BERNOULLI else 0.0)


@inline
def weigh_classes(
    variant: int,
    k: float,
    terms: int,
    totals: np.ndarray,
    absent: np.ndarray,
    class_docs: np.ndarray,
    priors: np.ndarray,
    shared: np.ndarray,
    bias: np.ndarray,
) -> None:
    """Fill `shared` and `bias`. `absent` is each class's sum of `absence`."""
    everything = documents = 0.0
    for label in range(len(bias)):
        everything, documents = everything + totals[label], documents + class_docs[label]
    for label in range(len(bias)):
        docs, smoothed = class_docs[label], k * max(terms, 1)
        bias[label] = (
            IMPOSSIBLE if docs <= 0 else priors[label] if len(priors) else log_ratio(docs, documents)
        )
        if variant == MULTINOMIAL:
            shared[label] = -log_ratio(totals[label] + smoothed, k)
        elif variant == COMPLEMENT:
            shared[label] = log_ratio(max(everything - totals[label], 0.0) + smoothed, everything + smoothed)
        else:
            shared[label] = -log_ratio(docs + k, k)
            bias[label] += absent[label] + terms * log_ratio(docs + k, docs + 2 * k)


_weigh_classes = kernel(weigh_classes.py_func)


@kernel
def _weigh_cells(
    starts: np.ndarray,
    classes: np.ndarray,
    counts: np.ndarray,
    totals: np.ndarray,
    first: int,
    last: int,
    variant: int,
    k: float,
    class_docs: np.ndarray,
    width: int,
    known: np.ndarray,
    weights: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Fill dense weights of this width, or sparse ones if it is 0; and each class's total and `absence`."""
    for small in range(len(known)):
        known[small] = excess(MULTINOMIAL, float(small), 0.0, 0.0, k)
    for at in range(u64(first * width), u64(last * width)):
        weights[at] = 0.0
    term, one = u64(first), u64(1)
    for cell in range(u64(starts[first]), u64(starts[last])):
        term += u64(cell == u64(starts[term + one]))  # Whether a term has more cells cannot be predicted.
        while cell == u64(starts[term + one]):
            term += one
        label, small = classes[cell], i64(min(counts[cell], len(known) - 1.0))
        if variant == MULTINOMIAL and small == counts[cell]:
            weight = known[u64(small)]
        else:
            weight = excess(variant, counts[cell], totals[term] if len(totals) else 0.0, class_docs[label], k)
        if width == 0:
            weights[cell] = weight
        elif width == 1:
            weights[term] += weight * (2.0 * label - 1.0)
        else:
            weights[term * u64(width) + label] = weight
        sums[0, label] += counts[cell]
        if variant == BERNOULLI:
            sums[1, label] += absence(counts[cell], class_docs[label], k)
