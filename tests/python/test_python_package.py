"""Reading, slicing, exporting and extrapolating results, and calling the program."""
import builtins
import csv
import errno
import io
import math
import os
import pickle
import subprocess
import sys

import h5py
import numpy as np
import pytest
import xarray as xr
from conftest import ROOT

import spinodal

NAME = '=cmd|"a,b" $x^'
JOB = f"""
[model]
alpha = 0.5
rho = [0.1, 0.2, 0.32]
delta = [0, 0.00316227766]
pi = [2, 4, 6]
[[trials]]
atoms = [8]
count = 2
rho = [0.1]
delta = [0.00316227766]
pi = [4, 6]
algorithm = ['{NAME}']
[[trials]]
atoms = [12]
count = 1
rho = [0.1]
delta = [0.00316227766]
pi = [4]
algorithm = ['{NAME}']
[algorithms.'{NAME}']
method = "amp"
steps = 20
"""


@pytest.fixture
def results(cli, tmp_path):
    (tmp_path / "job.toml").write_text(JOB)
    cli("run", "job.toml")
    with spinodal.open(tmp_path / "job.h5") as opened:
        yield opened


def export(folder, *words, status=0):
    done = subprocess.run([sys.executable, ROOT / "tools/spinodal-export", "job.h5", *words], cwd=folder,
                          capture_output=True, text=True)
    assert done.returncode == status, done.stderr
    return list(csv.DictReader(io.StringIO(done.stdout))) if status == 0 else done.stderr


def test_groups_are_datasets_that_outlast_a_new_file(cli, results):
    cli("run", "job.toml", "--fresh", "--set", "model.alpha=1")
    assert results.complete
    assert results.transitions.pi_amp.sel(rho=0.2, delta=0).item() == pytest.approx(3.841957986, rel=1e-8)
    assert results.trials.seconds.dtype == float
    with pytest.raises(AttributeError, match="theory"):
        results.sample_complexity


def test_datasets_can_be_pickled_and_closed_one_by_one(tmp_path, results):
    results.theory.close()
    results.select(rho=0.1).close()
    stored = xr.load_dataset(tmp_path / "job.h5", group="trials", decode_timedelta=False)
    xr.testing.assert_identical(pickle.loads(pickle.dumps(results.trials)), stored)
    xr.testing.assert_identical(pickle.loads(pickle.dumps(results.select(rho=0.1))).trials, stored)


@pytest.mark.parametrize("good_reads", [0, 3, 40, 200])
def test_a_file_that_another_host_replaces_is_read_again(tmp_path, results, monkeypatch, good_reads):
    """As on NFS, where every read of a file fails once another host has renamed a new one over it."""
    class Replaced(io.FileIO):
        reads = 0

        def readinto(self, buffer):
            self.reads += 1
            if self.reads > good_reads:
                raise OSError(errno.ESTALE, os.strerror(errno.ESTALE))
            return super().readinto(buffer)

    file = tmp_path / "job.h5"
    streams, stale = [io.FileIO(file), Replaced(file)], [Replaced(file) for _ in range(5)]
    with monkeypatch.context() as patch:
        patch.setattr(builtins, "open", lambda *_: streams.pop())
        again = spinodal.open(file)
        assert not streams
        patch.setattr(builtins, "open", lambda *_: stale.pop())
        with pytest.raises(spinodal.InputError, match="cannot read .*: Stale file handle"):
            spinodal.open(file)
    file.write_bytes(b"")
    xr.testing.assert_identical(again.trials, results.trials)


def test_a_slice_has_the_value_that_was_asked_for_or_nothing(results):
    part = results.select(delta="0.003162", rho=[0.2, 0.32])
    assert part.theory.delta.values.tolist() == [0.00316227766] and part.theory.rho.values.tolist() == [0.2, 0.32]
    assert "trials" not in part and "trials" in results.select(rho=0.1, eta=math.inf)
    for choice, cause in [({"pi": 4.0039}, "nearest"), ({"roh": 0.2}, "no axis"),
                          ({"algorithm": "amp"}, "choose from")]:
        with pytest.raises(spinodal.InputError, match=cause):
            results.select(**choice)


def test_other_files_are_named_for_what_they_are(tmp_path):
    (tmp_path / "text.h5").write_text("text")
    h5py.File(tmp_path / "foreign.h5", "w").close()
    with h5py.File(tmp_path / "newer.h5", "w") as file:
        file.attrs["format_version"] = 99
    for name, cause in [("absent", "No such file"), ("text", "not an HDF5"), ("foreign", "not a results"),
                        ("newer", "99")]:
        with pytest.raises(spinodal.InputError, match=cause):
            spinodal.open(tmp_path / f"{name}.h5")


def test_a_file_from_a_newer_hdf5_is_not_called_damaged():
    with pytest.raises(spinodal.InputError, match="a newer HDF5|not a results file"):
        spinodal.open(ROOT / "tests/store/from-hdf5-2.h5")


def test_export_keeps_every_digit_and_keeps_names_as_text(tmp_path, results):
    rows = export(tmp_path, "--group", "trials")
    assert [(row["atoms"], row["pi"], row["trial"]) for row in rows] == [
        ("8", "4.0", "0"), ("8", "4.0", "1"), ("8", "6.0", "0"), ("8", "6.0", "1"), ("12", "4.0", "0")]
    assert {row["algorithm"] for row in rows} == {"'" + NAME}
    stored = results.trials.mse_x.values[results.trials.status.values >= 0]
    assert [float(row["mse_x"]) for row in rows] == stored.tolist()

    rows = export(tmp_path, "--group", "/transitions", "--select", "delta=0")
    assert [float(row["pi_amp"]) for row in rows] == pytest.approx([2.038768649, 3.841957986, math.inf], rel=1e-8)
    assert export(tmp_path, "--group", "failures") == []
    assert "choose from" in export(tmp_path, "--group", "theroy", status=2)


def test_solve_gives_numbers_where_json_has_stand_ins():
    point = spinodal.solve(alpha=0.5, rho=0.2, delta=1e-4, pi=np.float64(4))
    assert point["amp_mse_x"] == pytest.approx(1.975497639e-4)
    assert spinodal.solve(alpha=0.5, rho=0.32, delta=0)["pi_amp"] == math.inf
    assert math.isnan(spinodal.solve(alpha=0.5, rho=0.2, delta=1e-2)["pi_amp"])
    assert spinodal.solve(along="alpha", rho=0.2, delta=0, eta=0)["alpha_amp"] == pytest.approx(0.3554108)
    with pytest.raises(spinodal.InputError, match="must lie in"):
        spinodal.solve(alpha=0.5, rho=1.2, delta=0)


def summary_of(sizes, means, sems, diverged=0):
    """Results with a point for each row of the means."""
    axes = ("pi", "atoms")
    summary = xr.Dataset({"mse_x_mean": (axes, means), "mse_x_sem": (axes, np.broadcast_to(sems, np.shape(means))),
                          "predicted_mse_x": (axes, np.full(np.shape(means), 0.03))}, {"atoms": sizes})
    summary = summary.assign(status=0, count=2, diverged=diverged)
    return spinodal.Results({"summary": summary}, {})


def test_extrapolation_is_the_weighted_fit_against_one_over_size():
    sizes, sems = np.array([64, 128, 256, 512]), np.array([4e-3, 2e-3, 1e-3, 1e-3])
    means = np.array([0.045, 0.0358, 0.0333, 0.0305])
    fits = spinodal.extrapolate(summary_of(sizes, [means, [np.nan, np.nan, 1, 1], [np.nan, *means[1:]]], sems))
    (slope, limit), covariance = np.polyfit(1 / sizes, means, 1, w=1 / sems, cov="unscaled")
    chi2 = np.sum(((means - limit - slope / sizes) / sems) ** 2)
    fit = {name.removeprefix("mse_x_"): value.item() for name, value in fits.isel(pi=0).items()}
    assert fit == pytest.approx({
        "limit": limit, "slope": slope, "limit_sem": covariance[1, 1] ** 0.5, "sizes": 4, "chi2": chi2,
        "p_value": math.exp(-chi2 / 2), "predicted": 0.03, "distance": limit - 0.03,
        "sigmas": (limit - 0.03) / covariance[1, 1] ** 0.5})
    assert np.isnan(fits.mse_x_limit[1])
    assert fits.mse_x_limit[2] == pytest.approx(np.polyfit(1 / sizes[1:], means[1:], 1, w=1 / sems[1:])[1])
    with pytest.warns(UserWarning, match="leave out trials that diverged"):
        spinodal.extrapolate(summary_of(sizes, [means], sems, diverged=1))
    with pytest.raises(spinodal.InputError, match="3 or more sizes"):
        spinodal.extrapolate(summary_of(sizes[:2], [means[:2]], sems[:2]))


def test_a_negative_limit_comes_with_a_warning():
    sizes = np.array([16, 32, 64])
    with pytest.warns(UserWarning, match="at 1 point, mse_x_limit is negative"):
        fits = spinodal.extrapolate(summary_of(sizes, [1 / sizes - 0.01, 1 / sizes + 0.01], 1e-3))
    assert fits.mse_x_limit.values == pytest.approx([-0.01, 0.01])


def test_scatter_beyond_the_error_bars_widens_the_limit_and_shows_in_the_quality():
    sizes, means = np.array([16, 32, 64, 128, 256]), np.array([0.05, 0.06, 0.04, 0.045, 0.03])
    fit = spinodal.extrapolate(summary_of(sizes, [means], 1e-4))
    _, covariance = np.polyfit(1 / sizes, means, 1, cov=True)
    assert fit.mse_x_limit_sem.item() == pytest.approx(covariance[1, 1] ** 0.5)
    assert fit.mse_x_p_value.item() < 1e-9
