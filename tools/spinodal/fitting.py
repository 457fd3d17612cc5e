"""Dictionaries of your own data: `fit` and `encode`."""
import math
import os
import tempfile
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import scipy.sparse
from numpy.typing import ArrayLike, NDArray

from .errors import InputError
from .program import call

Floats = NDArray[np.float64]

_DATASETS = {"f": "F", "x": "X", "x_offset": "X_offset", "active": "X_active", "z_error": "Z_error",
             "intercept": "intercept"}


@dataclass(frozen=True)
class Fit:
    """Factors of an N x P matrix Y, such that Y is about f @ x / sqrt(R), plus the intercept if there is one."""

    f: Floats  # N x R; its columns are the atoms
    x: Floats  # R x P
    x_offset: Floats  # R x 1: the part of each column of x that stands for the means of Y's rows
    attrs: dict[str, Any]  # rho, delta, residual, held_out, iterations, converged and so on
    active: Floats | None = None  # R x P: the probability that x differs from x_offset
    z_error: Floats | None = None  # like z: the standard deviation of an entry about it, noise included
    intercept: Floats | None = None  # N x 1
    model: dict[str, Floats] = field(default_factory=dict)  # the file's other datasets, such as noise

    @property
    def z(self) -> Floats:
        """The data without their noise, and with their missing entries filled in. It has their layout."""
        z = self.f @ self.x / math.sqrt(self.f.shape[1]) + (0 if self.intercept is None else self.intercept)
        return z.T if self.attrs.get("samples") == "rows" else z


def _read(path: Path) -> Fit:
    with h5py.File(path, locking=False) as file:
        arrays = {name: dataset[...] for name, dataset in file.items()}
        parts = {part: arrays.pop(name, None) for part, name in _DATASETS.items()}
        return Fit(**parts, attrs=dict(file.attrs), model=arrays)


def _write_dictionary(dictionary: Fit, path: Path) -> None:
    """The coefficients are needed only where they stand in for a model."""
    parts = ["f", "x_offset", "intercept"] + ([] if dictionary.model else ["x"])
    with h5py.File(path, "w", locking=False) as file:
        file.attrs.update(dictionary.attrs)
        arrays = {_DATASETS[part]: getattr(dictionary, part) for part in parts} | dictionary.model
        file.update({name: array for name, array in arrays.items() if array is not None})


def with_nan(array: Any) -> Floats:
    """NaN for whatever marks a missing entry: a mask, the masks of a list's rows, or pandas' NA."""
    if scipy.sparse.issparse(array):
        array = array.toarray()
    elif hasattr(array, "isna") and hasattr(array, "columns"):
        if bad := [name for name, kind in array.dtypes.items() if kind.kind not in "biuf"]:
            raise InputError(f"the column {bad[0]} does not hold real numbers")
        array = array.astype("Float64").to_numpy(dtype=float, na_value=np.nan)
    data = np.ma.asanyarray(array)  # type: ignore[no-untyped-call]
    if data.dtype.kind not in "biuf":
        raise InputError(f"the array holds {data.dtype}, and must hold real numbers")
    return np.where(data.mask, np.nan, np.asarray(data, dtype=float))


def _run(command: str, array: Any, folder: Path, options: dict[str, object], keys: dict[str, Any]) -> Fit:
    source, answer = folder / "array.npy", folder / "fit.h5"
    np.save(source, with_nan(array))
    words = [f"--{name}={value}" for name, value in options.items() if value is not None]
    try:
        call(command, source, "-o", answer, *words, keys=keys)
    except InputError as error:
        message = str(error).replace(str(source), "the array").replace(f"{folder}{os.sep}", "the ")
        raise InputError(message) from None
    return _read(answer)


def fit(array: ArrayLike, atoms: int | str | Sequence[int] | None = None, *, algorithm: str = "auto", seed: int = 1,
        threads: int | None = None, samples: str = "columns", start: Fit | ArrayLike | None = None,
        **keys: float | str | bool) -> Fit:
    """Learns atoms from a matrix that has a sample in each column, or row. NaN or a mask marks a missing entry.

    `atoms` is their number, a list to choose from, or "auto". `start` is a fit, or has an atom in each column.
    Further keywords are [model] keys and settings of the algorithm, as for `spinodal fit`.
    """
    with tempfile.TemporaryDirectory(prefix="spinodal-") as name:
        first = Path(name, "start")
        if start is not None:
            with first.open("wb") as file:
                np.save(file, with_nan(start.f if isinstance(start, Fit) else start))
        result = _run("fit", array, Path(name), {
            "atoms": None if atoms is None else ",".join(map(str, np.ravel(atoms))), "algorithm": algorithm,
            "seed": seed, "threads": threads, "samples": samples, "start": None if start is None else first}, keys)
    if result.attrs["predicts_nothing"]:
        warnings.warn("the fit predicts held-out entries no better than each feature's mean does", stacklevel=2)
    return result


def encode(array: ArrayLike, dictionary: Fit | str | os.PathLike[str], *, seed: int = 1, threads: int | None = None,
           samples: str = "columns") -> Fit:
    """Codes new samples with the atoms, noise and prior of a fit, or of the file that `spinodal fit` wrote."""
    with tempfile.TemporaryDirectory(prefix="spinodal-") as name:
        path = Path(name, "dictionary") if isinstance(dictionary, Fit) else Path(dictionary)
        if isinstance(dictionary, Fit):
            _write_dictionary(dictionary, path)
        options = {"dictionary": path, "seed": seed, "threads": threads, "samples": samples}
        return _run("encode", array, Path(name), options, {})
