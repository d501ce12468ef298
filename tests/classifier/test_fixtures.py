"""Models that earlier releases saved must open, and predict what they did."""

import json
from pathlib import Path

import numpy as np
import pytest

import wordodds
from wordodds.classifier.model_file import FORMAT

FIXTURES = Path(__file__).parents[1] / "fixtures"


@pytest.mark.parametrize(
    "path", sorted(FIXTURES.glob("*/*.wordodds")), ids=lambda path: f"{path.parent.name}-{path.stem}"
)
def test_a_saved_model_predicts_what_it_did(path):
    recorded = json.loads((path.parent / "expected.json").read_text())
    model, texts, expected = wordodds.load(path), recorded["texts"], recorded[path.stem]
    assert model.classes_.tolist() == expected["classes"]
    assert model.predict(texts).tolist() == expected["predicted"]
    np.testing.assert_allclose(model.predict_proba(texts), expected["probabilities"], atol=1e-5)


def test_every_format_has_a_model_of_each_kind():
    for number in range(1, FORMAT + 1):
        folder = FIXTURES / f"format{number}"
        recorded = set(json.loads((folder / "expected.json").read_text())) - {"texts"}
        assert {path.stem for path in folder.glob("*.wordodds")} == recorded
        assert {"multinomial", "bernoulli", "complement", "nbsvm", "svm", "logistic", "auto"} <= recorded
