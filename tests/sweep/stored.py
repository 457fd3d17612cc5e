"""Reading results files, for the tests of this folder."""
import h5py
import numpy as np
import xarray as xr

COMPUTED = ("theory", "transitions", "trials", "summary", "traces", "sample_complexity")


def load(path, group=None, engine="h5netcdf"):
    return xr.load_dataset(path, group=group, engine=engine)


def numbers(path):
    """Every computed array but the timings."""
    with h5py.File(path) as file:
        return {f"{group}/{name}": array[...] for group in COMPUTED if group in file
                for name, array in file[group].items() if name != "seconds"}


def assert_same_numbers(path, other):
    first, second = numbers(path), numbers(other)
    assert first.keys() == second.keys()
    for name, values in first.items():
        np.testing.assert_array_equal(values, second[name], err_msg=name)
