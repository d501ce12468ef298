"""The linear methods: an SVM, logistic regression and NBSVM, all on the one solver."""

from collections.abc import Callable
from threading import BoundedSemaphore
from typing import Any, ClassVar

import numpy as np

from wordodds.methods.method import Method
from wordodds.methods.scorer import IMPOSSIBLE, Block
from wordodds.methods.solver import HINGE, LOGISTIC, solve
from wordodds.methods.targets import Targets
from wordodds.methods.weights import join_classes, largest
from wordodds.runtime.errors import positive_number, share, whole_number
from wordodds.runtime.memory import memory_budget
from wordodds.runtime.rows import Rows, renumbering
from wordodds.runtime.threads import parallel_map
from wordodds.runtime.vectors import LANES

MOST_DENSE_WEIGHTS = 24_000_000
MOST_SPARSE_WEIGHTS = 6_000_000


class LinearMethod(Method):
    """`c` is the cost of a training error against the size of the weights: smaller is smoother."""

    weighting, precision = "tfidf", np.float32
    loss: ClassVar[int] = HINGE
    usual_c: ClassVar[float] = 1.0

    def __init__(
        self,
        c: float | None = None,
        *,
        class_weight: Any = None,
        tolerance: float = 0.03,
        max_passes: int = 100,
        seed: int = 0,
    ) -> None:
        self.c, self.class_weight = c, class_weight
        self.tolerance, self.max_passes, self.seed = tolerance, max_passes, seed

    def check(self) -> None:
        super().check()
        positive_number("c", self.usual_c if self.c is None else self.c)
        positive_number("tolerance", self.tolerance)
        whole_number("max_passes", self.max_passes)
        whole_number("seed", self.seed, 0)

    def learn(
        self, features: Rows, targets: Targets, classes: np.ndarray, topics: int = 0
    ) -> tuple[Block, np.ndarray]:
        targets = self.weighted(targets, classes)
        return self._against_the_rest(
            features, targets, lambda _, signs: self._solve(features, targets, signs)
        )

    def _solve(
        self, features: Rows, targets: Targets, signs: np.ndarray, scales: np.ndarray | None = None
    ) -> np.ndarray:
        costs = np.full(features.height, self.usual_c if self.c is None else self.c)
        costs = np.clip(costs * (1 if targets.weights is None else targets.weights), 0, 1e12).astype(
            np.float32
        )
        costs[costs < 1e-12] = 0
        return solve(features, signs, costs, self.loss, scales, self.tolerance, self.max_passes, self.seed)

    def _against_the_rest(
        self, features: Rows, targets: Targets, solver: Callable[[np.ndarray, np.ndarray], np.ndarray]
    ) -> tuple[Block, np.ndarray]:
        """`solver` goes from a run of classes, and each row's sign for each, to their weights and bias."""
        # Two classes need one boundary, learned for the second.
        wanted = np.arange(int(targets.classes == 2 and targets.sets is None), targets.classes)
        rows, members = targets.members()
        sparse = features.width * len(wanted) > min(MOST_DENSE_WEIGHTS, memory_budget() // 40)
        most = min(MOST_SPARSE_WEIGHTS, memory_budget() // 160)
        # A run of classes needs three cache lines for each row, and with its copies as many for each term.
        room = BoundedSemaphore(max(memory_budget() // 2 // (200 * (features.height + features.width)), 1))

        def learn_some(some: np.ndarray) -> tuple[Any, np.ndarray]:
            with room:
                signs = np.full((features.height, len(some)), -1, np.int8)
                mine = (members >= some[0]) & (members <= some[-1])
                signs[rows[mine], members[mine] - some[0]] = 1
                table = solver(some, signs)
                weights = table[:-1]
                if sparse and len(wanted) > 1:
                    weights = largest(weights, most * len(some) // len(wanted)).to_scipy().tocoo()
                return weights, table[-1].copy()

        runs = np.array_split(wanted, -(-len(wanted) // LANES))
        weights, biases = zip(*parallel_map(learn_some, runs), strict=True)
        bias = np.zeros(targets.classes)
        bias[wanted] = np.concatenate(biases)
        bias[targets.sizes() == 0] = IMPOSSIBLE
        return Block(join_classes(weights)), bias


class LinearSVM(LinearMethod):
    """A linear support vector machine with the squared hinge loss. `c` defaults to 1."""

    name, title = "svm", "linear SVM"


class LogisticRegression(LinearMethod):
    """Logistic regression with an L2 penalty, one class against the rest. `c` defaults to 10."""

    name, title, loss, usual_c = "logistic", "logistic regression", LOGISTIC, 10.0


class NBSVM(LinearMethod):
    """An SVM on presence scaled by naive Bayes log-count ratios (Wang and Manning, 2012).

    Its weights are `beta` of the SVM's and the rest their mean size, which leans the model toward naive Bayes.
    """

    name, title, weighting = "nbsvm", "NBSVM", "binary"

    def __init__(
        self,
        c: float | None = None,
        *,
        beta: float = 0.25,
        smoothing: float | None = None,
        class_weight: Any = None,
        tolerance: float = 0.03,
        max_passes: int = 100,
        seed: int = 0,
    ) -> None:
        super().__init__(c, class_weight=class_weight, tolerance=tolerance, max_passes=max_passes, seed=seed)
        self.beta, self.smoothing = beta, smoothing

    def check(self) -> None:
        super().check()
        share("beta", self.beta)
        positive_number("smoothing", 1 if self.smoothing is None else self.smoothing)

    def learn(
        self, features: Rows, targets: Targets, classes: np.ndarray, topics: int = 0, docs: Rows | None = None
    ) -> tuple[Block, np.ndarray]:
        """`docs` is each term's documents by class, with the class weights, if the caller has counted them."""
        targets, terms, beta = self.weighted(targets, classes), features.width - topics, self.beta
        k = np.float32(np.clip(1 if self.smoothing is None else self.smoothing, 1e-20, 1e20))
        docs = targets.term_docs(features) if docs is None else docs
        one_label = targets.sets is None
        everywhere = docs.row_totals() if one_label else features.column_totals(weights=targets.weights)[1]

        def solve_scaled(some: np.ndarray, signs: np.ndarray) -> np.ndarray:
            ratios = docs.select(None, renumbering(np.isin(np.arange(docs.width), some))).dense(np.float32)
            outside = np.maximum(everywhere.astype(np.float32)[:, None] - ratios, 0) + k
            ratios += k
            if features.width:
                outside *= (ratios.sum(axis=0, dtype=float) / outside.sum(axis=0, dtype=float)).astype(
                    np.float32
                )
            np.log(np.divide(ratios, outside, out=ratios), out=ratios)
            ratios[terms:] = 1
            table, ratios = self._solve(features, targets, signs, ratios), ratios[:terms]
            if beta < 1 and terms:
                sizes = np.abs(np.divide(table[:terms], ratios, out=np.zeros_like(ratios), where=ratios != 0))
                ratios *= ((1 - beta) * sizes.mean(axis=0, dtype=float)).astype(np.float32)
                table *= np.float32(beta)
                table[:terms] += ratios
            return table

        return self._against_the_rest(features, targets, solve_scaled)
