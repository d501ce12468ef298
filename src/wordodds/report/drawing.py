"""The look of every figure, and saving one. No figure touches pyplot or Matplotlib's global settings."""

import io
import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from markupsafe import Markup
from matplotlib import font_manager, rc_context
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from wordodds.report.safe_text import one_line
from wordodds.runtime.files import atomic_path
from wordodds.runtime.notes import warn

BLUE, ORANGE, GREY = "#2470b3", "#e07b28", "#8a94a0"
COLOURS = (BLUE, ORANGE, "#2f9470", "#a455b0", "#c4443f", "#7a6a3a", "#d670a8", "#4b5563")
_WIDTH, _HEIGHT = 4.6, 3.2  # Inches.
# For scripts that Matplotlib's own font lacks. Only a PNG needs them.
_NOTO_SCRIPTS = ("CJK SC", "Thai", "Devanagari", "Bengali", "Tamil", "Telugu", "Khmer", "Myanmar", "Ethiopic")
_SYSTEM_FONTS = (
    "PingFang SC",
    "Arial Unicode MS",
    "Microsoft YaHei",
    "Malgun Gothic",
    "Nirmala UI",
    "Leelawadee UI",
)


@cache
def _style() -> dict[Any, Any]:
    installed = set(font_manager.get_font_names())
    wide = [*(f"Noto Sans {script}" for script in _NOTO_SCRIPTS), *_SYSTEM_FONTS]
    return {
        "font.family": ["DejaVu Sans", *(name for name in wide if name in installed), "sans-serif"],
        "font.size": 9,
        "text.parse_math": False,
        "text.usetex": False,
        "text.hinting": "none",
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.edgecolor": GREY,
        "axes.titley": 1.0,  # Or each drawing measures every tick to place an empty title.
        "xtick.color": "#4b5563",
        "ytick.color": "#4b5563",
        "legend.frameon": False,
        "legend.fontsize": 8,
        "svg.fonttype": "none",  # Text stays text, and the viewer's fonts draw it, in any script.
        "svg.hashsalt": "wordodds",
    }


@contextmanager
def styled() -> Iterator[None]:
    with rc_context(_style()), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph |Matplotlib currently does not support")
        yield


class Plot(Figure):
    """A figure that keeps its look wherever it is saved, and shows itself in a notebook without pyplot."""

    def savefig(self, *args: Any, **kwargs: Any) -> None:
        with rc_context(_style()):
            super().savefig(*args, **kwargs)

    def _repr_svg_(self) -> str:
        out = io.StringIO()
        with styled():
            self.savefig(out, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
        return out.getvalue()


def chart(title: str, across: str, up: str, *, left: float = 0.15, top: float = 0.36) -> tuple[Plot, Any]:
    """Margins are given and labels are placed, since working them out takes longer than drawing.

    `left` is a share of the width, and `top` is in inches.
    """
    figure, bottom, ceiling = Plot(figsize=(_WIDTH, _HEIGHT)), 0.15, 1 - top / _HEIGHT
    figure.set_label(title)
    axes = figure.add_axes((left, bottom, 0.96 - left, ceiling - bottom))
    figure.text(0.01, 1 - 0.2 / _HEIGHT, title, weight="bold", size=10)
    figure.text((left + 0.96) / 2, 0.07 / _HEIGHT, across, ha="center")
    figure.text(0.01, (ceiling + bottom) / 2, up, rotation=90, va="center")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
        axis.set_label_coords(0, 0)
    return figure, axes


def as_percent(*axes: Any) -> None:
    for axis in axes:
        axis.set_major_formatter(lambda share, _: f"{100 * share:.4g}%")


def short_count(count: float, most: int) -> str:
    """In thousands or millions, from `most` up."""
    if count < most:
        return f"{count:,.0f}"
    return f"{count / 1e3:.0f}k" if count < 999_500 else f"{count / 1e6:.0f}M"


def names(labels: Sequence[Any], most: int = 26) -> list[str]:
    """Labels cut to about `most` narrow characters."""
    return [
        one_line(label, most if _width(one_line(label, most)) <= most + 2 else most * 5 // 9)
        for label in labels
    ]


def margin_for(labels: Sequence[str], points: float) -> float:
    """The share of a chart's width that these tick labels need."""
    return min(0.47, (0.15 + 0.0078 * points * max(map(_width, labels))) / _WIDTH)


def _width(text: str) -> float:
    return sum(1.8 if character >= "\u2e80" else 1.2 if character.isupper() else 1 for character in text)


def svg_of(figure: Plot) -> Markup:
    """The figure as an element for a page, in the page's font. Matplotlib has escaped the text in it."""
    svg = figure._repr_svg_()
    head, _, body = svg[svg.index("<svg") :].partition(">")
    body = re.sub(r'<style.*?</style>|(?<=<g) id="[^"]*"', "", body)
    body = re.sub(r'(<text style="[^"]*?)font-family: [^;"]*;? ?', r"\1", body)
    box = re.findall(r'viewBox="([^"]*)"', head)[0]
    return Markup('<svg viewBox="{}" role="img" aria-label="{}">').format(box, figure.get_label()) + Markup(
        body
    )


def save_figure(figure: Plot, path: Path) -> None:
    with warnings.catch_warnings(record=True) as caught, atomic_path(path) as temporary:
        warnings.simplefilter("always")
        kind = path.suffix[1:]
        figure.savefig(temporary, format=kind, dpi=160, metadata={"Date": None} if kind == "svg" else None)
    if kind == "png" and any("Glyph" in str(warning.message) for warning in caught):
        warn(
            f"No installed font has all the characters in {path.name}. "
            "Use --plot-format svg, which the viewer's fonts draw."
        )
