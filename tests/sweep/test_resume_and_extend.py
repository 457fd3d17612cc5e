"""A second run on the same results file."""
import json
import sys

import h5py
import numpy as np
import pytest
import xarray as xr

from stored import assert_same_numbers, load

JOB = """
[model]
alpha = 0.5
rho = [0.1, 0.3]
delta = 1e-2
eta = 0.01
pi = [2, 4]

[trials]
atoms = 16
count = 2
algorithm = ["amp", "short"]
trace = true

[sample_complexity]
atoms = 16
pi = { from = 1, to = 2 }

[algorithms.amp]
steps = 30

[algorithms.short]
method = "amp"
steps = 3
"""
LEARNER = """
import os, sys, h5py
if os.path.exists("broken"):
    sys.exit("no licence")
with h5py.File(sys.argv[1]) as data, h5py.File(sys.argv[2], "w") as estimate:
    estimate["F"] = data["F_copy"][...]
"""
EXTERNAL = ["trials.rho=0.1", "trials.pi=2", "trials.count=1", "trials.trace=false", 'trials.algorithm=["amp", "mine"]',
            f'algorithms.mine={{ method = "external", command = ["{sys.executable}", "learner.py"] }}']


@pytest.fixture
def run(cli, tmp_path):
    (tmp_path / "job.toml").write_text(JOB)
    (tmp_path / "learner.py").write_text(LEARNER)

    def run_job(*overrides, options=(), status=0):
        return cli("run", "job.toml", *(f"--set={override}" for override in overrides), *options, status=status)
    return run_job


@pytest.fixture
def file(tmp_path):
    return tmp_path / "job.h5"


def refusal(run, file, *overrides, options=()):
    before = file.read_bytes()
    message = run(*overrides, options=options, status=2).stderr
    assert file.read_bytes() == before
    assert not list(file.parent.glob("*.bak*"))
    return message


def test_a_finished_file_is_left_as_it_is(run, file):
    run()
    before = file.read_bytes()
    run("model.rho=[0.3, 0.1, 0.1]", "model.f_rho=1.0", "success.metric=mse_x")
    assert file.read_bytes() == before


def test_an_extension_computes_only_what_is_new_and_equals_a_single_run(run, file, tmp_path):
    run()
    old = load(file, "trials")
    with h5py.File(file, "r+") as stored:
        marked = stored["theory/amp_mse_x"][0, 0, 0, 0]
        stored["theory/amp_mse_x"][0, 0, 0, 0] = 123
    more = ["model.rho=[0.1, 0.2, 0.3]", "model.pi=[2, 3, 4]", "model.observed=[0.9, 1]", "model.eta=[0, 0.01]",
            "trials.count=3", "trials.atoms=[12, 16]", 'trials.algorithm=["amp", "briefer", "short"]',
            'algorithms.briefer={ method = "amp", steps = 2 }', "sample_complexity.count=2"]
    run(*more)
    kept = load(file, "trials").seconds.sel(observed=1, eta=0.01, drop=True).sel(old.coords)
    xr.testing.assert_equal(kept, old.seconds)
    with h5py.File(file, "r+") as stored:
        assert stored["theory/amp_mse_x"][0, 0, 0, 1, 1, 0] == 123
        stored["theory/amp_mse_x"][0, 0, 0, 1, 1, 0] = marked
    run(*more, options=["-o", "once.h5"])
    assert_same_numbers(file, tmp_path / "once.h5")
    assert load(file, "runs").sizes == {"run": 2}


def test_traces_and_the_rie_can_be_added_later(run, file, tmp_path):
    model = ["model.eta=inf", "sample_complexity=[]", "trials.algorithm=short"]
    run(*model, "trials.trace=false")
    run(*model, "theory.rie=true")
    run(*model, "theory.rie=true", options=["-o", "once.h5"])
    assert_same_numbers(file, tmp_path / "once.h5")
    assert "made with rie = true, and this job has rie = false" in refusal(run, file, *model)


def test_a_job_that_would_change_or_drop_results_is_refused_with_the_difference(run, file):
    run()
    for override, difference in [
        ("seed=2", "job.h5 was made with seed = 1, and this job has seed = 2; choose another -o, or start over with"),
        ("model.x_prior=binary", 'x_prior = "gaussian", and this job has x_prior = "binary"'),
        ("model.eta=[0.1, 1]", "eta = 0.01, and this job has eta = [0.1, 1]"),
        ("model.rho=[0.1, 0.2]", "rho = [0.1, 0.3], and this job has rho = [0.1, 0.2], which would drop rho = 0.3"),
        ("trials.count=1", "count = 2, and this job has count = 1"),
        ("trials.algorithm=amp", 'would drop algorithm = "short" from /trials'),
        ("trials.trace=false", "made with trace = true at"),
        ("trials=[]", "made with [trials] at"),
        ("sample_complexity.pi.to=3", "pi_to = 2, and this job has pi_to = 3"),
        ("success.below=0.1", "below = 0.01, and this job has [success] below = 0.1"),
        ("success.metric=mse_z", 'metric = "mse_x", and this job has [success] metric = "mse_z"'),
        ("transitions.along=rho", 'along = "pi", and this job has along = "rho"'),
        ("algorithms.short.steps=4", "steps = 3 for short, and this job has steps = 4; compute those trials again with "
                                     "--redo short"),
        ("algorithms.short.learn=true", "learn = false for short, and this job has learn = true"),
        ("algorithms.short.method=l1", 'method = "amp" for short, and this job has method = "l1"'),
        ("algorithms.amp.assume.rho=0.2", "no assume.rho for amp, and this job has assume.rho = 0.2"),
    ]:
        assert difference in refusal(run, file, override)
    assert 'did you mean "short"?' in refusal(run, file, options=["--redo", "shrot"])


def test_settings_are_compared_as_values_and_one_that_the_file_lacks_has_its_default(run, file):
    settings = ["algorithms.short.tolerance=0.0001", "algorithms.short.assume.x_prior=binary", "trials.trace=false",
                "algorithms.amp.steps=1000000", "algorithms.amp.tolerance=0.5"]
    run(*settings)
    with h5py.File(file, "r+") as stored:
        stored.attrs["settings_short"] = "steps=3\nmethod='amp'\ntolerance = 1.0E-4\nassume = { x_prior = 'binary' }"
    assert "nothing to do" in run(*settings).stderr


def test_two_revisions_are_never_mixed_and_redo_recomputes_one_algorithm(run, file, tmp_path):
    run()
    with h5py.File(file, "r+") as stored:
        stored.attrs["revision_short"] = "ancient"
    assert "revision ancient of short" in refusal(run, file)
    before, old = file.read_bytes(), load(file, "trials")
    run(options=["--redo", "short"])
    assert (tmp_path / "job.h5.bak").read_bytes() == before
    same_time = load(file, "trials").seconds == old.seconds
    assert same_time.sel(algorithm="amp").all()
    assert not same_time.sel(algorithm="short").all()
    assert_same_numbers(file, tmp_path / "job.h5.bak")


def test_scores_of_another_revision_are_never_mixed_with_new_ones(run, file):
    run()
    today = load(file).attrs["score_revision"]
    with h5py.File(file, "r+") as stored:
        stored.attrs["score_revision"] = today + 1
    message = refusal(run, file)
    assert f"score_revision = {today + 1} for amp" in message and "--redo amp --redo short" in message
    assert f"score_revision = {today + 1} for short" in refusal(run, file, options=["--redo", "amp"])
    run(options=["--redo", "amp", "--redo", "short"])
    assert load(file).attrs["score_revision"] == today


def test_predictions_of_another_revision_are_computed_again_and_trials_are_kept(run, file, tmp_path):
    run()
    (tmp_path / "right.h5").write_bytes(file.read_bytes())
    with h5py.File(file, "r+") as stored:
        stored.attrs["theory_revision"] = 0
        for name in ("theory/mmse_x", "transitions/pi_it", "summary/predicted_mse_x", "traces/predicted_mse_x"):
            stored[name][...] = 123
    before = file.read_bytes()
    run()
    assert_same_numbers(file, tmp_path / "right.h5")
    xr.testing.assert_equal(load(file, "trials"), load(tmp_path / "right.h5", "trials"))
    assert (tmp_path / "job.h5.bak").read_bytes() == before


def test_bisections_of_the_first_release_are_computed_again_where_success_has_changed(run, file):
    """It judged against the second moment, which is the error without data only if X has no mean."""
    job = ["trials=[]", "model.x_mean=[0, 1]", "model.rho=0.1"]
    run(*job)
    right = load(file, "sample_complexity").pi_needed.sel(x_mean=1).values
    with h5py.File(file, "r+") as stored:
        stored.attrs["theory_revision"], stored["sample_complexity/pi_needed"][...] = 1, 123
    run(*job)
    needed = load(file, "sample_complexity").pi_needed
    assert (needed.sel(x_mean=0) == 123).all() and (needed.sel(x_mean=1).values == right).all()


def test_a_metric_may_be_named_where_it_was_the_default(run, file):
    theory_only = ["trials=[]", "sample_complexity=[]"]
    run(*theory_only)
    run(*theory_only, "model.eta=[0.01, inf]", "success.metric=mse_x")
    assert load(file).attrs["success_metric"] == "mse_x"
    assert 'this job has [success] metric = "mse_f"' in refusal(run, file, *theory_only, "model.eta=[0.01, inf]")


def test_redo_drops_an_algorithm_that_the_job_no_longer_names(run, file, tmp_path):
    run()
    run("trials.algorithm=amp", options=["--redo", "short"])
    xr.testing.assert_equal(load(file, "trials"), load(tmp_path / "job.h5.bak", "trials").sel(algorithm=["amp"]))


def test_fresh_starts_over_and_keeps_the_old_file(run, file, tmp_path):
    run()
    before = file.read_bytes()
    run("seed=2", options=["--fresh"])
    assert (tmp_path / "job.h5.bak").read_bytes() == before
    assert load(file).attrs["seed"] == 2
    assert load(file, "runs").sizes == {"run": 1}


def test_a_failed_task_is_recorded_and_tried_again(run, cli, file, tmp_path):
    (tmp_path / "broken").touch()
    assert "no licence" in run(*EXTERNAL, status=1).stdout
    failures = load(file, "failures", "netcdf4")
    assert 'algorithm = "mine"' in failures.task.item()
    assert "no licence" in failures.message.item()
    assert load(file, "trials").status.sel(algorithm="mine") == 3
    status = json.loads(cli("status", "job.h5", "--json").stdout)
    assert (status["complete"], status["failed"], status["total"] - status["done"]) == (False, 1, 1)

    # An algorithm without results may still be mended.
    (tmp_path / "broken").unlink()
    (tmp_path / "learner.py").write_text(LEARNER + "# mended\n")
    run(*EXTERNAL)
    assert load(file, "failures").sizes == {"failure": 0}
    assert load(file, "trials").mse_f.sel(algorithm="mine").item() == pytest.approx(0.01, rel=0.5)

    run(*EXTERNAL, "algorithms.mine.timeout=1000")
    longer = f'algorithms.mine.command=["{sys.executable}", "-u", "learner.py"]'
    assert '", "-u", "learner.py"]; compute those' in refusal(run, file, *EXTERNAL, longer)
    (tmp_path / "learner.py").write_text(LEARNER + "# changed\n")
    assert "--redo mine" in refusal(run, file, *EXTERNAL)


def truncate(file):
    file.write_bytes(file.read_bytes()[:20000])


def flip_a_stored_bit(file):
    with h5py.File(file) as stored:
        errors = stored["trials/mse_x"][...].tobytes()
    content = bytearray(file.read_bytes())
    content[content.index(errors)] ^= 1
    file.write_bytes(content)


def remove_a_variable(file):
    with h5py.File(file, "r+") as stored:
        del stored["theory/amp_mse_x"]


def raise_the_format(file):
    with h5py.File(file, "r+") as stored:
        stored.attrs["format_version"] = 2


def write_other_hdf5(file):
    with h5py.File(file, "w") as stored:
        stored["Y"] = np.zeros(3)


@pytest.mark.parametrize("spoil, verdict, even_fresh", [
    (truncate, "is damaged", True), (flip_a_stored_bit, "is damaged", False), (remove_a_variable, "is damaged", False),
    (raise_the_format, "newer format", True), (write_other_hdf5, "foreign", True),
    (lambda file: file.write_text("notes"), "not an HDF5 file", True)])
def test_a_file_that_is_not_ours_or_not_whole_is_named_and_kept(run, cli, file, spoil, verdict, even_fresh):
    run()
    spoil(file)
    assert verdict in refusal(run, file)
    if even_fresh:
        assert verdict in refusal(run, file, options=["--fresh"])
        assert verdict in cli("status", "job.h5", status=2).stderr
