"""The free-entropy landscape of one point."""
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from scipy.signal import find_peaks

from ..errors import InputError
from ..results import Results
from . import notation
from .sheet import Layer, labelled, sheet_on
from .style import BLUE, INK, VERMILION, Floats

_ROUNDING = 1e-9  # of the landscape's height; a smaller bump is no maximum


def _maxima(phi: Floats) -> list[int]:
    """Those at either end count too: no information and exact recovery lie there."""
    floor = phi.min() - 1
    peaks, _ = find_peaks(np.r_[floor, phi, floor], prominence=_ROUNDING * np.ptp(phi))
    return [int(peak) - 1 for peak in peaks]


def _draw(layer: Layer, curve: xr.Dataset) -> None:
    errors, phi = curve["mse_x"].values, curve["free_entropy"].values
    shown = np.isfinite(phi) & (errors > 0)
    if shown.sum() < 2:
        raise InputError("the landscape has fewer than two points with a finite free entropy")
    errors, phi = errors[shown], phi[shown] - phi[shown].max()
    maxima = _maxima(phi)
    sheet, ax = layer.sheet, layer.sheet.ax
    ax.plot(errors, phi, color=layer.colour or INK, linewidth=1.7)
    ax.plot(errors[maxima], phi[maxima], "o", color=layer.colour or INK, markersize=4)
    layer.plot(errors[phi.argmax()], 0, notation.FIXED_POINTS["mmse"], marker="o", linestyle="none", color=BLUE,
               markersize=8)
    layer.plot(errors[maxima[-1]], phi[maxima[-1]], notation.FIXED_POINTS["amp"], marker="s", linestyle="none",
               color=VERMILION, markersize=12, markerfacecolor="none", markeredgewidth=1.5)
    # The walls on either side are far deeper than the valley between the maxima, which is what matters.
    valley = phi[maxima[0]:maxima[-1] + 1].min()
    depth = -max(phi.min(), 2.2 * valley) if valley < 0 else -np.median(phi)
    inside, depth = sheet.span("mse_x", errors[phi >= -depth]), sheet.span("depth", [depth])[-1]
    ax.set(xscale="log", xlim=(inside[0] / 1.5, inside[-1] * 1.5), ylim=(-depth, 0.15 * depth),
           xlabel=f"error  {notation.error_symbol('mse_x')}", ylabel=r"free entropy  $\Phi - \Phi_\mathrm{max}$")


def landscape(curve: xr.Dataset | Sequence[xr.Dataset] | Mapping[str, xr.Dataset], ax: Axes | None = None,
              **look: Any) -> Axes:
    """The free entropy against the error of X, from `spinodal.landscape`, with its competing maxima.

    The highest maximum is the MMSE, and AMP stops at the one of largest error.
    """
    with sheet_on(ax, look) as sheet:
        curves = labelled(curve, sheet.look.label)
        for each, label in curves:
            fixed = {str(key): value for key, value in each.attrs.items()}
            _draw(sheet.add(Results({}, {}), label, None, len(curves) == 1, fixed=fixed, chosen=fixed), each)
    return sheet.ax
