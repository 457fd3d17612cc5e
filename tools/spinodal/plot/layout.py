"""The size of a figure, and the places of its panels and its legend."""
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text

from ..errors import InputError
from .style import STYLE, legend_entries

_WIDTHS = {"column": 3.4, "page": 7.0}  # inches, as in a journal of two columns
_LEAST, _MOST = 1.5, 50.0
_NARROWEST_PANEL = 2.2
_SMALL_PANEL = 4.5  # under this width the letters are those of a journal's captions
_LONE_PANEL = 6.0
_ASPECT, _LABELS = 0.62, 0.55  # a panel is this share of its width high, and these inches for its title and label
_SMALL_LETTERS = {"font.size": 8.5, "axes.titlesize": 8.5, "axes.titlepad": 5, "axes.labelsize": 9,
                  "legend.fontsize": 8, "legend.labelspacing": 0.3, "legend.columnspacing": 1.2}


@dataclass(frozen=True)
class Page:
    """A figure of a given size in inches, legend included. Without a height it is as high as its panels need."""

    width: float
    height: float | None
    panels: int
    most_columns: int

    @property
    def columns(self) -> int:
        def room(columns: int) -> float:
            return min(_ASPECT * self.width / columns, (self.height or 0) / math.ceil(self.panels / columns))

        if self.height is not None:
            return max(range(1, self.panels + 1), key=room)
        return min(2 if self.panels == 4 else self.panels, self.most_columns, int(self.width / _NARROWEST_PANEL) or 1)

    @property
    def rows(self) -> int:
        return math.ceil(self.panels / self.columns)

    @property
    def inches(self) -> tuple[float, float]:
        """Before a legend adds to the height."""
        return self.width, self.height or self.rows * (_ASPECT * self.width / self.columns + _LABELS)

    @property
    def style(self) -> dict[str, Any]:
        is_small = self.width / self.columns < _SMALL_PANEL
        return {**STYLE, "savefig.bbox": "standard", **(_SMALL_LETTERS if is_small else {})}


def page_for(size: Any, panels: int = 1, most_columns: int = 3) -> Page:
    """From "column", "page", a width, (width, height) or "WIDTHxHEIGHT". By default several panels fill a page."""
    size = size if size is not None else "page" if panels > 1 else _LONE_PANEL
    try:
        sides = str(_WIDTHS.get(str(size), size)).split("x") if isinstance(size, (str, int, float)) else size
        inches = [float(side) for side in sides]
    except (TypeError, ValueError):
        inches = []
    if not 1 <= len(inches) <= 2 or not all(_LEAST <= side <= _MOST for side in inches):
        raise InputError(f"the size {size} must be column, page, a width, or a width and a height as in 3.4x2.6; "
                         f"each from {_LEAST:g} to {_MOST:g} inches")
    return Page(inches[0], inches[1] if len(inches) == 2 else None, panels, most_columns)


def _wrap(title: Text, room: float) -> None:
    """Breaks a title between its values until it is at most so many pixels wide."""
    values = title.get_text().split(",  ")
    for lines in range(2, len(values) + 1):
        if title.get_window_extent().width <= room:
            return
        each = math.ceil(len(values) / lines)
        title.set_text(",\n".join(",  ".join(values[k:k + each]) for k in range(0, len(values), each)))


def fit_page(figure: Figure, axes: Sequence[Axes], page: Page) -> None:
    """Puts one legend under the panels, in as many columns as fit, and keeps everything within the figure."""
    figure.legends.clear()
    entries, below = legend_entries(axes), 0.0
    for columns in range(min(len(entries), math.ceil(page.width)), 0, -1):
        figure.legends.clear()
        box = figure.legend(entries.values(), entries.keys(), loc="lower center", ncol=columns,
                            borderaxespad=0.1).get_window_extent()
        below = box.height / figure.dpi
        if box.width <= figure.bbox.width:
            break
    height = page.height or page.inches[1] + below
    if below > height / 2 and page.height:
        raise InputError(f"the legend takes {below:.1f} of the height's {height:g} inches; give more, or only a width")
    figure.set_size_inches(page.width, height)
    figure.get_layout_engine().set(rect=(0, below / height, 1, 1 - below / height))
    for title in figure.texts:
        _wrap(title, figure.bbox.width)
    for ax in axes:
        _wrap(ax.title, 0.8 * figure.bbox.width / page.columns)
    figure.draw_without_rendering()  # which makes the ticks while the style holds
