"""Joining results files."""
import h5py
import numpy as np
import pytest

from stored import assert_same_numbers, load

JOB = """
[vary]
snr = [10, 100]

[model]
alpha = 0.5
rho = [0.1, 0.3]
delta = "rho / snr"
eta = 0.01
pi = { from = 2, to = 4, count = 3 }

[trials]
atoms = [8, 16]
count = 4
algorithm = ["amp", "short"]
pi = 2
trace = true

[sample_complexity]
atoms = 8
count = 2
pi = { from = 1, to = 2 }

[algorithms.amp]
steps = 20

[algorithms.short]
method = "amp"
steps = 3
"""


@pytest.fixture
def run(cli, tmp_path):
    (tmp_path / "job.toml").write_text(JOB)

    def run_job(name, *overrides):
        cli("run", "job.toml", "-o", name, *(f"--set={override}" for override in overrides))
        return tmp_path / name
    return run_job


@pytest.mark.parametrize("first, second", [
    (["trials.count=2", "sample_complexity.count=1"],
     ["trials.count=2", "trials.first=2", "sample_complexity.count=1", "sample_complexity.first=1"]),
    (["trials.atoms=8"], ["trials.atoms=16", "sample_complexity=[]"]),
    (["trials.algorithm=short", "sample_complexity=[]"], ["trials.algorithm=amp"]),
    (["model.rho=0.3"], ["model.rho=0.1"]),
    (["vary.snr=10"], ["vary.snr=100"]),
    (["model.pi={from=2,to=3,count=2}"], ["model.pi=4", "trials=[]"]),
], ids=["trials", "sizes", "algorithms", "key", "variable", "ranges"])
def test_two_halves_merged_equal_the_whole_and_resume_as_it_does(run, cli, tmp_path, first, second):
    assert "is complete" in cli("merge", run("a.h5", *first), run("b.h5", *second), "-o", "both.h5").stdout
    both = tmp_path / "both.h5"
    assert_same_numbers(both, run("whole.h5"))
    assert load(both, "runs").sizes["run"] == 2
    before = both.read_bytes()
    assert run("both.h5").read_bytes() == before


def test_a_shared_trial_counts_once(run, cli, tmp_path):
    rest = ["sample_complexity=[]", "trials.count=3"]
    done = cli("merge", run("a.h5", *rest), run("b.h5", *rest, "trials.first=1"), "-o", "both.h5")
    assert "count once: 32" in done.stdout  # 2 trials, of 2 algorithms at 2 sizes and 4 points
    assert_same_numbers(tmp_path / "both.h5", run("whole.h5", "sample_complexity=[]"))


def test_points_that_no_file_has_stay_pending_and_the_merged_job_computes_them(run, cli, tmp_path):
    files = run("a.h5", "model.rho=0.1", "vary.snr=[10]"), run("b.h5", "model.rho=0.3", "vary.snr=[100]")
    assert "not complete" in cli("merge", *files, "-o", "both.h5").stdout
    (tmp_path / "both.toml").write_text(cli("status", "both.h5", "--job").stdout)
    cli("run", "both.toml")
    both, whole = tmp_path / "both.h5", run("whole.h5")
    assert load(both, "theory").equals(load(whole, "theory"))
    asked = load(both, "trials").status >= 0
    assert asked.sum() == asked.size / 2  # each table keeps to the points that it had
    np.testing.assert_array_equal(load(both, "trials").mse_x, load(whole, "trials").mse_x.where(asked))


@pytest.mark.parametrize("change, shown", [
    ("seed=2", "b.h5 was made with seed = 2, and another of the files has seed = 1"),
    ("model.eta=0.1", "eta = 0.1, and another of the files has eta = 0.01"),
    ("model.x_prior=laplace", 'x_prior = "laplace", and another of the files has x_prior = "gaussian"'),
    ("model.delta='1 / snr'", 'delta = "1/snr", and another of the files has delta = "rho/snr"'),
    ("algorithms.short.steps=4", "steps = 4 for short, and another of the files has steps = 3"),
    ("model.pi='10 * alpha'", 'pi = "10*alpha", and another of the files has pi = [2, 3, 4]'),
    ("theory.rie=true", "b.h5 was made with rie = true"),
    ("success.below=0.1", "below = 0.1"),
    ("sample_complexity.pi.to=3", "the same range of pi"),
])
def test_files_that_disagree_are_refused_with_the_difference(run, cli, tmp_path, change, shown):
    small = ["trials.count=1", "trials.atoms=8", "sample_complexity.count=1"]
    assert shown in cli("merge", run("a.h5", *small), run("b.h5", *small, change), "-o", "both.h5", status=2).stderr
    assert not (tmp_path / "both.h5").exists()


def test_a_trial_with_two_results_is_refused_unless_the_first_is_to_count(run, cli, tmp_path):
    files = run("a.h5"), run("b.h5")
    with h5py.File(files[1], "r+") as file:
        file["trials/mse_x"][(0,) * file["trials/mse_x"].ndim] = 0.125
    assert "mse_x = 0.125 in /trials at algorithm" in cli("merge", *files, "-o", "both.h5", status=2).stderr
    cli("merge", *files, "-o", "both.h5", "--keep-first")
    assert_same_numbers(tmp_path / "both.h5", files[0])


def test_merging_replaces_no_results(run, cli):
    file = run("a.h5")
    before = file.read_bytes()
    assert "holds the results of a sweep" in cli("merge", file, file, "-o", file, status=2).stderr
    assert file.read_bytes() == before
