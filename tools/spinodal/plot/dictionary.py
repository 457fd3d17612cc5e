"""The atoms of a fit."""
import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from ..errors import InputError
from ..fitting import Fit
from .sheet import sheet_on
from .style import BLUE, Floats

_SMALLEST_PICTURE = 16  # entries
_FILL = 0.45  # of its cell, on either side of 0, for a curve


def _in_order(source: Any) -> Floats:
    """An atom in each row, with a largest entry of size 1. Those of a fit are sorted by the power that they explain."""
    if isinstance(source, Fit):
        use = np.sum((source.x - source.x_offset) ** 2, axis=1) * np.sum(source.f ** 2, axis=0)
        rows = source.f.T[np.argsort(-use, kind="stable")]
    else:
        rows = source.components_ if hasattr(source, "components_") else np.asarray(source, dtype=float).T
    if rows.ndim != 2 or not rows.size:
        raise InputError("give a fit, a fitted estimator, or a matrix with an atom in each column")
    peaks = np.abs(rows).max(axis=1, keepdims=True)
    return np.asarray(rows / np.where(peaks > 0, peaks, 1))


def _mosaic(pictures: Floats, across: int) -> Floats:
    """With NaN between the pictures, and after the last."""
    down = math.ceil(len(pictures) / across)
    framed = np.pad(pictures, [(0, down * across - len(pictures)), (0, 1), (0, 1)], constant_values=np.nan)
    height, width = framed.shape[1:]
    return framed.reshape(down, across, height, width).swapaxes(1, 2).reshape(down * height, -1)[:-1, :-1]


def atoms(dictionary: Any, ax: Axes | None = None, *, shape: tuple[int, ...] | None = None, **look: Any) -> Axes:
    """The atoms of a `Fit`, of a fitted estimator or in a matrix's columns, side by side and each at full contrast.

    With a `shape` of (height, width) they are pictures, and with (N,) curves. By default they are square pictures if
    their length is a square from 16 on.
    """
    rows = _in_order(dictionary)
    length, side = rows.shape[1], math.isqrt(rows.shape[1])
    shape = shape or ((side, side) if side * side == length >= _SMALLEST_PICTURE else (length,))
    if len(shape) > 2 or math.prod(shape) != length or min(shape) < 1:
        raise InputError(f"the shape {shape} must be (height, width) or (length,), for atoms of {length} entries")
    across = math.ceil(math.sqrt(len(rows)))
    with sheet_on(ax, look) as sheet:
        if len(shape) == 2:
            sheet.ax.imshow(_mosaic(rows.reshape(-1, *shape), across), cmap="gray", vmin=-1, vmax=1,
                            interpolation="nearest")
        else:
            for k, row in enumerate(rows):
                sheet.ax.plot(k % across + np.linspace(-_FILL, _FILL, length), _FILL * row - k // across,
                              color=next(iter(sheet.look.colours), BLUE), linewidth=1)
        sheet.ax.set_axis_off()
    return sheet.ax
