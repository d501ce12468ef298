"""Training and scoring on Dask."""

from wordodds.classifier.labelling import Labeller
from wordodds.cluster.jobs import evaluate_fitted, predict, train

__all__ = ["Labeller", "evaluate_fitted", "predict", "train"]
