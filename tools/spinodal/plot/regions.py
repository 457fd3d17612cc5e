"""Regions of a picture, on pixels: those that lines cut off from each other, and room for a name."""
from collections.abc import Iterable

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from numpy.typing import NDArray
from scipy.ndimage import binary_dilation, distance_transform_edt, minimum_filter

from .style import Floats

PIXELS = 640  # along each side
_COARSE = 4  # pixels that count as one when looking for room


def shares(ax: Axes, xs: Floats, ys: Floats) -> Floats:
    """Points as shares of the picture's width and height."""
    return np.asarray((ax.transScale + ax.transLimits).transform(np.column_stack([xs, ys])))


def _pixels_of(points: Floats) -> tuple[NDArray[np.bool_], NDArray[np.intp], NDArray[np.intp]]:
    """Which points lie in the picture, and their rows and columns."""
    inside = np.asarray((np.abs(points - 0.5) <= 0.5 + 1e-9).all(axis=1))
    columns, rows = (points[inside] * PIXELS).astype(int).clip(0, PIXELS - 1).T
    return inside, rows, columns


def _points_between(start: Floats, end: Floats) -> Floats:
    """Half a pixel apart, on the part of a segment that lies within the picture's span along its longer direction."""
    way = end - start
    side = np.abs(way).argmax()
    first, last = np.clip([start[side], end[side]], 0, 1)
    places = np.linspace(first, last, 2 + int(2 * PIXELS * abs(last - first)))
    return np.empty((0, 2)) if first == last else start + np.outer((places - start[side]) / way[side], way)


def ink(ax: Axes, lines: Iterable[Line2D]) -> NDArray[np.bool_]:
    """The pixels that these lines, or their markers, lie on."""
    inked = np.zeros((PIXELS, PIXELS), dtype=bool)
    for line in lines:
        points = shares(ax, *line.get_data())
        if line.get_linestyle() != "None":
            pieces = (_points_between(*ends) for ends in zip(points[:-1], points[1:]) if np.isfinite(ends).all())
            points = np.concatenate([np.empty((0, 2)), *pieces])
        _, rows, columns = _pixels_of(points)
        inked[rows, columns] = True
    return inked


def spread(cells: Floats, points: Floats, codes: Floats, walls: NDArray[np.bool_]) -> Floats:
    """Each pixel takes the code of the nearest point that no wall hides from it, and so the walls become the borders.

    `cells` has the code of the nearest point of all. It holds if NaN, on the walls, and where they leave no point.
    """
    inside, rows, columns = _pixels_of(points)
    seeds = np.full(cells.shape, np.nan)
    seeds[rows, columns] = codes[inside]
    seeds[binary_dilation(walls, np.ones((3, 3)))] = np.nan  # such a pixel may have its point on the other side
    found, is_open = np.pad(seeds, 1, constant_values=np.nan).ravel(), np.pad(~walls & np.isnan(seeds), 1).ravel()
    front = np.flatnonzero(~np.isnan(found))
    while front.size:
        reached = []
        for step in (1, -1, PIXELS + 2, -PIXELS - 2):
            reached.append(front[is_open[front + step]] + step)
            found[reached[-1]], is_open[reached[-1]] = found[reached[-1] - step], False
        front = np.concatenate(reached)
    found = found.reshape(PIXELS + 2, PIXELS + 2)[1:-1, 1:-1]
    return np.asarray(np.where(np.isnan(found + cells), cells, found))


def roomiest(region: NDArray[np.bool_], width: float, height: float) -> tuple[float, float] | None:
    """Where a box, of these shares of the picture, lies deepest in a region; None if it does not fit."""
    size = PIXELS // _COARSE
    region = region.reshape(size, _COARSE, size, _COARSE).all(axis=(1, 3))
    box = 1 + int(height * size), 1 + int(width * size)
    room = distance_transform_edt(minimum_filter(region, box, mode="constant"))
    row, column = np.unravel_index(room.argmax(), room.shape)
    return (float(column + 0.5) / size, float(row + 0.5) / size) if room.any() else None
