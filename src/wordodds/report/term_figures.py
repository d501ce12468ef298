"""Bar charts of terms, for classes and for topics."""

from typing import TYPE_CHECKING, Any

from wordodds.report.drawing import BLUE, Plot, names, styled

if TYPE_CHECKING:
    from wordodds.evaluation.topics import Topics

_MOST_PANELS, _ACROSS, _BARS = 24, 4, 10


def topics_figure(topics: "Topics") -> Plot:
    lists = {
        f"Topic {topic['number']} ({topic['share']:.1%})": list(
            zip(topic["terms"], topic["weights"], strict=True)
        )
        for topic in topics.topics
    }
    with styled():
        return panels(lists, "topics")


def panels(lists: dict[Any, list[tuple[str, float]]], noun: str) -> Plot:
    """A small chart for each of the first lists."""
    shown = list(lists.items())[:_MOST_PANELS]
    across = min(len(shown), _ACROSS)
    down = -(-len(shown) // across)
    figure = Plot(figsize=(3 * across, 2.5 * down))
    for place, (title, terms) in enumerate(shown):
        row, column = divmod(place, across)
        axes = figure.add_axes(
            ((column + 0.45) / across, (down - row - 0.92) / down, 0.5 / across, 0.78 / down)
        )
        terms = sorted(terms[:_BARS], key=lambda pair: -pair[1])
        axes.barh(range(len(terms)), [weight for _, weight in terms], color=BLUE)
        axes.set_yticks(range(len(terms)), names([term for term, _ in terms], 16))
        axes.set(xticks=[], ylim=(_BARS - 0.4, -0.6))
        axes.spines["bottom"].set_visible(False)
        figure.text((column + 0.05) / across, (down - row - 0.1) / down, names([title], 32)[0], weight="bold")
    if len(shown) < len(lists):
        figure.text(0.99, 0.02 / down, f"The first {len(shown)} of {len(lists):,} {noun}", ha="right")
    return figure
