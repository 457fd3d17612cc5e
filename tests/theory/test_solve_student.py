"""`spinodal solve` for a mismatched student, as a user runs it."""
import json

import pytest

SENSING = ["eta=0", "alpha=0.5", "rho=0.2", "delta=0.01"]
WRONG = [*SENSING, "student.rho=0.1", "student.delta=0.002"]


@pytest.fixture
def solve(cli):
    return lambda *words: json.loads(cli("solve", *words, "--json").stdout)


def test_the_student_stands_beside_the_optimal_prediction_and_is_marked_where_it_is_unstable(cli, solve):
    found = solve(*WRONG, "--along", "student.delta")
    assert found["amp_mse_x"] == solve(*SENSING)["amp_mse_x"]
    for start in ("student_", "student_informed_"):
        assert [found[start + "mse_x"], found[start + "replicon"]] == pytest.approx([0.05195115088, 1.304581245])
        assert found[start + "unstable"] is True
    assert found["student_delta_rsb"] == pytest.approx(0.005873128295)
    assert found["student_delta_zero_entropy"] is None
    assert "solution is unstable" in cli("solve", *WRONG).stdout
    assert "unstable, as" not in cli("solve", *SENSING, "student_rho=0.3").stdout
    assert "student_mse_x" not in solve(*SENSING)


def test_the_donoho_tanner_line_and_the_binary_perceptron_come_out(solve):
    found = solve("eta=0", "rho=0.5", "delta=0", "student.l1=1", "student.beta=inf", "--along", "alpha")
    assert found["alpha_student_amp"] == pytest.approx(0.8312999057)
    found = solve("eta=0", "alpha=0.5", "activation=sign", "delta=inf", "student.delta=0", "student.x_prior=binary",
                  "--along", "alpha")
    assert [found["alpha_zero_entropy"], found["alpha_rsb"]] == pytest.approx([0.8330785997, 1.014653610])
    assert (found["mmse_x"], found["phase_name"], found["alpha_amp"]) == (1, "undetectable", None)


@pytest.mark.parametrize("names", ['["rho", "delta", "x_variance"]', "x_variance,rho,delta"])
def test_em_takes_a_list(solve, names):
    found = solve("eta=0", "alpha=0.8", "rho=0.2", "delta=0.02", "x_prior=binary", "student.x_prior=gaussian",
                  f"student.learn={names}")
    assert found["student_learned_rho"] == pytest.approx(0.3768269443)


def test_a_start_without_a_fixed_point_is_no_failure(cli):
    done = cli("solve", "eta=0", "alpha=2.5", "activation=sign", "delta=inf", "student.delta=0",
               "student.x_prior=spherical")
    assert "The blind start has no fixed point" in done.stdout


@pytest.mark.parametrize("words, named", [
    ("student.rho=0.1 activation=relu", 'activation = "relu"'),
    ("student.rho=0.1 x_mean=1", "x_mean = 1"),
    ("student.rho=0.1 x_prior=exponential", 'x_prior = "exponential"'),
    ("student.rho=0.1 outlier_share=0.1", "outlier_share"),
    ("student.rho=0.1 layer2.width=2 pi=1", "one layer"),
    ("student.x_prior=exponential", "student.x_prior"),
    ("student.x_prior=sperical", 'did you mean "spherical"'),
    ("student.betta=2", 'did you mean "beta"'),
    ("student.beta=0", "student_beta = 0 must lie in"),
    ("student.l1=1 student.x_prior=gaussian", "student.l1"),
    ("student.l1=1 student.rho=0.1", "student.rho"),
    ("student.x_prior=penalty", "needs l0, l1 or l2"),
    ("student.eta=0.1 --along alpha", "pi is missing"),
    ("student.eta=0.1 pi=2 student.parisi=0.5", "student.parisi"),
    ("student.parisi=best", '"equilibrium"'),
    ("student.learn=[rho] student.beta=2", "student.learn"),
    ("student.learn=[rho,eta]", '"eta" is not known'),
    ("student.x_prior=two priors.two.weights=[0.5,0.5] priors.two.variances=[1,2] student.beta=2", "student.beta"),
    ("student.rho=0.1 --trace", "--trace"),
])
def test_what_is_not_served_is_refused_by_name(cli, words, named):
    assert named in cli("solve", *SENSING, *words.split(), status=2).stderr


def test_random_labels_need_a_sign_and_a_student_of_finite_noise(cli):
    assert '"sign"' in cli("solve", "eta=0", "alpha=1", "delta=inf", status=2).stderr
    done = cli("solve", "eta=0", "alpha=1", "delta=inf", "activation=sign", "student.beta=1", status=2)
    assert "student.delta" in done.stderr
