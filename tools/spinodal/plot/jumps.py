"""Lines that are cut where the error jumps, so that no slope stands in for a discontinuity."""
import numpy as np
from numpy.typing import NDArray

from .style import Floats

# A step that no threshold explains is a jump if it is this large, in log(error), and this many times its neighbours.
_SMALLEST_JUMP = 0.3
_TIMES_NEIGHBOURS = 6


def log_steps(values: Floats) -> Floats:
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.asarray(np.abs(np.diff(np.log(values))))


def stand_out(steps: Floats, smallest: float) -> NDArray[np.bool_]:
    """Which steps are at least this large, and far larger than those on both sides."""
    padded = np.r_[np.inf, steps, np.inf]
    return np.asarray((steps > smallest) & (steps > _TIMES_NEIGHBOURS * np.maximum(padded[:-2], padded[2:])))


def find_jumps(xs: Floats, errors: Floats, excess: Floats) -> dict[int, float]:
    """Where the error jumps between xs[k] and xs[k + 1], for each such k.

    `excess` is the error's threshold less the value of the threshold's key; it changes sign at the last jump. The file
    has no thresholds for earlier jumps, so those are told by their size.
    """
    steps = log_steps(errors)
    with np.errstate(divide="ignore", invalid="ignore"):
        share = np.nan_to_num(excess[:-1] / (excess[:-1] - excess[1:]), nan=0.5)
    crosses = ((excess[:-1] >= 0) & (excess[1:] < 0)) | ((excess[:-1] < 0) & (excess[1:] >= 0))
    places = xs[:-1] + np.where(crosses, share, 0.5) * np.diff(xs)
    return {int(k): places[k] for k in np.flatnonzero((crosses | stand_out(steps, _SMALLEST_JUMP)) & (steps > 0))}


def cut_at_jumps(xs: Floats, errors: Floats, jumps: dict[int, float]) -> tuple[Floats, Floats]:
    """The points of the branches, each carried on level to its jump, and of the upright lines between them.

    Both are arrays of two rows, x and y, with NaN wherever the pen lifts.
    """
    inserts = [[(place, errors[k]), (np.nan, np.nan), (place, errors[k + 1])] for k, place in jumps.items()]
    branches = np.insert(np.column_stack([xs, errors]), np.repeat(np.array(list(jumps), dtype=int) + 1, 3),
                         np.reshape(inserts, (-1, 2)), axis=0)
    uprights = np.reshape([[before, after, gap] for before, gap, after in inserts], (-1, 2))
    return branches.T, uprights.T
