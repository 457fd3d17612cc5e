"""Where a free rotation of the factors leaves their errors without a meaning, as `rotation_free` in the program."""
import re
import warnings
from typing import Any

import xarray as xr

from ..keys import value_of


def _rotation_is_free(group: xr.Dataset, layer: int) -> Any:
    """Whether any rotation of the columns of a layer's matrix explains the data as well. F is that of layer 1."""
    def has(key: str, value: float | str) -> Any:
        return value_of(group, key) == value

    def is_unknown(layer: int) -> Any:
        return has("eta" if layer == 1 else f"layer{layer}_eta", float("inf"))

    free = is_unknown(layer) & (has("f_prior", "gaussian") & has("f_rho", 1) if layer == 1 else True)
    if layer < _layers(group):
        return free & has(f"layer{layer + 1}_activation", "linear") & is_unknown(layer + 1)
    return free & has("x_prior", "gaussian") & has("rho", 1)


def _layers(group: xr.Dataset) -> int:
    return 1 + sum(bool(re.fullmatch(r"layer\d+_activation", str(key))) for key in {*group.attrs, *group.coords})


def is_meaningless(group: xr.Dataset, error: str) -> xr.DataArray:
    """At each point of a group, whether the error is that of a factor with a free rotation on either side."""
    if error == "mse_x":
        return xr.DataArray(_rotation_is_free(group, _layers(group)))
    matrix = re.fullmatch(r"(?:layer(\d+)_)?mse_f", error)
    if matrix is None:
        return xr.DataArray(False)
    layer = int(matrix[1] or 1)
    return xr.DataArray(_rotation_is_free(group, layer) | _rotation_is_free(group, max(layer - 1, 1)))


def warn_if_meaningless(group: xr.Dataset, error: str) -> None:
    if is_meaningless(group, error).any():
        warnings.warn(f"{error} means nothing where any rotation of the factors explains the data, as with two "
                      "Gaussian priors and eta = inf; look at mse_z there")
