"""Jobs whose grid is more than a product of the model's numbers."""
import json
import sys

import numpy as np
import pytest

from stored import assert_same_numbers, load

TIED = """
[vary]
snr = [100, 1e4]
k = 4

[model]
alpha = [0.5, 1]
rho = [0.1, 0.2]
pi = "k * alpha"
delta = "rho / snr"
x_prior = ["gaussian", "laplace"]
"""
KNOWN = """
[model]
alpha = 0.8
rho = 0.2
delta = 1e-4
eta = 0
"""


@pytest.fixture
def run(cli, tmp_path):
    def run_job(text, *overrides, name="job", status=0):
        (tmp_path / f"{name}.toml").write_text(text)
        done = cli("run", f"{name}.toml", *(f"--set={override}" for override in overrides), status=status)
        return done.stderr if status else tmp_path / f"{name}.h5"
    return run_job


@pytest.fixture
def solve(cli):
    def solved(*flags, **keys):
        return json.loads(cli("solve", "--json", *flags, *(f"{key}={value}" for key, value in keys.items())).stdout)
    return solved


def number(value):
    return np.nan if value is None else float(value)


def points(dataset, variable):
    for index in np.ndindex(dataset[variable].shape):
        yield dataset.isel(dict(zip(dataset[variable].dims, index)))


@pytest.mark.parametrize("engine", ["h5netcdf", "netcdf4"])
def test_a_derived_key_is_a_coordinate_on_the_axes_that_it_depends_on(run, engine):
    theory = load(run(TIED), "theory", engine)
    assert theory.amp_mse_x.dims == ("alpha", "rho", "x_prior", "snr")
    assert list(theory.x_prior.values) == ["gaussian", "laplace"] and theory.attrs["k"] == 4
    assert theory.coords["delta"].dims == ("rho", "snr") and theory.delta.attrs["formula"] == "rho / snr"
    np.testing.assert_array_equal(theory.coords["delta"], [[1e-3, 1e-5], [2e-3, 2e-5]])
    np.testing.assert_array_equal(theory.coords["pi"], [2, 4])


def test_a_tied_sweep_equals_solve_at_each_point(run, solve):
    file = run(TIED)
    lines = load(file, "transitions")
    for point in points(load(file, "theory"), "status"):
        alpha, rho, snr, prior = (point[key].item() for key in ("alpha", "rho", "snr", "x_prior"))
        expected = solve(alpha=alpha, rho=rho, pi=4 * alpha, delta=f"{rho / snr:.12g}", x_prior=prior)
        line = lines.sel(alpha=alpha, rho=rho, snr=snr, x_prior=prior)
        for found, names in ((point, ["amp_mse_x", "mmse_f", "phase"]), (line, ["pi_amp", "pi_it_recovery"])):
            np.testing.assert_equal([found[name].item() for name in names], [number(expected[name]) for name in names])
        assert list(line.amp_jumps.dropna("jump").values) == expected["amp_jumps"]


def test_a_line_runs_through_the_variables_that_only_its_key_needs(run, solve):
    file = run(TIED, "vary.k=[3, 5, 8]", "model.x_prior=gaussian")
    assert load(file, "transitions").pi_amp.dims == ("alpha", "rho", "snr")
    found = load(file, "theory").amp_mse_f.sel(alpha=1, rho=0.2, snr=100)
    assert list(found.values) == [solve(alpha=1, rho=0.2, delta=2e-3, pi=pi)["amp_mse_f"] for pi in (3, 5, 8)]


def test_thresholds_follow_the_formulas_that_depend_on_their_key(run):
    file = run(TIED, "transitions.along=alpha", "model.delta=0", "vary={k=2}", "model.x_prior=gaussian")
    lines = load(file, "transitions")
    np.testing.assert_allclose(lines.alpha_it.squeeze(), lines.rho + 1 / 2, rtol=1e-9)  # pi = alpha / (alpha - rho)
    assert "pi" not in lines.variables


def test_along_a_variable_thresholds_cover_its_range_and_follow_it_when_it_grows(run, solve):
    job = "vary.snr = [1, 2]\ntransitions.along = 'snr'\nmodel = {alpha = 0.5, rho = 0.2, pi = 4, delta = 'rho / snr'}"
    assert load(run(job), "transitions").snr_amp_recovery.item() == np.inf
    line = load(run(job, "vary.snr=[1, 2, 1e6, inf]"), "transitions")
    expected = solve("--along", "delta", alpha=0.5, rho=0.2, pi=4)
    assert line.attrs["easier"] == "up" and line.attrs["along_to"] == 1e6
    for name in ("amp", "it", "amp_recovery"):
        assert line[f"snr_{name}"].item() == pytest.approx(0.2 / expected[f"delta_{name}"], rel=1e-8)


def test_a_variable_has_the_direction_of_the_keys_that_follow_it_on_every_line(run):
    job = "[model]\nalpha = 0.5\nrho = 0.2\npi = [1, 4]\n"
    tied = job + "delta = 'noise'\n[vary]\nnoise = [1e-9, 10]\n[transitions]\nalong = 'noise'"
    found = load(run(tied), "transitions")
    expected = load(run(job + "delta = 1\n[transitions]\nalong = 'delta'", name="plain"), "transitions")
    assert found.attrs["easier"] == "down"
    for name in ("amp", "detect", "counting", "amp_recovery"):
        np.testing.assert_allclose(found[f"noise_{name}"], expected[f"delta_{name}"], rtol=1e-8)


def test_a_grid_without_a_second_axis_is_stored_shown_and_resumed(run, cli):
    job = "transitions.along = 't'\nmodel = { alpha = 't', rho = 't / 10', pi = '2 * t', delta = '0 * t' }"
    file = run(job, "vary.t=[0.5, 1]")
    assert load(file, "transitions").t_it.item() == pytest.approx(1 / 1.8, rel=1e-9)  # 2 t = 1 / (1 - 1/10)
    assert json.loads(cli("status", file, "--json").stdout)["t_it"] == [pytest.approx(1 / 1.8, rel=1e-9)]
    assert load(run(job, "vary.t=[0.5, 1, 2]"), "theory").status.values.tolist() == [0, 0, 0]


def test_a_tied_file_grows_by_words_ranges_and_variables_into_the_whole_one(run, cli):
    more = ["vary.snr=[100, { from = 200, to = 400, count = 3 }, 1e4]",
            "model.x_prior=['gaussian', 'laplace', 'binary']"]
    run(TIED, "model.x_prior=laplace")
    file = run(TIED, *more)
    assert_same_numbers(file, run(TIED, *more, name="whole"))
    status = json.loads(cli("status", file, "--json").stdout)
    assert set(status["x_prior"]) == {"gaussian", "laplace", "binary"} and status["delta"][0] == 1e-3
    refusal = run(TIED, *more, "model.delta='2*rho/snr'", status=2)
    assert 'delta = "rho/snr", and this job has delta = "2*rho/snr"' in refusal
    assert "k = 4, and this job has k = 5" in run(TIED, *more, "vary.k=5", status=2)


def test_an_assumed_key_and_a_setting_are_swept_through_variables(run):
    trials = KNOWN + "[trials]\natoms = 32\ncount = 2\n"
    swept = trials + "algorithm = ['amp', 'wrong']\n[vary]\nr = [0.5, 2]\nn = [2, 5]\n" \
                     "[algorithms.wrong]\nmethod = 'amp'\nsteps = 'n'\nassume = { rho = 'r * rho' }"
    run(trials)  # a file without the variables takes them on
    found = load(run(swept), "trials")
    assert (found.status >= 0).all()
    for r, n in ((0.5, 5), (2, 2)):
        settings = f"[algorithms.amp]\nsteps = {n}\nassume = {{ rho = {r * 0.2} }}"
        plain = load(run(trials + settings, name=f"plain{n}"), "trials")
        np.testing.assert_array_equal(found.mse_x.sel(algorithm="wrong", r=r, n=n).squeeze(), plain.mse_x.squeeze())
    assert "--redo wrong" in run(swept, "algorithms.wrong.steps='2 * n'", status=2)


def test_an_algorithm_that_does_not_use_a_variable_runs_once_for_all_its_values(run, cli, tmp_path):
    job = KNOWN + "[trials]\natoms = 16\ncount = 2\nalgorithm = ['amp', 'wrong']\ntrace = true\n" \
                  "[vary]\nk = [1, 2, 3]\n[algorithms.wrong]\nmethod = 'amp'\nassume = { rho = 'k * rho' }"
    whole = run(job, name="whole")
    seconds = load(whole, "trials").seconds
    assert [len(set(seconds.sel(algorithm=name).values.flat)) for name in ("amp", "wrong")] == [2, 6]

    parts = run(job, "trials.algorithm=amp", name="amp"), run(job, "trials.algorithm=wrong", name="wrong")
    cli("merge", *parts, "-o", "both.h5")
    assert_same_numbers(tmp_path / "both.h5", whole)

    before = load(run(job, "vary.k=4"), "trials").seconds.sel(algorithm="amp")
    cli("run", "whole.toml", "-o", "job.h5", "--redo", "wrong")
    assert_same_numbers(tmp_path / "job.h5", whole)
    assert set(load(tmp_path / "job.h5", "trials").seconds.sel(algorithm="amp").values.flat) == set(before.values.flat)


@pytest.mark.parametrize("name", ["mse_x", "success", "jump", "status", "pi_amp"])
def test_a_variable_cannot_take_a_name_that_the_file_needs(run, name):
    job = f"[vary]\n{name} = [1, 2]\n[model]\nalpha = '{name}'\ndelta = 0.1\npi = 2\n[trials]\natoms = 8"
    assert f"{name} has a meaning of its own" in run(job, status=2)


@pytest.mark.parametrize("key, span, harder", [("alpha", (0.1, 2), -1), ("rho", (0.02, 1), 1)])
def test_a_bisection_along_any_key_ends_on_a_success_beside_a_failure(run, key, span, harder):
    job = KNOWN + f"[sample_complexity]\natoms = 64\ncount = 2\nalong = '{key}'\n"
    found = load(run(job + f"{key} = {{ from = {span[0]}, to = {span[1]} }}"), "sample_complexity")
    assert found.attrs["easier"] == ("up" if harder < 0 else "down") and key not in found.dims
    needed = found[f"{key}_needed"].values.ravel()
    assert found[f"{key}_median"].item() == needed.mean()
    lattice = [float(f"{value:.12g}") for value in np.geomspace(*span, 65 if key == "alpha" else 129)]
    for trial, value in enumerate(needed):
        tried, = (i for i, each in enumerate(lattice) if value == (round(64 * each) / 64 if key == "alpha" else each))
        pair = [lattice[tried], lattice[tried + harder]]
        checked = run(KNOWN + f"[trials]\natoms = 64\nfirst = {trial}\n{key} = {pair}", name=f"check{trial}")
        assert list(load(checked, "summary").success.sel({key: pair}).values.ravel()) == [1, 0]


def test_a_bisection_along_a_variable_goes_the_way_of_its_keys_and_marks_a_range_that_fails(run):
    job = "[vary]\nsigma = 0.01\n[model]\nalpha = 0.8\nrho = 0.2\neta = 0\ndelta = 'sigma^2'\n" \
          "[sample_complexity]\natoms = 32\nalong = 'sigma'\nsigma = { from = 2, to = 4 }\n"
    assert 'easier = "up" or "down"' in run(job, "model.alpha='sigma'", status=2)
    assert load(run(job), "sample_complexity").sigma_needed.item() == 0


def test_what_else_a_learner_reports_is_kept_summarised_and_resumed(run, tmp_path):
    (tmp_path / "learner.py").write_text(
        "import sys, h5py\n"
        "with h5py.File(sys.argv[1]) as data, h5py.File(sys.argv[2], 'w') as estimate:\n"
        "    estimate['F'] = data['F_copy'][...]\n"
        "    estimate.attrs['extra_rows'] = len(data['Y'])\n")
    job = KNOWN + "[trials]\natoms = 10\nalgorithm = ['amp', 'mine']\n" \
                  f"[algorithms.mine]\nmethod = 'external'\ncommand = ['{sys.executable}', 'learner.py']"
    run(job)
    file = run(job, "trials.atoms=[10, 20]")
    np.testing.assert_array_equal(load(file, "trials").extra_rows.squeeze(), [[np.nan, np.nan], [8, 16]])
    assert list(load(file, "summary").extra_rows_mean.sel(algorithm="mine").values.ravel()) == [8, 16]


OWN = """
[vary]
w = [0.1, 0.3]

[model]
alpha = 2
rho = 1
delta = 0.01
eta = 0
x_prior = ["gaussian", "two-scale"]

[priors.two-scale]
weights = ["1 - w", "w"]
variances = [0.01, [4, 9]]

[trials]
atoms = 16
"""


def test_the_numbers_of_a_users_prior_are_swept_resumed_and_merged(run, cli, solve, tmp_path):
    whole = run(OWN, name="whole")
    found = load(whole, "theory").mmse_x.sel({"x_prior": "two-scale", "w": 0.3, "priors.two-scale.variances.1": 9})
    keys = {"priors.p.weights": [0.7, 0.3], "priors.p.variances": [0.01, 9]}
    assert found.item() == solve(alpha=2, rho=1, delta=0.01, eta=0, x_prior="p", **keys)["mmse_x"]

    halves = [run(OWN, f"priors.two-scale.variances=[0.01, [{large}]]", name=f"half{large}") for large in (4, 9)]
    cli("merge", *halves, "-o", "both.h5")
    assert_same_numbers(tmp_path / "both.h5", whole)
    run(OWN, "model.x_prior=gaussian")
    assert_same_numbers(run(OWN), whole)
    assert "variances.0 = 0.01, and this job" in run(OWN, "priors.two-scale.variances=[0.02, [4, 9]]", status=2)
