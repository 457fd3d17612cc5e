"""`spinodal solve`, as a user runs it."""
import csv
import json
import math

import mpmath
import pytest
import xarray

import spinodal
from spinodal.caveats import caveats

HARD = ["alpha=0.5", "rho=0.2", "delta=1e-4", "pi=3.5"]


@pytest.fixture
def solve(cli):
    return lambda *words: json.loads(cli("solve", *words, "--json").stdout)


def table(text):
    return [{name: value if name == "start" else float(value) for name, value in row.items()}
            for row in csv.DictReader(text.splitlines())]


def mmse(rho, s):
    """Of a Gauss-Bernoulli x from y = sqrt(s) x + N(0, 1): the mean over y of the posterior variance."""
    def variance(y):
        on, off = rho * mpmath.npdf(y, 0, mpmath.sqrt(1 + s)), (1 - rho) * mpmath.npdf(y)
        return on * off / (on + off) * s * y * y / (1 + s) ** 2
    return rho / (1 + s) + 2 * mpmath.quad(variance, [0, 3, 5, 7, 9, 15], method="gauss-legendre")


def polished(alpha, rho, delta, pi, eta, x, f):
    """The fixed point next to the given errors, by Newton's method on the plain equations in 30 digits."""
    def errors(s_x, s_f):
        return mmse(rho, s_x), 1 / (1 + s_f)

    def snrs(x, f):
        noise = delta + x + f * rho - x * f
        return mpmath.matrix([alpha * (1 - f) / noise, pi * (rho - x) / noise + 1 / mpmath.mpf(eta)])

    with mpmath.workdps(30):
        alpha, rho, delta, pi, x, f = map(mpmath.mpf, (alpha, rho, delta, pi, x, f))
        s = snrs(x, f)
        here = errors(*s)
        step = s * 1e-10
        moved = errors(*(s + step))
        jacobian = -mpmath.eye(2)
        jacobian[:, 0] += (snrs(moved[0], here[1]) - snrs(*here)) / step[0]
        jacobian[:, 1] += (snrs(here[0], moved[1]) - snrs(*here)) / step[1]
        return [float(error) for error in errors(*(s - mpmath.lu_solve(jacobian, snrs(*here) - s)))]


@pytest.mark.parametrize("alpha, rho, delta, eta, pi", [
    (0.5, 0.2, 1e-4, math.inf, 3.871070303 * (1 - 1e-6)),
    (0.5, 0.2, 1e-4, 1, 2.618033134 * (1 + 1e-6)),
    (0.5, 0.2, 0, math.inf, 3.841957986 * (1 - 1e-6)),
    (0.01, 0.001, 1e-12, math.inf, 1000),
    (1000, 0.001, 1e-12, math.inf, 0.01),
    (1000, 1, 10, math.inf, 1000),
    (0.01, 0.9, 10, 0.01, 0.01),
])
def test_fixed_points_are_right_to_eight_digits(solve, alpha, rho, delta, eta, pi):
    found = solve(f"alpha={alpha}", f"rho={rho}", f"delta={delta}", f"eta={eta}", f"pi={pi}")
    points = [(x, f) for x, f in zip(found["fixed_point_mse_x"], found["fixed_point_mse_f"]) if x > 0 and f < 1]
    assert points
    for point in points:
        assert point == pytest.approx(polished(alpha, rho, delta, pi, eta, *point), rel=1e-8, abs=0)


def test_json_has_the_errors_the_thresholds_and_every_fixed_point(solve):
    found = solve(*HARD)
    expected = dict(amp_mse_x=0.07487239054, amp_mse_f=0.1825759587, mmse_x=2.405163930e-4, mmse_f=6.812026752e-4,
                    informed_mse_x=2.405163930e-4, pi_amp=3.871070303, pi_it=3.116108749, pi_informed=2.627518064,
                    pi_detect=0.2001 ** 2 / (0.5 * 0.2 ** 2), pi_counting=5 / 3)
    assert {name: found[name] for name in expected} == pytest.approx(expected, rel=1e-9)
    assert (found["phase"], found["phase_name"]) == (2, "hard")
    assert found["spinodals"] == [found["pi_amp"], found["pi_informed"]]
    assert found["fixed_point_stable"] == [0, 1, 0, 1]
    entropy = found["fixed_point_free_entropy"]
    assert found["free_entropy_gap"] == entropy[3] - entropy[1] > 0


def test_json_agrees_with_the_results_file_in_names_and_values(cli, solve, tmp_path):
    (tmp_path / "job.toml").write_text("\n".join(["[theory]", "rie = true", "[model]", *HARD]))
    cli("run", "job.toml")
    found = solve(*HARD)
    for group in "theory", "transitions":
        with xarray.open_dataset(tmp_path / "job.h5", group=group) as stored:
            for name in set(stored.data_vars) - {"status"}:
                assert stored[name].values.flat[0] == (found[name][0] if name == "spinodals" else found[name]), name


def test_json_has_null_for_no_jump_and_inf_for_never(solve):
    assert solve("alpha=0.5", "rho=0.2", "delta=1e-2")["pi_amp"] is None
    assert solve("alpha=0.5", "rho=0.32", "delta=0")["pi_amp"] == "inf"


def test_text_shows_ten_digits(cli):
    done = cli("solve", *HARD)
    rows = [line.split() for line in done.stdout.splitlines()]
    assert ["AMP-MSE", "0.07487239054", "0.1825759587"] in [row[:3] for row in rows]
    assert ["pi_it", "3.116108749"] in rows and ["phase", "hard"] in rows
    assert done.stderr == ""


def test_without_the_along_key_there_are_only_thresholds(solve):
    found = solve("eta=0", "rho=0.2", "delta=0", "--along", "alpha")
    assert found["alpha_amp"] == pytest.approx(0.3554108, abs=5e-8)
    assert "amp_mse_x" not in found
    found = solve("alpha=0.5", "delta=1e-4", "pi=3.116108749", "--along", "rho")
    assert found["rho_it"] == pytest.approx(0.2, rel=1e-8)
    assert "amp_mse_x" not in found
    assert "amp_mse_x" in solve(*HARD, "--along", "rho")


def test_text_for_a_known_matrix_hints_at_alpha(cli, solve):
    known = ["eta=0", "alpha=0.3", "rho=0.2", "delta=0"]
    assert "--along alpha" in cli("solve", *known).stdout
    assert "--along" not in cli("solve", *known, "--along", "alpha").stdout
    assert "--along" not in cli("solve", *HARD).stdout
    assert solve(*known)["pi_amp"] == "inf"


def test_a_refuted_formula_is_flagged_and_mentioned(cli, solve):
    dense = ["alpha=0.5", "pi=1", "delta=0.1"]
    found = solve(*dense)
    assert found["rie_mse_z"] == pytest.approx(0.08891, rel=1e-3)
    assert found["mmse_z"] == pytest.approx(0.1 / 1.1)
    assert found["formula_refuted"] is True
    assert "refuted" in cli("solve", *dense).stdout
    assert solve(*HARD)["formula_refuted"] is False
    assert "refuted" not in cli("solve", *HARD).stdout
    assert solve(*dense, "eta=1")["rie_mse_z"] is None


def test_a_layer_wider_than_what_is_seen_of_it_is_flagged(cli, solve, tmp_path):
    keys = ["alpha=1", "pi=2", "rho=0.2", "delta=0.01", "eta=0"]
    for width, flagged in (0.5, False), (2, True):
        found = solve(*keys, f"layer2.width={width}")
        assert found["formula_overcounts"] is found["thresholds_overcount"] is flagged
        assert ("Do not trust" in cli("solve", *keys, f"layer2.width={width}").stdout) is flagged
    (tmp_path / "job.toml").write_text("\n".join(["[model]", *keys, "layer2.width=[0.5, 2]"]))
    cli("run", "job.toml")
    with spinodal.open(tmp_path / "job.h5") as results:
        assert results.theory.formula_overcounts.values.ravel().tolist() == [0, 1]
        assert results.transitions.thresholds_overcount.values.ravel().tolist() == [0, 1]
        assert "fails at 1 point of /theory" in " ".join(caveats(results))


def test_the_landscape_is_highest_at_the_mmse(cli):
    points = table(cli("solve", *HARD, "--landscape").stdout)
    assert points[0]["mse_x"] == 0.2 and points[0]["free_entropy"] == 0
    assert max(points, key=lambda point: point["free_entropy"])["mse_x"] == pytest.approx(2.405e-4, rel=0.02)


@pytest.mark.parametrize("words", ["delta=0 rho=0.2", "delta=0 x_prior=binary activation=sign eta=0",
                                   "delta=0 activation=abs x_mean=1", "delta=10 f_prior=binary observed=0.5"])
def test_the_landscape_is_finite_and_descends_in_error(cli, words):
    points = table(cli("solve", "alpha=2", "pi=4", *words.split(), "--landscape").stdout)
    assert len(points) > 100
    assert all(math.isfinite(value) for point in points for value in point.values())
    assert all(a["mse_x"] > b["mse_x"] for a, b in zip(points, points[1:]))


def test_a_trace_ends_at_the_fixed_point_of_its_start(cli):
    last = {step["start"]: step for step in table(cli("solve", *HARD, "--trace").stdout)}
    assert last["blind"]["mse_x"] == pytest.approx(0.07487239054, rel=1e-9)
    assert last["informed"]["mse_x"] == pytest.approx(2.405163930e-4, rel=1e-9)


def test_a_trace_takes_the_steps_of_state_evolution(cli):
    steps = table(cli("solve", "eta=0", "alpha=2", "delta=0.5", "--trace", "--steps", "3").stdout)
    assert [step["start"] for step in steps] == ["blind"] * 4 + ["informed"] * 4
    assert [step["step"] for step in steps] == [0, 1, 2, 3] * 2
    for before, after in zip(steps[:3], steps[1:4]):
        assert after["mse_x"] == pytest.approx(1 / (1 + 2 / (0.5 + before["mse_x"])))


def test_a_value_that_cannot_be_computed_is_null_and_reported(cli):
    words = ("alpha=2.5 pi=4 rho=0.1 delta=0 f_prior=binary f_rho=0.01 activation=abs "
             "outliers=rows outlier_share=0.4 outlier_delta=1e-100")
    done = cli("solve", *words.split(), "--json", status=1)
    found = json.loads(done.stdout)
    assert found["amp_mse_x"] is None and found["pi_amp"] is None and found["phase"] == -1
    assert "lost the curve" in done.stderr


@pytest.mark.parametrize("words, message", [
    ("", "alpha is missing"),
    ("alpha=0.5 pi=2", "delta is missing"),
    ("alpha=0.5 detla=0", 'did you mean "delta"'),
    ("alpha=0.5 delta=0 rho=1.2", "rho = 1.2 must lie in [1e-06, 1]"),
    ("alpha=0.5 delta=0 pi=1e12", "must lie in [1e-09, 1e+09]"),
    ("alpha=0.5 eta=0 delta=1e-4 rho=0.2 x_mean=1e8", "must lie in +-[1e-09, 10000] or {0}"),
    ("alpha=0.5 delta=0 f_rho=1e-160", "f_rho = 1e-160 must lie in [1e-06, 1]"),
    ("alpha=0.5 delta=1e308", "must lie in [1e-100, 1e+12] or {0, inf}"),
    ("alpha=0.5 delta=1e-300", "must lie in [1e-100, 1e+12] or {0, inf}"),
    ("alpha=0.5 delta=1e-70 layer2.width=1", "must lie in [1e-30, 1e+12] or {0} with hidden layers"),
    ("alpha=0.5 delta=0 rho=0.2 eta=0 --along eta", "pi is missing"),
    ("alpha=0.5 delta=0 eta=0 layer2.width=1 layer2.eta=0 --along layer2.eta", "pi is missing"),
    ("alpha=0.5 delta=0 rho=0,2", "must be a number"),
    ("alpha=0.5 delta=0 pi=nan", "must lie in"),
    ("alpha=0.5 delta=0 delta=1", "given twice"),
    ("alpha = 0.5", "without spaces"),
    ("alpha=0.5 delta=0 activation=rellu", 'did you mean "relu"'),
    ("alpha=0.5 delta=0 x_prior=binary x_mean=1", "needs x_prior"),
    ("alpha=0.5 delta=0 --along rho", "pi is missing"),
    ("alpha=0.5 delta=0 --along roh", 'did you mean "rho"'),
    ("alpha=0.5 delta=0 pi=2 --along activation", "is a choice"),
    ("alpha=0.5 delta=0 pi=2 --along layer2.width", "need that layer"),
    ("alpha=0.5 delta=0 --trace", "pi is missing"),
    ("alpha=0.5 delta=0 pi=2 --trace --json", "keep one"),
    ("alpha=0.5 delta=0 pi=2 --steps 3", "add --trace"),
    ("alpha=0.5 delta=0 pi=2 --trace --steps 2000000", "must lie in"),
    ("alpha=0.5 delta=0 pi=2 layer2.width=2 --landscape", "one layer"),
])
def test_bad_input_gets_one_message_and_no_output(cli, words, message):
    done = cli("solve", *words.split(), status=2)
    assert message in done.stderr and done.stderr.count("\n") == 1
    assert done.stdout == ""
