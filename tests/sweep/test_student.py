"""[student] in a job: its axes, its group, its thresholds and its trials."""
import json

import numpy as np
import pytest

import spinodal
from spinodal import plot
from spinodal.caveats import caveats

MODEL = "[model]\neta = 0\nalpha = 0.5\nrho = 0.2\ndelta = 0.01\n"
PLANE = MODEL + """[student]
rho = [0.1, 0.3]
delta = [0.002, 0.05]
[transitions]
along = "student.delta"
"""
TRIALS = "[trials]\natoms = [256]\npi = 0.25\n"


@pytest.fixture
def run(cli, tmp_path):
    def run_job(text, *words, name="job"):
        (tmp_path / f"{name}.toml").write_text(text)
        cli("run", f"{name}.toml", *words)
        return spinodal.open(tmp_path / f"{name}.h5")
    return run_job


def test_the_students_keys_are_axes_with_thresholds_and_trials(run, cli):
    results = run(PLANE + TRIALS + 'algorithm = ["amp", "gibbs"]\n[algorithms.amp]\nsteps = 150\n'
                  "[algorithms.gibbs]\nsteps = 4\n")
    wrong = {"student_rho": 0.1, "student_delta": 0.002}
    point = results.student.sel(wrong).squeeze()
    assert [point.mse_x.item(), point.informed_replicon.item()] == pytest.approx([0.05195115088, 1.304581245])
    assert results.student.unstable.squeeze().values.tolist() == [[1, 0], [0, 0]]
    assert np.ptp(results.theory.mmse_x.values) == 0 and (results.student.mse_x > results.theory.mmse_x).all()
    assert results.transitions.student_delta_rsb.sel(student_rho=0.1).item() == pytest.approx(0.005873128295)

    amp, gibbs = (results.summary.sel(algorithm=name).squeeze() for name in ("amp", "gibbs"))
    assert amp.student_mse_x.sel(wrong).item() == pytest.approx(0.05195115088)
    assert (amp.student_unstable.sel(wrong), amp.at_rest_mean.sel(wrong)) == (1, 0)
    calm = amp.sel(student_rho=0.3, student_delta=0.05)
    assert calm.at_rest_mean == 1 and calm.mse_x_mean.item() == pytest.approx(calm.student_mse_x.item(), rel=0.1)
    assert amp.predicted_mse_x.values == pytest.approx(results.theory.amp_mse_x.values.flat[0])
    assert gibbs.student_mse_x.isnull().all() and np.ptp(gibbs.mse_x_mean.values) == 0

    assert "unstable at" in cli("status", "job.h5").stdout
    assert json.loads(cli("status", "job.h5", "--json").stdout)["students_done"] == 4
    assert any("unstable" in text for text in caveats(results))
    for draw in (plot.student_map, plot.student_curves):
        ax = draw(results.select(student_rho=0.1) if draw is plot.student_curves else results)
        assert {"unstable solution"} <= set(ax.get_legend_handles_labels()[1])
        assert any(label.startswith("MMSE") for label in ax.get_legend_handles_labels()[1])


def test_a_students_sweep_is_extended_and_merged_and_not_mixed_with_another(run, cli, tmp_path):
    whole = run(PLANE, name="whole")
    run(PLANE, "--set", "student.rho=[0.1]")
    assert run(PLANE).student.identical(whole.student)
    assert "student_beta" in cli("run", "job.toml", "--set", "student.beta=2", status=2).stderr
    for name, rho in (("a", 0.1), ("b", 0.3)):
        run(PLANE, "--set", f"student.rho=[{rho}]", name=name)
    cli("merge", "a.h5", "b.h5", "-o", "both.h5")
    both = spinodal.open(tmp_path / "both.h5")
    assert both.complete and both.student.equals(whole.student) and both.transitions.equals(whole.transitions)


def test_words_lists_and_formulas_of_a_student(run):
    results = run(MODEL + '[student]\nrho = 0.1\ndelta = "delta / 5"\nparisi = "equilibrium"\n', name="broken")
    assert abs(results.student.complexity.item()) < 1e-9 and 0 < results.student.parisi_used.item() < 1

    results = run('[model]\neta = 0\nalpha = 0.8\nrho = 0.2\ndelta = 0.02\nx_prior = "binary"\n[student]\n'
                  'x_prior = ["gaussian"]\nlearn = ["rho", "delta", "x_variance"]\n' + TRIALS, name="em")
    assert results.student.learned_rho.item() == pytest.approx(0.3768269443)
    assert results.trials.extra_learned_rho.item() == pytest.approx(0.3768269443, rel=0.1)

    results = run(MODEL + '[vary]\nk = [0.1, 2]\n[student]\nrho = 0.1\ndelta = "k * delta"\n'
                  '[transitions]\nalong = "k"\n', name="tied")
    assert results.transitions.k_rsb.item() == pytest.approx(0.5873128295)

    results = run(MODEL + "[student]\n", name="matched")
    assert results.student.mse_x.item() == pytest.approx(results.theory.mmse_x.item(), rel=1e-8)


def test_random_labels_are_swept_and_tried(run):
    results = run('[model]\neta = 0\nalpha = [0.3]\ndelta = inf\nactivation = "sign"\n[student]\ndelta = 0\n'
                  'x_prior = "binary"\n[transitions]\nalong = "alpha"\n' + TRIALS + "trace = true\n")
    assert results.transitions.alpha_zero_entropy.item() == pytest.approx(0.8330785997)
    assert results.summary.mse_x_mean.item() == pytest.approx(results.summary.student_mse_x.item(), rel=0.05)


def test_a_variant_that_assumes_gets_the_prediction_where_there_is_one(run):
    summary = run(MODEL + TRIALS + """algorithm = ["amp", "sparse", "robust"]
[algorithms.sparse]
method = "amp"
steps = 5
assume = { rho = 0.1, delta = 0.002 }
[algorithms.robust]
method = "amp"
steps = 5
assume = { outlier_share = 0.1 }
""").summary.squeeze()
    assert summary.student_mse_x.sel(algorithm="sparse").item() == pytest.approx(0.05195115088)
    assert summary.student_mse_x.sel(algorithm=["amp", "robust"]).isnull().all()


@pytest.mark.parametrize("text, named", [
    ("[student]\nbetta = 2", 'job.toml:7: unknown key "betta" in [student]; did you mean "beta"?'),
    ('activation = "relu"\n[student]\nrho = 0.1', 'job.toml:6: activation = "relu" is not served with a student'),
    ('[student]\nparisi = [0.1, "equilibrium"]', "all numbers, or one word"),
    ("[student]\neta = 0.1", '[model] lacks "pi"'),
    ("student_rho = 0.1", "belongs under a line [student]"),
    (TRIALS + "student_rho = 0.1", "must be given in [student] first"),
    (TRIALS + 'algorithm = "asp"', "asp needs parisi"),
    ('[student]\nparisi = "equilibrium"\n' + TRIALS + 'algorithm = "asp"', "asp needs a number"),
])
def test_a_student_that_is_not_served_is_refused_by_name(cli, tmp_path, text, named):
    (tmp_path / "job.toml").write_text(MODEL + text)
    assert named in cli("run", "job.toml", status=2).stderr


@pytest.fixture
def solve(cli):
    return lambda keys: json.loads(cli("solve", "--json", "eta=0", *keys.split()).stdout)


@pytest.mark.parametrize("keys", ["rho=1 student.l2=1 student.beta=inf", "rho=0.2"])
def test_least_squares_projects_the_noise_onto_the_atoms(solve, keys):
    assert solve(f"alpha=4 delta=0.1 student.delta=0 {keys}")["student_mse_z"] == pytest.approx(0.1 / 4, rel=1e-6)


@pytest.mark.parametrize("keys", ["student.delta=0", "student.l2=0 student.beta=inf"])
def test_the_peak_of_interpolation_has_no_finite_error(solve, keys):
    assert solve(f"alpha=1 rho=1 delta=0.1 {keys}")["student_mse_x"] is None
    near = solve(f"alpha=1.001 rho=1 delta=0.1 {keys}")
    assert near["student_mse_x"] == pytest.approx(0.1 / 0.001, rel=1e-5)


def test_a_discrete_student_cannot_fit_noise_without_assuming_any(solve):
    found = solve("alpha=0.3 rho=1 x_prior=binary delta=0.01 student.delta=0")
    assert found["student_entropy"] == "-inf" and found["student_unstable"]
