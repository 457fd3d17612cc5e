"""The predictions of `spinodal solve`, at one point or over arrays."""
import csv
import io
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from .errors import InputError
from .program import call, call_for_json
from .sweeps import run

_ANY_KEYS_VALUE = 1.0  # lies in the range of every number of a model


def _labelled(arrays: dict[str, Any]) -> dict[str, xr.DataArray]:
    """Each plain vector gets a dimension of its own, unless an array of more dimensions calls for NumPy's rules."""
    plain = {key: np.asarray(value) for key, value in arrays.items() if not isinstance(value, xr.DataArray)}
    if all(array.ndim == 1 for array in plain.values()):
        return {**arrays, **{key: xr.DataArray(array, dims=key) for key, array in plain.items()}}
    try:
        return {**arrays, **dict(zip(plain, map(xr.DataArray, np.broadcast_arrays(*plain.values()))))}
    except ValueError:
        shapes = ", ".join(f"{key} {array.shape}" for key, array in plain.items())
        raise InputError(f"these shapes cannot be broadcast together: {shapes}") from None


def _solve_arrays(along: str, model: dict[str, Any]) -> xr.Dataset:
    """One sweep over the product of each key's distinct values, from which the wanted points are picked."""
    arrays = _labelled({key: value for key, value in model.items() if np.ndim(value)})
    axes = {key: np.unique(array) for key, array in arrays.items()}
    grid = {along: _ANY_KEYS_VALUE, **model, **axes}
    with tempfile.TemporaryDirectory(prefix="spinodal-") as folder:
        results = run({"model": grid, "transitions": {"along": along}}, Path(folder, "solve.h5"), progress=False)
    theory, found = results.theory, results.transitions.rename(status="thresholds_status")
    etas = [key for key in map(str, (*theory.dims, *theory.attrs)) if key.endswith("eta")]
    is_known = not any(results.axis(key).any() for key in etas)
    if along in model or (along == "pi" and is_known):
        found = theory.merge(found).assign_attrs(found.attrs)
    found = found.squeeze([key for key in theory.dims if key in found.dims and key not in arrays])
    found = found.drop_vars([key for key in theory.dims if key not in model and key in (along, "pi")], errors="ignore")
    places = {key: array.copy(data=np.searchsorted(axes[key], array)).drop_vars(key, errors="ignore")
              for key, array in arrays.items()}
    return found.isel(places)


def solve(*, along: str | None = None, **model: Any) -> Any:
    """The prediction at one point, as a dictionary under the names of the results file. Without the `along` key,
    thresholds alone. The keywords are the [model] keys; a layer's are written layer2_width and so on.

    With arrays among them it is a dataset of the variables of /theory and /transitions. Each vector is a dimension,
    in the order given. DataArrays are broadcast by their dimensions' names, and larger arrays as NumPy does.
    """
    if any(np.ndim(value) for value in model.values()):
        return _solve_arrays((along or "pi").replace(".", "_"), {key.replace(".", "_"): model[key] for key in model})
    return call_for_json("solve", *([] if along is None else ["--along", along]), keys=model)


def read_landscape(text: str) -> xr.Dataset:
    """The CSV that `spinodal solve --landscape` prints, with mse_x as its axis."""
    header, *rows = [row for row in csv.reader(io.StringIO(text, newline="")) if row] or [[]]
    if not {"mse_x", "free_entropy"} <= set(header):
        raise InputError("a landscape has the columns mse_x and free_entropy, as `spinodal solve --landscape` prints")
    try:
        table = np.array(rows, dtype=float).reshape(len(rows), len(header))
    except ValueError as error:
        raise InputError(f"a landscape has a number in every column of every row: {error}") from error
    return xr.Dataset({name: ("mse_x", column) for name, column in zip(header, table.T)}).sortby("mse_x")


def landscape(**model: float | str) -> xr.Dataset:
    """The free entropy against the error of X at one point. Its maxima are the stable fixed points."""
    return read_landscape(call("solve", "--landscape", keys=model)).assign_attrs(model)


def trace(*, steps: int | None = None, **model: float | str) -> xr.Dataset:
    """The errors of state evolution over `start` and `step`: so many steps, or until it settles, and then NaN."""
    options = [] if steps is None else ["--steps", steps]
    header, *rows = csv.reader(call("solve", "--trace", *options, keys=model).splitlines())
    starts = list(dict.fromkeys(row[0] for row in rows))
    table = np.full((len(header) - 2, len(starts), 1 + max(int(row[1]) for row in rows)), np.nan)
    for start, step, *errors in rows:
        table[:, starts.index(start), int(step)] = list(map(float, errors))
    return xr.Dataset({name: (("start", "step"), errors) for name, errors in zip(header[2:], table)},
                      {"start": starts, "step": np.arange(table.shape[2])}).assign_attrs(model)
