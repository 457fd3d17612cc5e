"""A file that the first release wrote stays usable.

format-1/results.h5 is never made again. Its last run was stopped with two trials of the external algorithm `copy`
pending and one failed. That algorithm's revision is a hash of format-1/learner, so it outlives any change to `amp`.
"""
import json
import os
import shutil
import sys
from pathlib import Path

import h5py
import numpy as np
import pytest
import xarray as xr

from stored import COMPUTED, load

OLD = Path(__file__).parent / "format-1" / "results.h5"
PI_AMP = [2.042903840, 3.871070303]  # at rho = 0.1 and 0.2, from an independent solver


@pytest.fixture
def file(tmp_path, monkeypatch):
    shutil.copytree(OLD.parent, tmp_path, dirs_exist_ok=True)
    (tmp_path / "job.toml").write_text(load(OLD).attrs["job"])
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    return tmp_path / OLD.name


def assert_kept(file, group, **selection):
    """Every cell that was finished is there as it was, timings included."""
    old = load(OLD, group).sel(selection)
    new = load(file, group).sel(old.coords)[list(old)]
    finished = old.status.isin([0, 1, 2])
    assert finished.any()
    xr.testing.assert_equal(new.where(finished), old.where(finished))


def test_it_opens(cli):
    for group in (None, *COMPUTED, "runs", "failures"):
        xr.testing.assert_equal(load(OLD, group), load(OLD, group, "netcdf4"))
    assert load(OLD, "trials").status.sel(algorithm="copy").squeeze().values.tolist() == [0, 3, -1, -1]
    status = json.loads(cli("status", OLD, "--json").stdout)
    assert (status["complete"], status["done"], status["total"], status["failed"]) == (False, 10, 13, 1)
    assert status["pi_amp"] == pytest.approx(PI_AMP, rel=1e-8)


def test_it_resumes_and_extends_once_its_built_in_algorithm_is_redone(cli, file):
    cli("run", "job.toml", "-o", file, "--redo", "amp")
    assert load(file).attrs["complete"] == 1
    cli("run", "job.toml", "-o", file, "--set", "model.rho=[0.1, 0.15, 0.2]", "--set", "trials.count=5")
    assert (load(file, "trials").status >= 0).all()
    assert load(file, "transitions").pi_amp.squeeze().values[[0, 2]] == pytest.approx(PI_AMP, rel=1e-8)
    assert load(file, "runs").sizes["run"] == load(OLD, "runs").sizes["run"] + 2
    for group in ("trials", "sample_complexity"):
        assert_kept(file, group, algorithm=["copy"])


def test_all_is_kept_where_the_revisions_agree_and_its_seed_still_gives_its_instances(cli, file, tmp_path):
    cli("run", "job.toml", "-o", "today.h5")
    errors = [load(path, "trials").mse_f.sel(algorithm="copy", trial=0).item() for path in (OLD, tmp_path / "today.h5")]
    np.testing.assert_allclose(*errors, rtol=1e-6)

    with h5py.File(file, "r+") as stored, h5py.File(tmp_path / "today.h5") as today:
        stored.attrs.update({name: today.attrs[name] for name in ("revision_amp", "settings_amp", "theory_revision")})
    cli("run", "job.toml", "-o", file)
    for group in ("theory", "trials", "traces", "sample_complexity"):
        assert_kept(file, group)
    assert load(file, "transitions").equals(load(tmp_path / "today.h5", "transitions"))  # with the newer variables


def test_it_opens_with_values_outside_the_ranges_of_today(cli, file):
    with h5py.File(file, "r+") as stored:
        for group in stored.values():
            if "eta" in group.attrs:
                group.attrs["eta"] = 1e-15
        assert stored["theory"].attrs["eta"] == 1e-15
    assert "Mean errors of trials" in cli("status", file).stdout
