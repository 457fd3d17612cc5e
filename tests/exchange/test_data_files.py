"""The files that `spinodal fit` reads. Each must give the fit of the same numbers in a plain .npy file."""
import subprocess
import sys

import h5py
import netCDF4
import numpy as np
import pytest
import scipy.io
import scipy.sparse
import xarray as xr

import spinodal

COUNTS = np.random.default_rng(3).integers(1, 100, (6, 11))
HOLES = COUNTS % 7 == 0
HOLED = np.where(HOLES, np.nan, COUNTS)


@pytest.fixture
def codes(cli, tmp_path):
    def fitted(source, *words):
        if not isinstance(source, str):
            np.save(tmp_path / "plain.npy", source)
        cli("fit", source if isinstance(source, str) else "plain.npy", "--atoms", 3, "steps=20", *words, "-o", "fit.h5")
        with h5py.File(tmp_path / "fit.h5") as file:
            return file["X"][...]
    return fitted


def test_a_netcdf_variable_is_read_as_its_own_library_reads_it(codes, tmp_path):
    with netCDF4.Dataset(tmp_path / "a:b.nc", "w") as file:
        file.createDimension("row", 6)
        file.createDimension("sample", 11)
        group = file.createGroup("survey")
        packed = group.createVariable("packed", "i2", ("row", "sample"), fill_value=-32768)
        packed.scale_factor, packed.add_offset = 0.25, 300.0
        packed[:] = np.ma.array(300 + COUNTS / 4, mask=HOLES)
        marked = group.createVariable("marked", "f4", ("row", "sample"))
        marked.missing_value = np.array([-999.9, 1e20], "f4")
        marked[:] = np.where(HOLES, np.where(COUNTS % 2, -999.9, 1e20), COUNTS)
        group.createVariable("unwritten", "f4", ("row", "sample"))[:, :9] = COUNTS[:, :9]
        group.createVariable("whole", "i2", ("row", "sample"))[:] = np.ma.array(COUNTS, mask=HOLES)
        unsigned = group.createVariable("unsigned", "i1", ("row", "sample"), fill_value=0)
        unsigned.set_auto_maskandscale(False)
        unsigned[:] = np.where(HOLES, 0, COUNTS + 100).astype("u1").view("i1")
        unsigned._Unsigned = "true"
    with netCDF4.Dataset(tmp_path / "a:b.nc") as file:
        read = {name: variable[:].astype(float).filled(np.nan) for name, variable in file["survey"].variables.items()}
    for name, expected in read.items():
        assert np.isnan(expected).any()
        np.testing.assert_array_equal(codes(f"a:b.nc:/survey/{name}"), codes(expected), name)


def test_entries_of_an_hdf5_array_that_were_never_written_are_missing(codes, tmp_path):
    with h5py.File(tmp_path / "data.h5", "w") as file:
        file.create_dataset("Y", COUNTS.shape, float, fillvalue=-9999)[~HOLES] = COUNTS[~HOLES]
    np.testing.assert_array_equal(codes("data.h5"), codes(HOLED))


@pytest.mark.parametrize("mark, kind", [(-999.9, "f4"), ("-999.9", "f4"), (-999.9, "f2")])
def test_a_mark_of_another_type_than_the_data_still_marks_them(codes, tmp_path, mark, kind):
    with h5py.File(tmp_path / "data.h5", "w") as file:
        file["Y"] = np.where(HOLES, -999.9, COUNTS).astype(kind)
        file["Y"].attrs["missing_value"] = mark
    np.testing.assert_array_equal(codes("data.h5"), codes(HOLED))


def test_samples_in_rows_and_matlab_s_layout_are_turned(codes, tmp_path):
    with h5py.File(tmp_path / "data.mat", "w", userblock_size=512) as file:
        file["A"] = HOLED.T
        file["A"].attrs["MATLAB_class"] = np.bytes_("double")
    expected = codes(HOLED)
    np.testing.assert_array_equal(codes("data.mat:A"), expected)
    np.testing.assert_array_equal(codes(HOLED.T, "--samples", "rows"), expected)


def test_a_wrong_name_gets_the_right_ones_and_the_file_is_kept(cli, tmp_path):
    with h5py.File(tmp_path / "data.h5", "w") as file:
        file["deep/table"], file["list"], file["lost"] = COUNTS, [1, 2], h5py.SoftLink("/nowhere")
    before = (tmp_path / "data.h5").read_bytes()
    for source in ["data.h5", "data.h5:/tabel", "data.h5:/deep"]:
        assert "one of /deep/table, as in data.h5:/deep/table" in cli("fit", source, "--atoms", 2, "-o", "fit.h5",
                                                                      status=2).stderr
    assert "the data itself" in cli("fit", "data.h5:/deep/table", "--atoms", 2, "-o", "data.h5", status=2).stderr
    assert (tmp_path / "data.h5").read_bytes() == before


def table(separator, point="."):
    cells = np.where(HOLES, "", np.char.add(COUNTS.astype(str), f"{point}0"))
    return lambda path: path.write_text("\r\n".join(separator.join(row) for row in cells), encoding="utf-8-sig")


@pytest.mark.parametrize("name, write", [
    ('say "hi".csv', table(",")), ("german.csv", table(";", ",")), ("a.txt", lambda path: np.savetxt(path, HOLED)),
    ("a.npz", lambda path: np.savez(path, labels=[1, 2], y=HOLED)),
    ("a.mat", lambda path: scipy.io.savemat(path, {"n": 3, "y": HOLED})),
    ("a.nc", lambda path: xr.Dataset({"y": (("i", "p"), HOLED)}).to_netcdf(path, format="NETCDF3_CLASSIC"))])
def test_the_line_in_a_refusal_converts_the_file(cli, tmp_path, name, write):
    write(tmp_path / name)
    line = cli("fit", name, "--atoms", 2, "-o", "fit.h5", status=2).stderr.splitlines()[-1]
    subprocess.run([sys.executable, "-c", line.strip()], cwd=tmp_path, check=True)
    np.testing.assert_array_equal(np.load(tmp_path / f"{name}.npy"), HOLED)


@pytest.mark.filterwarnings("ignore:the fit predicts")
def test_python_knows_every_mark_of_a_missing_entry():
    def fitted(array):
        return spinodal.fit(array, 3, steps=20).x

    expected = fitted(HOLED)
    np.testing.assert_array_equal(fitted(list(np.ma.array(COUNTS, mask=HOLES))), expected)
    np.testing.assert_array_equal(fitted(xr.DataArray(HOLED).to_pandas().astype("Int64")), expected)
    np.testing.assert_array_equal(fitted(scipy.sparse.csr_matrix(HOLED)), expected)
