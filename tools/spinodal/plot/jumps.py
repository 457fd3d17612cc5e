"""Lines that are cut where the error jumps, so that no slope stands in for a discontinuity."""
import numpy as np
from numpy.typing import NDArray

from .style import Floats

# A step that no threshold explains is a jump if it is this large, in log(error), and this much steeper than those
# beside it.
_SMALLEST_JUMP = 0.3
_TIMES_NEIGHBOURS = 6


def stand_out(xs: Floats, values: Floats, smallest: float) -> NDArray[np.bool_]:
    """Which steps of log(values) are at least this large, and far steeper than both neighbours on either scale of x."""
    with np.errstate(divide="ignore", invalid="ignore"):
        steps = np.abs(np.diff(np.log(values)))
        found = steps > smallest
        for places in (xs, np.log(np.abs(xs))):
            slopes = np.r_[np.inf, steps / np.abs(np.diff(places)), np.inf]
            found &= slopes[1:-1] > _TIMES_NEIGHBOURS * np.maximum(slopes[:-2], slopes[2:])
    return np.asarray(found)


def find_jumps(xs: Floats, errors: Floats, excess: Floats) -> dict[int, float]:
    """Where the error jumps between xs[k] and xs[k + 1], for each such k, on a line that has several branches.

    `excess` is the error's threshold less the value of the threshold's key; it changes sign at the last jump. The file
    has no thresholds for earlier jumps, so those are told by their size.
    """
    with np.errstate(divide="ignore", invalid="ignore"):
        share = np.nan_to_num(excess[:-1] / (excess[:-1] - excess[1:]), nan=0.5)
    crosses = ((excess[:-1] >= 0) & (excess[1:] < 0)) | ((excess[:-1] < 0) & (excess[1:] >= 0))
    places = xs[:-1] + np.where(crosses, share, 0.5) * np.diff(xs)
    jumps = (crosses | stand_out(xs, errors, _SMALLEST_JUMP)) & (np.abs(np.diff(errors)) > 0)
    return {int(k): places[k] for k in np.flatnonzero(jumps)}


def cut_at_jumps(xs: Floats, errors: Floats, jumps: dict[int, float]) -> tuple[Floats, Floats]:
    """The computed points of the branches, and those of the guides that join them by an upright at each jump.

    Both are arrays of two rows, x and y, with NaN wherever the pen lifts.
    """
    branches = np.insert(np.array([xs, errors]), np.array(list(jumps), dtype=int) + 1, np.nan, axis=1)
    guides = [[(xs[k], errors[k]), (place, errors[k]), (place, errors[k + 1]), (xs[k + 1], errors[k + 1]),
               (np.nan, np.nan)] for k, place in jumps.items()]
    return branches, np.reshape(guides, (-1, 2)).T
