"""A results file as labelled arrays, and slices of it."""
from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from typing import Any

import h5netcdf
import numpy as np
import xarray as xr
from numpy.typing import NDArray

from .errors import InputError

FORMAT_VERSION = 1
NOT_ASKED_FOR, PENDING, FAILED = -2, -1, 3  # values of `status`

# A number may be typed as figures print it, rounded to this many digits, or to more.
_FEWEST_DIGITS = 4


class Results(Mapping[str, xr.Dataset]):
    """The groups of a results file, as attributes or by name. Arrays are read when they are first used.

    It shows the file as it was when opened, even while a run goes on.
    """

    def __init__(self, groups: Mapping[str, xr.Dataset], attrs: Mapping[str, Any], file: Any = None) -> None:
        self._groups = dict(groups)
        self._file = file
        self.attrs = dict(attrs)

    def __getitem__(self, name: str) -> xr.Dataset:
        return self._groups[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._groups)

    def __len__(self) -> int:
        return len(self._groups)

    def __getattr__(self, name: str) -> xr.Dataset:
        groups: dict[str, xr.Dataset] = vars(self).get("_groups", {})
        if name not in groups:
            raise AttributeError(f"these results have no group {name!r}, only {', '.join(groups)}")
        return groups[name]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self]

    def __repr__(self) -> str:
        lines = [f"  {name}: " + ", ".join(f"{axis} {size}" for axis, size in group.sizes.items())
                 for name, group in self.items()]
        return "\n".join([f"<spinodal.Results, {'complete' if self.complete else 'unfinished'}>", *lines])

    def __enter__(self) -> Results:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Closes the file, also for the slices that `select` made."""
        if self._file is not None:
            self._file.close()

    @property
    def complete(self) -> bool:
        return bool(self.attrs["complete"])

    def axis(self, key: str) -> NDArray[Any]:
        """Every value that a key takes in any group, sorted; empty if no group has the key."""
        found = [_values_of(group, key) for group in self.values() if key in group.coords or key in group.attrs]
        return np.asarray(np.unique(np.concatenate(found)) if found else [])

    def select(self, **choices: Any) -> Results:
        """The part where each key has the given value, or one of a list. Dimensions stay, with fewer values.

        A group that lacks the value is left out. A value that no group has is an InputError, never its neighbour.
        """
        groups = self._groups
        for key, choice in choices.items():
            wanted = [self._stored_value(key, value) for value in np.atleast_1d(choice)]
            narrowed = {name: _narrow(group, key, wanted) for name, group in groups.items()}
            groups = {name: group for name, group in narrowed.items() if group is not None}
        return Results(groups, self.attrs, self._file)

    def _stored_value(self, key: str, typed: Any) -> Any:
        values = self.axis(key)
        if not values.size:
            axes = sorted({str(axis) for group in self.values() for axis in group.indexes})
            raise InputError(f'there is no axis "{key}"; choose from {", ".join(axes)}')
        if values.dtype.kind in "OU":
            if typed not in values:
                raise InputError(f'there is no {key} "{typed}"; choose from {", ".join(values)}')
            return typed
        try:
            number = float(typed)
        except ValueError:
            raise InputError(f'{key} = "{typed}" must be a number') from None
        if number in values:
            return number
        nearest = values[np.argsort(np.abs(values - number))[:4]]
        if values.dtype.kind == "f" and number in (float(f"{nearest[0]:.{n}g}") for n in range(_FEWEST_DIGITS, 17)):
            return nearest[0]
        raise InputError(f"{key} = {typed} is not on the grid; the nearest values are "
                         + ", ".join(f"{value:.12g}" for value in sorted(nearest)))


def _values_of(group: xr.Dataset, key: str) -> NDArray[Any]:
    return np.array(group[key].values if key in group.coords else group.attrs[key], ndmin=1)


def _narrow(group: xr.Dataset, key: str, wanted: list[Any]) -> xr.Dataset | None:
    if key not in group.coords and key not in group.attrs:
        return group
    kept = np.flatnonzero([value in wanted for value in _values_of(group, key)])
    if not kept.size:
        return None
    return group.isel({key: kept}) if key in group.dims else group


def open(path: str | os.PathLike[str]) -> Results:
    """Opens a results file, finished or not. Raises InputError if it is missing, damaged or of another kind."""
    try:
        file = h5netcdf.File(os.fspath(path), "r", decode_vlen_strings=True)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else "it is damaged, or not an HDF5 file"
        raise InputError(f"cannot read {path}: {cause}") from error
    try:
        return _read(file, path)
    except InputError:
        file.close()
        raise
    except Exception as error:  # the libraries raise all kinds on a damaged file
        file.close()
        raise InputError(f"cannot read {path}: it is damaged ({error})") from error


def _read(file: Any, path: str | os.PathLike[str]) -> Results:
    version = file.attrs.get("format_version")
    if version != FORMAT_VERSION:
        raise InputError(f"{path} is not a results file of `spinodal run`" if version is None else
                         f"{path} has format {version}, and this package reads {FORMAT_VERSION}; install a newer one")
    store: Any = xr.backends.H5NetCDFStore
    groups = {name: xr.open_dataset(store(group), decode_times=False, decode_timedelta=False)
              for name, group in file.groups.items()}
    return Results(groups, file.attrs, file)
