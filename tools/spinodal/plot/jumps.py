"""Lines that are cut where the error jumps, so that no slope stands in for a discontinuity."""
import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

from .style import Floats

# A step that no threshold explains is a jump if it is this large, in log(error), and this much steeper than those
# beside it.
_SMALLEST_JUMP = 0.3
_TIMES_NEIGHBOURS = 6
_FAR = 1e13  # beyond the range of every key


def stand_out(xs: Floats, values: Floats, smallest: float) -> NDArray[np.bool_]:
    """Which steps of log(values) are at least this large, and far steeper than both neighbours on either scale of x."""
    with np.errstate(divide="ignore", invalid="ignore"):
        steps = np.abs(np.diff(np.log(values)))
        found = steps > smallest
        for places in (xs, np.log(np.abs(xs))):
            slopes = np.r_[np.inf, steps / np.abs(np.diff(places)), np.inf]
            found &= slopes[1:-1] > _TIMES_NEIGHBOURS * np.maximum(slopes[:-2], slopes[2:])
    return np.asarray(found)


def link(jumps: Floats) -> Floats:
    """From the jumps of each line of a grid, a row each and padded with NaN, to curves that cross those lines.

    Each row of the result follows one jump, and is NaN where that does not exist. Where a jump begins or ends, the
    others go on to their nearest.
    """
    places = np.arctan(jumps) if (jumps <= 0).any() else np.log(jumps.clip(max=_FAR))
    curves: list[Floats] = []
    before, owners = np.empty(0), np.empty(0, dtype=int)
    for k, row in enumerate(places):
        present = np.flatnonzero(~np.isnan(row))
        old, new = linear_sum_assignment((before[:, None] - row[present]) ** 2)
        heirs = np.full(present.size, -1)
        heirs[new] = owners[old]
        for j, column in enumerate(present):
            if heirs[j] < 0:
                heirs[j] = len(curves)
                curves.append(np.full(len(jumps), np.nan))
            curves[heirs[j]][k] = jumps[k, column]
        before, owners = row[present], heirs
    return np.reshape(curves, (len(curves), len(jumps)))


def find_jumps(xs: Floats, errors: Floats, excesses: Floats, are_all: bool = False) -> dict[int, float]:
    """Where the error jumps between xs[k] and xs[k + 1], for each such k, on a line that has several branches.

    Each row of `excesses` is a threshold less the value of the threshold's key, and so changes sign at a jump. Unless
    those `are_all`, others are told by their size.
    """
    shares = {} if are_all else {int(k): 0.5 for k in np.flatnonzero(stand_out(xs, errors, _SMALLEST_JUMP))}
    for excess in np.atleast_2d(excesses):
        with np.errstate(divide="ignore", invalid="ignore"):
            share = np.nan_to_num(excess[:-1] / (excess[:-1] - excess[1:]), nan=0.5)
        crosses = ((excess[:-1] >= 0) & (excess[1:] < 0)) | ((excess[:-1] < 0) & (excess[1:] >= 0))
        shares |= {int(k): share[k] for k in np.flatnonzero(crosses)}
    return {k: xs[k] + shares[k] * (xs[k + 1] - xs[k]) for k in sorted(shares) if abs(errors[k + 1] - errors[k]) > 0}


def cut_at_jumps(xs: Floats, errors: Floats, jumps: dict[int, float]) -> tuple[Floats, Floats]:
    """The computed points of the branches, and those of the guides that join them by an upright at each jump.

    Both are arrays of two rows, x and y, with NaN wherever the pen lifts.
    """
    branches = np.insert(np.array([xs, errors]), np.array(list(jumps), dtype=int) + 1, np.nan, axis=1)
    guides = [[(xs[k], errors[k]), (place, errors[k]), (place, errors[k + 1]), (xs[k + 1], errors[k + 1]),
               (np.nan, np.nan)] for k, place in jumps.items()]
    return branches, np.reshape(guides, (-1, 2)).T
