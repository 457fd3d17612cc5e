"""The default algorithm of `spinodal fit`, and `spinodal encode`, on data whose truth is known."""
import dataclasses

import h5py
import numpy as np
import pytest
from sklearn.datasets import load_digits, load_wine
from sklearn.impute import KNNImputer

import spinodal


@dataclasses.dataclass
class Planted:
    rows: int = 32
    atoms: int = 24
    samples: int = 600
    rho: float = 0.1
    delta: float = 1e-2

    def __post_init__(self):
        self.rng = np.random.default_rng(21)
        self.f = self.rng.standard_normal((self.rows, self.atoms))
        self.x = self.rng.standard_normal((self.atoms, self.samples))
        self.x *= self.rng.random(self.x.shape) < self.rho
        self.z = self.f @ self.x / np.sqrt(self.atoms)
        self.y = self.z + np.sqrt(self.delta) * self.rng.standard_normal(self.z.shape)

    def cosines(self, f):
        """Of each true atom, in a column, with each of f."""
        return np.abs((f / np.linalg.norm(f, axis=0)).T @ (self.f / np.linalg.norm(self.f, axis=0)))

    def found(self, f):
        return (self.cosines(f).max(axis=0) > 0.98).sum()


def with_holes(y, share):
    holes = np.random.default_rng(22).random(y.shape) < share
    return np.where(holes, np.nan, y), holes


def rms(values):
    return np.sqrt(np.mean(np.square(values)))


@pytest.mark.parametrize("rows", [18, 24])
def test_noise_is_not_explained_away_by_as_many_atoms_as_rows(rows):
    data = Planted(rows)
    fit = spinodal.fit(data.y, data.atoms)
    assert fit.attrs["rho"] == pytest.approx(data.rho, rel=0.2)
    assert fit.attrs["delta"] == pytest.approx(data.delta, rel=0.2)
    assert data.found(fit.f) >= 0.9 * data.atoms
    assert fit.attrs["converged"] and not fit.attrs["predicts_nothing"]


def test_samples_too_few_for_a_chain_still_give_the_atoms():
    data = Planted(atoms=64, samples=240, delta=1e-4)
    assert data.found(spinodal.fit(data.y, data.atoms).f) == data.atoms


@pytest.mark.parametrize("algorithm", ["l1", "ksvd", "amp"])
def test_the_other_algorithms_get_the_noise_that_the_data_have(algorithm):
    data = Planted(rows=24)
    fit = spinodal.fit(data.y, data.atoms, algorithm=algorithm, rho=data.rho)
    assert fit.attrs["delta"] == pytest.approx(data.delta, rel=0.2)
    assert data.found(fit.f) >= 0.9 * data.atoms


@pytest.mark.parametrize("factor", [100, 1e6])
def test_a_huge_sample_hides_no_atom(factor):
    data = Planted(delta=1e-4)
    data.y[:, 7] *= factor
    assert data.found(spinodal.fit(data.y, data.atoms).f) == data.atoms


def test_each_row_has_its_own_unit_and_its_own_noise():
    data = Planted(delta=1e-4)
    noise = np.where(np.arange(data.rows) % 8 == 0, 0.3, 0.01)
    units = 10.0 ** data.rng.uniform(-4, 4, data.rows)
    y = data.z + noise[:, None] * data.rng.standard_normal(data.z.shape)
    fit = spinodal.fit(units[:, None] * y, data.atoms)
    assert data.found(fit.f / units[:, None]) == data.atoms
    np.testing.assert_allclose(fit.model["noise"].ravel() / units, noise, rtol=0.5)


def test_positive_atoms_and_codes():
    rng = np.random.default_rng(23)
    y = rng.random((8, 2)) @ rng.uniform(1, 2, (2, 500))
    assert spinodal.fit(y, 2, x_prior="exponential").attrs["residual"] < 1e-3
    data = Planted(delta=1e-4)
    data.f = np.maximum(data.f, 0)
    fit = spinodal.fit(data.f @ np.abs(data.x) + (data.y - data.z), data.atoms, positive_atoms=True,
                       positive_codes=True)
    assert fit.f.min() >= 0 and fit.x.min() >= 0 and data.found(fit.f) == data.atoms


def test_a_constant_row_is_kept_as_it_is():
    data = Planted()
    y, holes = with_holes(np.vstack([data.y, np.full(data.samples, 5.0)]), 0.1)
    fit = spinodal.fit(y, data.atoms + 1)
    np.testing.assert_allclose(fit.z[-1], 5, rtol=1e-3)
    assert data.found(fit.f[:-1]) == data.atoms


def test_real_tables_are_filled_in_better_than_by_their_neighbours():
    digits = load_digits().data
    y, holes = with_holes(digits, 0.3)
    error = rms((spinodal.fit(y, 64, samples="rows").z - digits)[holes])
    assert error < rms((KNNImputer().fit_transform(y) - digits)[holes])
    wine = load_wine().data
    y, holes = with_holes(wine, 0.1)
    error = rms(((spinodal.fit(y, 10, samples="rows").z - wine) / wine.std(axis=0))[holes])
    assert error < rms(((KNNImputer().fit_transform(y) - wine) / wine.std(axis=0))[holes])


def test_noise_alone_is_called_unpredictable(cli, tmp_path):
    y = np.random.default_rng(24).standard_normal((12, 300))
    np.save(tmp_path / "noise.npy", y)
    assert "no better than each row's mean" in cli("fit", "noise.npy", "--atoms", 4, "-o", "fit.h5").stderr
    with pytest.warns(UserWarning, match="no better"):
        assert spinodal.fit(y, 4).attrs["held_out"] == pytest.approx(1, abs=0.2)


@pytest.mark.parametrize("atoms", ["auto", [6, 11, 20]])
def test_held_out_entries_find_the_number_of_atoms(atoms):
    data = Planted(atoms=11, rho=0.2, delta=1e-3)
    fit = spinodal.fit(data.y, atoms)
    assert fit.f.shape[1] == data.found(fit.f) == 11
    assert 11 in fit.model["tried"][:, 0]


def test_a_lone_atom_is_judged_with_the_means_that_it_must_carry():
    data = Planted(rows=16, atoms=1, rho=1)
    y = data.y + 3 * data.rng.standard_normal((16, 1))
    holed, holes = with_holes(y, 0.1)
    with pytest.warns(UserWarning, match="no better"):
        fit = spinodal.fit(holed, 1, threads=1)
    in_row_units = (fit.z - y) / np.nanstd(holed, axis=1, keepdims=True)
    assert fit.attrs["held_out"] == pytest.approx(rms(in_row_units[holes]) ** 2, rel=0.3)
    assert spinodal.fit(holed, [1, 2], threads=1).f.shape[1] == 2


@pytest.mark.parametrize("steps", [50, 100, 150])
def test_every_size_is_judged_though_the_steps_are_few(steps):
    data = Planted(rows=16, atoms=8, rho=0.25, delta=0.0025)
    fit = spinodal.fit(data.y + 3 * data.rng.standard_normal((16, 1)), [2, 4, 12], steps=steps, threads=1)
    assert fit.f.shape[1] == 12 and np.isfinite(fit.model["tried"]).all() and fit.attrs["iterations"] <= steps


def test_encode_codes_loud_samples_and_knows_nothing_of_an_unseen_row():
    data = Planted(rows=16, atoms=8, rho=0.25, delta=0.0025)
    seen = np.arange(16) != 2
    fit = spinodal.fit(np.where(seen[:, None], data.y, np.nan), 8, threads=1)
    for factor in (1, 100, 1e4):
        coded = spinodal.encode(factor * data.y[:, :50], fit, threads=1)
        assert rms((coded.z / factor - data.z[:, :50])[seen]) < np.sqrt(data.delta)
        assert np.isnan(coded.z_error[2]).all() and (coded.z_error[seen] > 0).all()


def test_a_start_keeps_the_order_of_its_atoms():
    data = Planted()
    fit = spinodal.fit(data.y, start=1e-3 * (data.f + 0.5 * data.rng.standard_normal(data.f.shape)))
    assert np.diag(data.cosines(fit.f)).min() > 0.98


def test_threads_change_nothing():
    y = Planted(samples=1200).y
    one, two = (spinodal.fit(y, 24, steps=100, threads=threads) for threads in (1, 2))
    np.testing.assert_allclose(one.x, two.x, atol=1e-9)


@pytest.fixture(scope="module")
def halves():
    """The truth, a fit of half of its samples, and the other half coded; both with holes."""
    data = Planted(samples=2000)
    y, holes = with_holes(data.y + 3, 0.25)
    fit = spinodal.fit(y[:, :1000], data.atoms + 1)
    return data, y, holes, fit, spinodal.encode(y[:, 1000:], fit)


def test_error_bars_cover_and_probabilities_come_true(halves):
    data, _, holes, *fits = halves
    for fit, part in zip(fits, [np.s_[:, :1000], np.s_[:, 1000:]]):
        deviations = (np.abs(fit.z - 3 - data.y[part]) / fit.z_error)[holes[part]]
        assert np.mean(deviations < 1) == pytest.approx(0.683, abs=0.03)
        assert np.mean(deviations < 2) == pytest.approx(0.954, abs=0.015)
        active = fit.active[data.cosines(fit.f).argmax(axis=0)]
        for low, high in [(0, 0.1), (0.1, 0.9), (0.9, 1.01)]:
            among = (low <= active) & (active < high)
            assert np.mean(data.x[part][among] != 0) == pytest.approx(active[among].mean(), abs=0.05)


def test_a_sample_is_coded_alike_in_any_company(halves):
    _, y, _, fit, coded = halves
    np.testing.assert_allclose(spinodal.encode(y[:, [1500, 1003]], fit).x, coded.x[:, [500, 3]], atol=1e-6)


@pytest.mark.parametrize("algorithm", ["adaptive", "amp", "ksvd"])
def test_encode_finds_codes_that_fill_most_of_the_rows(cli, tmp_path, algorithm):
    data = Planted(atoms=48, samples=1500, rho=0.15, delta=1e-4)
    np.save(tmp_path / "old.npy", 1e20 * data.y[:, :1200])
    np.save(tmp_path / "new.npy", 1e20 * data.y[:, 1200:])
    cli("fit", "old.npy", "--atoms", 48, "--algorithm", algorithm, "rho=0.15", "delta=1e36", "-o", "fit.h5")
    cli("encode", "new.npy", "--dictionary", "fit.h5", "-o", "codes.h5")
    with h5py.File(tmp_path / "codes.h5") as file:
        f, x = file["F"][...], file["X"][...] / 1e20
    assert rms(np.abs(x[data.cosines(f).argmax(axis=0)]) - np.abs(data.x[:, 1200:])) < 0.25 * rms(data.x)


@pytest.mark.parametrize("options, cause", [
    ({"atoms": "some"}, "or auto"), ({"atoms": [2, 0]}, "at least 1"), ({}, "--atoms is required"),
    ({"atoms": "auto", "algorithm": "ksvd"}, "needs the algorithm adaptive"),
    ({"atoms": 2, "positive_atoms": True, "learn": False}, "learn rules out"),
    ({"atoms": 2, "algorithm": "adaptive", "activation": "relu"}, "cannot serve"),
    ({"start": np.ones((2, 4))}, "must be 4 x 4"), ({"start": np.full((4, 2), np.nan)}, "missing or infinite"),
    ({"atoms": "auto", "start": np.ones((4, 2))}, "no choice"), ({"atoms": 2, "samples": "row"}, "columns or rows")])
def test_bad_options_name_their_cause(options, cause):
    with pytest.raises(spinodal.InputError, match=cause):
        spinodal.fit(np.eye(4), **options)


def test_encode_refuses_what_it_cannot_code(halves, cli, tmp_path):
    _, y, _, fit, _ = halves
    signs = spinodal.fit(np.sign(Planted(samples=40).y), 2, activation="sign", steps=5)
    broken = dataclasses.replace(fit, model=fit.model | {"X_density": -fit.model["X_density"]})
    for array, dictionary, cause in [(y[:, :5].T, fit, "transpose"), (y, signs, "linear"), (y, broken, "density"),
                                     (1e200 * y[:, :5], fit, "too large")]:
        with pytest.raises(spinodal.InputError, match=cause):
            spinodal.encode(array, dictionary)
    cli("generate", "alpha=1", "pi=2", "delta=0", "--atoms", 4, "-o", "data.h5")
    assert "not from `spinodal fit`" in cli("encode", "data.h5", "--dictionary", "data.h5", "-o", "x.h5",
                                            status=2).stderr
    assert "dictionary itself" in cli("encode", "y.npy", "--dictionary", "data.h5", "-o", "data.h5", status=2).stderr
