"""Gives all figures one look, and saves them as image files."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from nmt.base.files import atomic

INK = "#20242c"
COLOURS = [
    *("#3b7dd8", "#e8833a", "#2aa386", "#d1566f", "#8f6fd6", "#b89a1c", "#3fb0d0", "#8a919c"),
    *("#7cb342", "#d95fc4", "#a0693c", "#5d78a0", "#e0402c", "#1e8a3c", "#f0b070", "#b9a5ee"),
]
# For the scripts that matplotlib's own font lacks, whichever of these is installed.
WIDER_FONTS = (
    "Noto Sans CJK JP",
    "Noto Sans CJK SC",
    "Arial Unicode MS",
    "Microsoft YaHei",
    "Malgun Gothic",
    "WenQuanYi Zen Hei",
)


@contextmanager
def style() -> Iterator[None]:
    """Sets matplotlib's fonts and colours while a figure is drawn or saved. It also works as a decorator."""
    installed = {font.name for font in font_manager.fontManager.ttflist}
    settings: dict[Any, Any] = {
        "font.family": ["DejaVu Sans", *(name for name in WIDER_FONTS if name in installed)],
        "font.size": 9.5,
        "text.parse_math": False,  # a $ in a sentence is a dollar
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.grid": True,
        "axes.axisbelow": True,
        "axes.prop_cycle": cycler(color=COLOURS),
        "axes.titlesize": 10.5,
        "grid.alpha": 0.12,
        "legend.frameon": False,
        "legend.fontsize": 8.5,
        "lines.markersize": 4,
        "svg.hashsalt": "nmt",
        "pdf.fonttype": 42,  # publishers refuse the default, Type 3
    }
    coloured = ("text.color", "axes.edgecolor", "axes.labelcolor", "xtick.color", "ytick.color", "grid.color")
    settings.update(dict.fromkeys(coloured, INK))
    with matplotlib.rc_context(settings):
        yield


def new_figure(panels: int = 1, width: float = 5.0, height: float = 3.4) -> tuple[Figure, Any]:
    """Returns a figure and its axes, with `panels` side by side. The size is that of one panel, in inches."""
    figure = Figure(figsize=(width * panels, height), layout="constrained")
    return figure, figure.subplots(1, panels)


def save_figure(figure: Figure, path: Path) -> None:
    """Writes a figure in the format that its path ends in, and warns if the fonts lack some of its characters."""
    kind = path.suffix[1:].lower()
    undated = {"pdf": {"CreationDate": None}, "svg": {"Date": None}}.get(kind)  # so equal runs give equal files
    with style(), atomic(path) as scratch, warnings.catch_warnings(record=True) as caught:
        figure.savefig(scratch, format=kind, dpi=130, metadata=undated)
    figure.set_layout_engine(None)  # laying it out is most of the work, and another format can reuse that
    if any("Glyph" in str(warning.message) for warning in caught):
        warnings.warn(
            f"No installed font has all the characters in {path.name}; Noto Sans CJK covers many.", stacklevel=2
        )
