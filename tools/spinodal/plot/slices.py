"""Which part of the grid a figure shows."""
import warnings
from collections.abc import Collection, Iterator
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from ..errors import InputError
from ..results import Results
from . import notation

_SERIES_AXES = ("algorithm", "start", "atoms")
_NOT_GRID = (*_SERIES_AXES, "trial", "step", "turning_point")


def group_of(results: Results, name: str) -> xr.Dataset:
    if name not in results:
        raise InputError(f"this figure needs /{name}, and these results have only {', '.join(results)}")
    return results[name]


def grid_axes(group: xr.Dataset) -> list[str]:
    in_order = max((variable.dims for variable in group.data_vars.values()), key=len)
    return [str(axis) for axis in in_order if axis not in _NOT_GRID]


def along_key(results: Results) -> str | None:
    """The key along which the transitions were found, if these results have them."""
    return str(results.attrs["along"]) if "transitions" in results else None


def varied_axes(results: Results, name: str, with_infinity: bool = False) -> list[str]:
    """The grid axes of a group that have several values: that of the transitions first, then the longest.

    Infinity has no place on a side of a picture, but can have a colour or a panel.
    """
    group = group_of(results, name)
    axes = [axis for axis in grid_axes(group) if (np.isfinite(group[axis].values) | with_infinity).sum() > 1]
    return sorted(axes, key=lambda axis: (axis != along_key(results), -group.sizes[axis]))


def choose_axis(results: Results, name: str, wanted: str | None, taken: str | None = None,
                with_infinity: bool = False) -> str:
    """The axis that was asked for, or else the first varied one that is not taken."""
    axes = [axis for axis in varied_axes(results, name, with_infinity) if axis != taken]
    if wanted is None and axes:
        return axes[0]
    if wanted in axes:
        return wanted
    raise InputError(f"this figure needs {wanted or 'one more key'} to have several values in /{name}; "
                     f"those that have are: {', '.join(varied_axes(results, name)) or 'none'}")


def representatives(results: Results, name: str, key: str, most: int) -> NDArray[Any]:
    """At most so many values of an axis, evenly spread, and from among those with trials if there are any.

    It warns of those that it leaves out, unless it keeps one alone, which a figure's title names.
    """
    values: NDArray[Any] = results[name][key].values
    size = values.size
    if values.size > most and "summary" in results and key in results.summary.dims and name != "sample_complexity":
        count = results.summary["count"]
        tried = count.sum([axis for axis in count.dims if axis != key]).reindex({key: values}, fill_value=0).values
        values = values[tried == tried.max() if most == 1 else tried >= min(1, tried.max())]
    spread = np.linspace(0, values.size - 1, min(most, values.size)).round().astype(int)
    if most == 1:
        return values.take([values.size // 2])
    if spread.size < size:
        warnings.warn(f"only {spread.size} of the {size} values of {key} get a colour or a panel: "
                      f"{', '.join(f'{value:.4g}' for value in values[spread])}; choose others with --select {key}=A,B")
    return values.take(spread)


def _theory_at_tried_pi(results: Results) -> Results:
    """With known matrices nothing depends on pi, so the theory at any pi stands beside the trials."""
    if "theory" not in results or "summary" not in results:
        return results
    theory = results.theory
    if any(key in theory.dims or theory.attrs[key] != 0 for key in (*theory.dims, *theory.attrs)
           if str(key).endswith("eta")):
        return results
    tried = representatives(results, "summary", "pi", 1)
    moved = {name: results[name].isel(pi=[0]).assign_coords(pi=tried) for name in ("theory", "transitions")
             if name in results and "pi" in results[name].dims}
    return Results({**results, **moved}, results.attrs)


def one_slice(results: Results, name: str, free: Collection[str | None]) -> Results:
    """The results with every key but the free ones held at one of the values that the named group has."""
    results = results if "pi" in free else _theory_at_tried_pi(results)
    group = group_of(results, name)
    others = [results[other] for other in ("theory", "summary", "sample_complexity") if other in results]
    for key in dict.fromkeys(axis for each in (group, *others) for axis in grid_axes(each)):
        if key in group.dims and key not in free:
            results = results.select(**{key: representatives(results, name, key, 1)})
        elif key in group.attrs and key not in free:
            results = results.select(**{key: group.attrs[key]})
    keys = {*free, along_key(results)}
    return Results({name: _with_axes(each, keys) for name, each in results.items()}, results.attrs)


def _with_axes(group: xr.Dataset, keys: Collection[str | None]) -> xr.Dataset:
    """A key that one group varies may be a fixed attribute of another. There it becomes an axis of one value."""
    return group.expand_dims({key: [group.attrs[key]] for key in keys if key in group.attrs and key not in group.dims})


def slice_title(group: xr.Dataset, free: Collection[str | None]) -> str:
    """The values of the keys that a slice holds fixed."""
    fixed = {axis: group[axis].item() for axis in grid_axes(group) if axis not in free}
    return notation.title({**fixed, **{str(key): value for key, value in group.attrs.items() if key not in free}},
                          always=fixed)


def over(array: xr.DataArray, *axes: str) -> NDArray[Any]:
    """The values on these axes, in this order. Any other axis must have one value."""
    single = [axis for axis in array.dims if axis not in axes]
    return array.squeeze(single).transpose(*axes).values


def series(group: xr.Dataset, variable: str, apart: Collection[str] = _SERIES_AXES) -> Iterator[tuple[str, xr.Dataset]]:
    """The label and the data of each algorithm, start and size for which the variable has a value."""
    axes = [axis for axis in apart if axis in group.dims]
    for index in np.ndindex(*(group.sizes[axis] for axis in axes)):
        part = group.isel(dict(zip(axes, index)))
        if part[variable].notnull().any():
            yield notation.series_label(**{axis: part[axis].item() for axis in axes}), part


def predicted_name(fixed_point: str, error: str) -> str:
    """The variable of /theory, such as amp_mse_x or mmse_x."""
    return f"{fixed_point}_{error}".replace("mmse_mse_", "mmse_")


def error_names(group: xr.Dataset, prefix: str = "", suffix: str = "") -> list[str]:
    """The errors, such as mse_x, whose variable PREFIX + error + SUFFIX is above 0 somewhere.

    That of a known matrix is left out, since it is only rounding.
    """
    names = (name for name in map(str, group) if name.startswith(prefix) and name.endswith(suffix))
    errors = (name.removeprefix(prefix).removesuffix(suffix) for name in names if (group[name] > 0).any())
    known = [str(key).replace("eta", "mse_f") for key, eta in group.attrs.items() if np.array_equal(eta, 0)]
    return sorted((error for error in errors if error.startswith(("mse_", "layer")) and error not in known),
                  key=_order_of_error)


def _order_of_error(error: str) -> tuple[bool, bool, str]:
    return error != "mse_x", error.startswith("mse_z"), error.removeprefix("mse_")
