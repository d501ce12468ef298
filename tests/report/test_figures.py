import io
import logging

import matplotlib
import numpy as np
import pytest
from matplotlib.figure import Figure
from sklearn.metrics import roc_curve

from wordodds import Classifier, Vectorizer, WordoddsError, evaluate
from wordodds.report.drawing import save_figure
from wordodds.report.figures import available


@pytest.fixture(scope="module")
def result(messages):
    texts, labels = messages
    model = Classifier("multinomial", Vectorizer(min_count=2))
    return evaluate(
        model, texts, ["$\\x$" if label == "fault" else "rest" for label in labels], smoothing=[0.1, 1, 3]
    )


def texts_of(figure):
    return [text.get_text() for text in figure.findobj(matplotlib.text.Text)]


def test_figures_can_be_saved_and_shown_without_changing_matplotlib(result):
    before = dict(matplotlib.rcParams)
    for name in available(result):
        figure = result.plot(name)
        assert isinstance(figure, Figure)
        figure.savefig(io.BytesIO(), format="png")
    assert "<svg" in figure._repr_svg_()
    assert dict(matplotlib.rcParams) == before


def test_an_unknown_plot_lists_those_there_are(result):
    with pytest.raises(WordoddsError, match="confusion, log_odds"):
        result.plot("pie")
    with pytest.raises(WordoddsError, match="learning_curve=True"):
        result.plot("learning_curve")


def test_smoothing_has_the_whole_and_the_pruned_vocabulary(result):
    lines = result.plot("smoothing").axes[0].lines
    for line, rows in zip(lines, (result.sweep_whole, result.sweep), strict=True):
        assert line.get_xydata().tolist() == [[row["smoothing"], row["accuracy"]] for row in rows]
        assert f"({rows[0]['terms']} terms)" in line.get_label()


def test_probabilities_come_with_five_numbers_and_the_mean(result):
    shown = " ".join(texts_of(result.plot("probabilities")))
    for name, values in result.probability_spreads.items():
        summary = [*np.quantile(values, np.linspace(0, 1, 5)), values.mean()]
        assert " ".join([name, *(f"{value:.3f}" for value in summary)]) in shown


def test_boxes_are_the_quartiles_of_the_log_odds(result):
    odds, truth = np.diff(result.predictions.scored.scores)[:, 0], result.predictions.rows.targets.codes
    for label, box in enumerate(result.plot("log_odds").axes[0].patches):
        assert box.get_bbox().intervalx == pytest.approx(np.quantile(odds[truth == label], [0.25, 0.75]))


def test_the_roc_curve_is_scikit_learns(result):
    truth, shares = result.predictions.rows.targets.codes, result.predictions.probabilities[:, 1]
    points = set(zip(*roc_curve(truth, shares, drop_intermediate=False)[:2], strict=True))
    assert set(map(tuple, result.plot("roc").axes[0].lines[1].get_xydata().tolist())) <= points


def test_confusion_shows_the_counts(result):
    cells = [text.get_text() for text in result.plot("confusion").axes[0].texts]
    assert cells == [str(count) for count in result.confusion.ravel() if count]


def test_a_png_that_lacks_a_glyph_says_so(tmp_path, caplog):
    result = evaluate(
        "multinomial", ["a b", "a c", "d e", "d f"], ["x", "x", "\U00016b00", "\U00016b00"], folds=2
    )
    with caplog.at_level(logging.WARNING, "wordodds"):
        save_figure(result.plot("confusion"), tmp_path / "confusion.png")
    assert "--plot-format svg" in caplog.text
