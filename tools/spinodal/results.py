"""A results file as labelled arrays, and slices of it."""
from __future__ import annotations

import builtins
import errno
import os
from collections.abc import Iterator, Mapping
from typing import Any, BinaryIO

import h5netcdf
import h5py
import numpy as np
import xarray as xr
from numpy.typing import NDArray

from .errors import InputError
from .keys import formulas, has_known_matrices, value_of

FORMAT_VERSION = 1
NOT_ASKED_FOR, PENDING, FAILED = -2, -1, 3  # values of `status`

# A number may be typed as figures print it, rounded to this many digits, or to more.
_FEWEST_DIGITS = 4
_ATTEMPTS = 5  # to read a file that a run on another host keeps replacing


class Results(Mapping[str, xr.Dataset]):
    """The groups of a results file, as attributes or by name.

    It holds them in memory, as they were when the file was read, even while a run goes on.
    """

    def __init__(self, groups: Mapping[str, xr.Dataset], attrs: Mapping[str, Any], path: str | None = None) -> None:
        self._groups = dict(groups)
        self.attrs = dict(attrs)
        self.path = path  # of the file, if they come from one

    def with_groups(self, groups: Mapping[str, xr.Dataset]) -> Results:
        return Results(groups, self.attrs, self.path)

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
        """Does nothing, since the file is closed once it has been read."""

    @property
    def complete(self) -> bool:
        return bool(self.attrs["complete"])

    def axis(self, key: str) -> NDArray[Any]:
        """Every value that a key takes in any group, sorted; empty if no group has the key."""
        found = [value_of(group, key).values.ravel() for group in self.values()
                 if key in group.coords or key in group.attrs]
        return np.asarray(np.unique(np.concatenate(found)) if found else [])

    def select(self, **choices: Any) -> Results:
        """The part where each key has the given value, one of a list, or one in a slice(low, high), ends included.

        Dimensions stay, with fewer values. A group that lacks the value is left out.
        A value that no group has is an InputError, never its neighbour.
        """
        groups = self._groups
        for key, choice in choices.items():
            wanted = [value for typed in np.atleast_1d(np.asarray(choice, dtype=object))
                      for value in self._stored_values(key, typed)]
            narrowed = {name: _narrow(group, key, wanted) for name, group in groups.items()}
            groups = {name: group for name, group in narrowed.items() if group is not None}
        return self.with_groups(groups)

    def _stored_values(self, key: str, typed: Any) -> list[Any]:
        values = self.axis(key)
        if not values.size:
            axes = sorted({str(axis) for group in self.values() for axis in group.indexes})
            raise InputError(f'there is no axis "{key}"; choose from {", ".join(axes)}')
        if values.dtype.kind in "OU":
            if typed not in values.tolist():
                raise InputError(f'there is no {key} "{typed}"; choose from {", ".join(values)}')
            return [typed]
        if isinstance(typed, slice):
            return _values_within(key, values, typed)
        number = _as_stored(key, values, typed)
        if number not in values:
            raise InputError(f"{key} = {typed} is not on the grid; the nearest values are "
                             + ", ".join(f"{value:.12g}" for value in sorted(_nearest(values, number)[:4])))
        return [number]


def _nearest(values: NDArray[Any], number: float) -> NDArray[Any]:
    return values[np.argsort(np.abs(values - number))]


def _as_stored(key: str, values: NDArray[Any], typed: Any) -> Any:
    """The number that was typed, or the value of the axis that is printed so."""
    try:
        number = float(typed)
    except (TypeError, ValueError):
        raise InputError(f'{key} = "{typed}" must be a number') from None
    if number in values or values.dtype.kind != "f":
        return number
    nearest = _nearest(values, number)[0]
    return nearest if number in (float(f"{nearest:.{n}g}") for n in range(_FEWEST_DIGITS, 17)) else number


def _values_within(key: str, values: NDArray[Any], ends: slice) -> list[Any]:
    if ends.step is not None:
        raise InputError(f"a range of {key} has two ends, and no step")
    low = -np.inf if ends.start is None else _as_stored(key, values, ends.start)
    high = np.inf if ends.stop is None else _as_stored(key, values, ends.stop)
    if not (within := (low <= values) & (values <= high)).any():
        raise InputError(f"no {key} lies from {low:g} to {high:g}; the grid runs from {values[0]:g} to {values[-1]:g}")
    return list(values[within])


def _narrow(group: xr.Dataset, key: str, wanted: list[Any]) -> xr.Dataset | None:
    if key not in group.coords and key not in group.attrs:
        return group
    values = value_of(group, key)
    hits = values.copy(data=np.isin(values, wanted))
    if not hits.any():
        return None
    kept = {axis: np.flatnonzero(hits.any([other for other in hits.dims if other != axis])) for axis in hits.dims}
    if not hits.isel(kept).all():
        raise InputError(f'{key} = "{formulas(group)[key]}" has that value on no slice of the grid; select '
                         f'{" and ".join(map(str, hits.dims))} instead')
    return group.isel(kept)


def with_pi_by_size(results: Results) -> Results:
    """With known matrices each size may have a pi of its own, such as that of one signal. Such a pi is no axis."""
    groups = dict(results)
    for name, group in results.items():
        if {"atoms", "pi", "status"} <= set(group.variables) and "pi" in group.dims and has_known_matrices(group):
            asked = (group["status"] != NOT_ASKED_FOR).any(set(group["status"].dims) - {"atoms", "pi"})
            if group.sizes["pi"] > 1 and (asked.sum("pi") <= 1).all():
                groups[name] = group.isel(asked.argmax(["pi"])).drop_vars("pi")
    return results.with_groups(groups)


def open(path: str | os.PathLike[str]) -> Results:
    """Reads a results file, finished or not. Raises InputError if it is missing, damaged or of another kind."""
    attempts = _ATTEMPTS
    while True:
        try:
            with builtins.open(path, "rb") as stream:  # HDF5 would take a lock, which a file system may not have
                return _read(stream, path)
        except (InputError, MemoryError):
            raise
        except Exception as error:  # the libraries raise all kinds on a damaged file
            code = _system_error(error)
            attempts -= 1
            if code != errno.ESTALE or not attempts:  # NFS says so of a file that was replaced while it was read
                raise InputError(f"cannot read {path}: {os.strerror(code) if code else _verdict(error)}") from error


def _system_error(error: BaseException | None) -> int | None:
    """The errno behind an exception, if there is one."""
    return None if error is None else getattr(error, "errno", None) or _system_error(error.__context__)


def _verdict(error: Exception) -> str:
    if "bad version number for" in str(error):
        return f"it is in the format of a newer HDF5 than h5py's {h5py.version.hdf5_version} ({error})"
    return f"it is damaged, or not an HDF5 file ({error})"


def _read(stream: BinaryIO, path: str | os.PathLike[str]) -> Results:
    with h5py.File(stream) as file:
        version = file.attrs.get("format_version")
        file.visititems(lambda *_: None)  # h5netcdf would hide why an object cannot be opened
    if version != FORMAT_VERSION:
        raise InputError(f"{path} is not a results file of `spinodal run`" if version is None else
                         f"{path} has format {version}, and this package reads {FORMAT_VERSION}; install a newer one")
    store: Any = xr.backends.H5NetCDFStore
    with h5netcdf.File(stream, "r", decode_vlen_strings=True) as file:
        groups = {name: xr.open_dataset(store(group), decode_times=False, decode_timedelta=False).load()
                  for name, group in file.groups.items()}
        for group in groups.values():
            group.set_close(None)
        return Results(groups, file.attrs, os.fspath(path))
