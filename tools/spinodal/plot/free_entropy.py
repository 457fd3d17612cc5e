"""The free-entropy landscape of one point."""
import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from scipy.signal import find_peaks

from ..errors import InputError
from . import notation
from .style import BLUE, INK, VERMILION, Floats, add_legend, canvas

_ROUNDING = 1e-9  # of the landscape's height; a smaller bump is no maximum


def _maxima(phi: Floats) -> list[int]:
    """Those at either end count too: no information and exact recovery lie there."""
    floor = phi.min() - 1
    peaks, _ = find_peaks(np.r_[floor, phi, floor], prominence=_ROUNDING * np.ptp(phi))
    return [int(peak) - 1 for peak in peaks]


def landscape(curve: xr.Dataset, ax: Axes | None = None) -> Axes:
    """The free entropy against the error of X, from `spinodal.landscape`, with its competing maxima.

    The highest maximum is the MMSE, and AMP stops at the one of largest error.
    """
    errors, phi = curve["mse_x"].values, curve["free_entropy"].values
    shown = np.isfinite(phi) & (errors > 0)
    if shown.sum() < 2:
        raise InputError("the landscape has fewer than two points with a finite free entropy")
    errors, phi = errors[shown], phi[shown] - phi[shown].max()
    maxima = _maxima(phi)
    ax = canvas(ax)
    ax.plot(errors, phi, color=INK, linewidth=1.7)
    ax.plot(errors[maxima], phi[maxima], "o", color=INK, markersize=4)
    ax.plot(errors[phi.argmax()], 0, "o", color=BLUE, markersize=8, label=notation.FIXED_POINTS["mmse"])
    ax.plot(errors[maxima[-1]], phi[maxima[-1]], "s", color=VERMILION, markersize=12, markerfacecolor="none",
            markeredgewidth=1.5, label=notation.FIXED_POINTS["amp"])
    # The walls on either side are far deeper than the valley between the maxima, which is what matters.
    valley = phi[maxima[0]:maxima[-1] + 1].min()
    depth = -max(phi.min(), 2.2 * valley) if valley < 0 else -np.median(phi)
    inside = errors[phi >= -depth]
    ax.set(xscale="log", xlim=(inside[0] / 1.5, inside[-1] * 1.5), ylim=(-depth, 0.15 * depth),
           xlabel=f"error  {notation.error_symbol('mse_x')}", ylabel=r"free entropy  $\Phi - \Phi_\mathrm{max}$",
           title=notation.title({str(key): value for key, value in curve.attrs.items()}))
    add_legend(ax)
    return ax
