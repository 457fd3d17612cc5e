"""`spinodal fit` on matrices made by numpy."""
import h5py
import numpy as np
import pytest

import spinodal

ATOMS = 16


def planted(rows=16, samples=400, rho=0.15, noise=0.01, draw="standard_normal"):
    rng = np.random.default_rng(1)
    f = rng.standard_normal((rows, ATOMS))
    x = getattr(rng, draw)((ATOMS, samples)) * (rng.random((ATOMS, samples)) < rho)
    z = f @ x / np.sqrt(ATOMS)
    return f, z, z + noise * rng.standard_normal(z.shape)


def found_atoms(estimate, truth):
    cosines = (estimate / np.linalg.norm(estimate, axis=0)).T @ (truth / np.linalg.norm(truth, axis=0))
    return (np.abs(cosines).max(axis=0) > 0.99).sum()


def relative_error(estimate, truth):
    return np.mean((estimate - truth) ** 2) / np.var(truth)


@pytest.mark.parametrize("scale", [1e-120, 1, 255, 1e150])
def test_atoms_density_and_noise_are_learned_at_any_scale(scale):
    f, z, y = planted()
    fit = spinodal.fit(scale * y, atoms=ATOMS)
    assert found_atoms(fit.f, f) == ATOMS
    assert relative_error(fit.z / scale, z) < 1e-3
    assert fit.attrs["rho"] == pytest.approx(0.15, rel=0.2)
    assert fit.attrs["delta"] / scale ** 2 == pytest.approx(1e-4, rel=0.3)


def test_missing_entries_are_filled_in():
    f, z, y = planted(rows=32)
    missing = np.random.default_rng(2).random(y.shape) < 0.3
    fit = spinodal.fit(np.ma.array(y, mask=missing), atoms=ATOMS)
    assert found_atoms(fit.f, f) == ATOMS
    assert relative_error(fit.z[missing], z[missing]) < 0.01


def test_empty_rows_and_columns_get_zeros_and_change_nothing_else():
    _, _, y = planted()
    padded = np.insert(np.insert(y, [0, 7, 7], [0, np.nan, 0], axis=1), 3, np.nan, axis=0)
    plain, fit = spinodal.fit(y, atoms=ATOMS), spinodal.fit(padded, atoms=ATOMS)
    np.testing.assert_array_equal(fit.x, np.insert(plain.x, [0, 7, 7], 0, axis=1))
    np.testing.assert_array_equal(fit.f, np.insert(plain.f, 3, 0, axis=0))


@pytest.mark.parametrize("rows, atoms", [(12, ATOMS), (32, ATOMS + 1)])
@pytest.mark.parametrize("offset", [0.2, 100])
def test_row_means_hide_no_atom(rows, atoms, offset):
    f, z, y = planted(rows, samples=800, rho=0.1)
    means = offset * np.linspace(0.5, 1.5, rows)[:, None]
    fit = spinodal.fit(y + means, atoms=atoms)
    assert found_atoms(fit.f, f) == ATOMS
    assert relative_error(fit.z - means, z) < 0.01
    assert fit.attrs["rho"] == pytest.approx(0.1, rel=0.2) and fit.attrs["delta"] == pytest.approx(1e-4, rel=0.3)


@pytest.mark.parametrize("keys", [{}, {"x_prior": "exponential"}])
def test_means_that_come_from_the_coefficients_stay_in_them(keys):
    f, z, y = planted(draw="standard_exponential")
    fit = spinodal.fit(y, atoms=ATOMS, **keys)
    assert found_atoms(fit.f, f) == ATOMS
    assert relative_error(fit.z, z) < 1e-3


@pytest.mark.parametrize("atoms", [1, 3])
def test_a_constant_matrix_is_reproduced(atoms):
    np.testing.assert_allclose(spinodal.fit(np.full((5, 9), 7), atoms=atoms).z, 7, rtol=1e-2)


def test_another_algorithm_takes_its_own_settings():
    _, z, y = planted()
    fit = spinodal.fit(y, atoms=ATOMS, algorithm="ksvd", rho=0.25, steps=30)
    assert fit.attrs["iterations"] <= 30
    assert relative_error(fit.z, z) < 0.1


def test_every_type_order_and_format_gives_the_same_fit(cli, tmp_path):
    y = np.random.default_rng(3).integers(0, 100, (6, 11))

    def fitted(name):
        cli("fit", name, "--atoms", 3, "steps=20", "--threads", 1, "-o", "fit.h5")
        with h5py.File(tmp_path / "fit.h5") as file:
            return file["X"][...]

    def from_npy(array, version=None):
        with open(tmp_path / "data", "wb") as file:
            np.lib.format.write_array(file, array, version)
        return fitted("data")

    expected = from_npy(y.astype(float))
    for dtype in ["u1", "i1", ">i2", "<u2", "i4", ">u4", "i8", "u8", "f2", ">f2", "f4", ">f8", np.longdouble]:
        np.testing.assert_array_equal(from_npy(y.astype(dtype)), expected, str(dtype))
    np.testing.assert_array_equal(from_npy(np.asfortranarray(y), (2, 0)), expected)
    np.testing.assert_array_equal(from_npy(y > 50), from_npy((y > 50).astype(float)))
    halves = np.where(y < 5, np.nan, (y - 50) * 3e-6).astype("f2")
    np.testing.assert_array_equal(from_npy(halves), from_npy(halves.astype(float)))
    with h5py.File(tmp_path / "data.h5", "w") as file:
        file.create_dataset("Y", data=y.astype(">f4"), compression="gzip")
    np.testing.assert_array_equal(fitted("data.h5"), expected)


@pytest.mark.parametrize("array, words, cause", [
    (np.array([[1, 2, 3], [4, 5, -np.inf]]), [], "infinite at row 1, column 2"), (np.ones((0, 4)), [], "empty"),
    (np.ones(9), [], "1-d"), (np.ones((3, 3, 3)), [], "3-d"),
    (np.ones((9, 2)), [], "3 atoms are more than the 2 samples"),
    (np.zeros((4, 4)), [], "zero or missing"), (np.ones((4, 4), complex), [], "complex"),
    (np.zeros((4, 4), "f4,f4"), [], "records"), (np.eye(4), ["rh=0.1"], 'did you mean "rho"'),
    (np.eye(4), ["activation=sign"], "0 at row 1, column 0"), (-np.eye(4), ["activation=relu"], "nothing negative"),
    (np.eye(4), ["eta=0"], "no copy of F"), (np.eye(4), ["--algorithm", "rie"], "product alone")])
def test_bad_input_names_its_cause_and_writes_nothing(cli, tmp_path, array, words, cause):
    np.save(tmp_path / "data.npy", array)
    assert cause in cli("fit", "data.npy", "--atoms", 3, *words, "-o", "fit.h5", status=2).stderr
    assert [path.name for path in tmp_path.iterdir()] == ["data.npy"]


def test_files_that_cannot_be_used_are_named_and_kept(cli, tmp_path):
    np.save(tmp_path / "whole.npy", np.eye(20))
    np.savez(tmp_path / "archive.npz", np.eye(20))
    whole = (tmp_path / "whole.npy").read_bytes()
    (tmp_path / "cut.npy").write_bytes(whole[:-1])
    (tmp_path / "table.csv").write_text("1,2\n3,4\n")
    for name, cause in [("cut.npy", "ends early"), ("archive.npz", "numpy.save"), ("table.csv", "must be a .npy"),
                        ("absent.npy", "No such file")]:
        message = cli("fit", name, "--atoms", 2, "-o", "fit.h5", status=2).stderr
        assert name in message and cause in message
    assert "the data itself" in cli("fit", "whole.npy", "--atoms", 2, "-o", "./whole.npy", status=2).stderr
    assert (tmp_path / "whole.npy").read_bytes() == whole
