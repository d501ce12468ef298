"""Fast, honest, explainable text classification.

Each name is imported when it is first used, so that the command line starts quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from wordodds.classifier.auto import Auto
    from wordodds.classifier.classifier import Classifier, load, merge
    from wordodds.classifier.explanation import Explanation
    from wordodds.corpus.read import Corpus, read, read_batches
    from wordodds.evaluation.data_check import DataCheck, check_data
    from wordodds.evaluation.evaluate import evaluate
    from wordodds.evaluation.testing import evaluate_fitted
    from wordodds.evaluation.topics import Topics, find_topics
    from wordodds.features.lda import LDA
    from wordodds.features.lsi import LSI
    from wordodds.features.tfidf import TfIdf
    from wordodds.features.vectorizer import Vectorizer
    from wordodds.methods.linear import NBSVM, LinearSVM, LogisticRegression
    from wordodds.methods.naive_bayes import BernoulliNB, ComplementNB, MultinomialNB
    from wordodds.runtime.errors import WordoddsError
    from wordodds.runtime.memory import set_memory
    from wordodds.runtime.threads import set_threads
    from wordodds.validation.results import Evaluation

__version__ = "0.1.0"

_HOMES = {
    "classifier.auto": "Auto",
    "classifier.classifier": "Classifier load merge",
    "classifier.explanation": "Explanation",
    "corpus.read": "Corpus read read_batches",
    "evaluation.data_check": "DataCheck check_data",
    "evaluation.evaluate": "evaluate",
    "evaluation.testing": "evaluate_fitted",
    "evaluation.topics": "Topics find_topics",
    "features.lda": "LDA",
    "features.lsi": "LSI",
    "features.tfidf": "TfIdf",
    "features.vectorizer": "Vectorizer",
    "methods.linear": "NBSVM LinearSVM LogisticRegression",
    "methods.naive_bayes": "BernoulliNB ComplementNB MultinomialNB",
    "runtime.errors": "WordoddsError",
    "runtime.memory": "set_memory",
    "runtime.threads": "set_threads",
    "validation.results": "Evaluation",
}
_MODULES = {name: module for module, names in _HOMES.items() for name in names.split()}

__all__ = [
    "LDA", "LSI", "NBSVM", "Auto", "BernoulliNB", "Classifier", "ComplementNB", "Corpus", "DataCheck", "Evaluation",
    "Explanation", "LinearSVM", "LogisticRegression", "MultinomialNB", "TfIdf", "Topics", "Vectorizer", "WordoddsError",
    "check_data", "evaluate", "evaluate_fitted", "find_topics", "load", "merge", "read", "read_batches", "set_memory",
    "set_threads",
]  # fmt: skip


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'wordodds' has no attribute {name!r}")
    globals()[name] = value = getattr(import_module(f"wordodds.{_MODULES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
