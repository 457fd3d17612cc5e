"""The sampler as a job sees it."""
import numpy as np
import xarray as xr

JOB = """
[model]
alpha = 2
pi = 4
rho = 0.2
delta = 1e-3

[trials]
atoms = [16]
start = ["informed"]
algorithm = ["gibbs", "rie"]
"""


def test_the_results_hold_the_autocorrelation_time_of_a_chain(cli, tmp_path):
    (tmp_path / "job.toml").write_text(JOB)
    cli("run", "job.toml")
    trials = xr.load_dataset(tmp_path / "job.h5", group="trials", engine="h5netcdf").squeeze()
    chain = trials.sel(algorithm="gibbs")
    assert chain.status == 0
    assert 1 <= chain.autocorrelation_time < 0.02 * chain.iterations
    assert np.isnan(trials.autocorrelation_time.sel(algorithm="rie"))


def test_a_model_that_cannot_be_sampled_is_refused_before_any_work(cli, tmp_path):
    (tmp_path / "job.toml").write_text(JOB.replace("delta = 1e-3", "delta = [0, 1e-3]"))
    message = cli("run", "job.toml", status=2).stderr
    assert "job.toml:11" in message and "gibbs needs noise" in message
    assert not (tmp_path / "job.h5").exists()
