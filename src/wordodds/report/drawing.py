"""The look of every figure, and saving one. No figure touches pyplot or Matplotlib's global settings."""

import io
import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from matplotlib import font_manager, rc_context
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from wordodds.report.safe_text import one_line
from wordodds.runtime.files import atomic_path
from wordodds.runtime.notes import warn

BLUE, ORANGE, GREY = "#2470b3", "#e07b28", "#8a94a0"
COLOURS = (BLUE, ORANGE, "#2f9470", "#a455b0", "#c4443f", "#7a6a3a", "#d670a8", "#4b5563")
SIZE = (4.6, 3.3)
_WIDE_FONTS = (
    "Noto Sans CJK SC",
    "Noto Sans Thai",
    "Noto Sans Devanagari",
    "PingFang SC",
    "Microsoft YaHei",
    "Arial Unicode MS",
)


@cache
def _style() -> dict[Any, Any]:
    installed = set(font_manager.get_font_names())
    return {
        "font.family": ["DejaVu Sans", *(name for name in _WIDE_FONTS if name in installed)],
        "font.size": 9,
        "text.parse_math": False,
        "text.usetex": False,
        "text.hinting": "none",
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.edgecolor": GREY,
        "axes.titlesize": 10,
        "axes.titleweight": "bold",
        "axes.titlelocation": "left",
        "axes.titley": 1.02,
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


def chart(
    title: str,
    across: str,
    up: str,
    *,
    left: float = 0.15,
    bottom: float = 0.15,
    size: tuple[float, float] = SIZE,
) -> tuple[Figure, Any]:
    """Margins are given and labels are placed, since working them out takes longer than drawing."""
    figure = Figure(figsize=size)
    axes = figure.add_axes((left, bottom, 0.96 - left, 1 - 0.36 / size[1] - bottom))
    figure.text(0.02, 1 - 0.2 / size[1], title, weight="bold", size=10)
    figure.text((left + 0.96) / 2, 0.07 / size[1], across, ha="center")
    figure.text(0.02, (0.9 + bottom) / 2, up, rotation=90, va="center")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 2.5, 5, 10]))
        axis.set_label_coords(0, 0)
    return figure, axes


def as_percent(*axes: Any) -> None:
    for axis in axes:
        axis.set_major_formatter(PercentFormatter(1))


def names(labels: Sequence[Any], most: int = 22) -> list[str]:
    return [one_line(label, most) for label in labels]


def margin_for(labels: Sequence[str], inches: float) -> float:
    """The share of a figure's side that these tick labels need."""
    widest = max(sum(1.8 if character >= "\u2e80" else 1 for character in label) for label in labels)
    return min(0.48, (0.4 + 0.068 * widest) / inches)


def svg_of(figure: Figure) -> str:
    """The figure as an element for a page."""
    out = io.StringIO()
    with styled():
        figure.savefig(out, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    svg = out.getvalue()
    head, _, body = svg[svg.index("<svg") :].partition(">")
    box = re.findall(r'viewBox="[^"]*"', head)[0]
    return f'<svg {box} role="img">' + re.sub(r"<style.*?</style>", "", body, count=1)


def save_figure(figure: Figure, path: Path) -> None:
    with rc_context(_style()), warnings.catch_warnings(record=True) as caught, atomic_path(path) as temporary:
        warnings.simplefilter("always")
        kind = path.suffix[1:]
        figure.savefig(temporary, format=kind, dpi=160, metadata={"Date": None} if kind == "svg" else None)
    if kind == "png" and any("Glyph" in str(warning.message) for warning in caught):
        warn(
            f"No installed font has all the characters in {path.name}. Use SVG, which the viewer's fonts draw."
        )
