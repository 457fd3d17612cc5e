"""Users' priors and activations, against the built-in ones and against plain iteration on plain grids."""
import json
import math

import numpy as np
import pytest
from scipy.special import expit, gammaln, ndtr


def prior(weights, variances, means=None, key="x_prior"):
    name = key[0]
    return [f"{key}={name}", f"priors.{name}.weights={weights}", f"priors.{name}.variances={variances}",
            *([f"priors.{name}.means={means}"] if means else [])]


def activation(**members):
    return ["activation=g", *(f"activations.g.{name}={value}" for name, value in members.items())]


@pytest.fixture
def solve(cli):
    return lambda *words: json.loads(cli("solve", *words, "--json").stdout)


@pytest.mark.parametrize("shared, built_in, spelled", [
    ("alpha=0.5 pi=3.5 delta=1e-4", "rho=0.2", prior([0.8, 0.2], [0, 1])),
    ("alpha=0.5 pi=3.5 delta=0", "rho=0.2", ["rho=0.5", *prior([0.1, 0.6, 0.3], [1, 0, 1])]),
    ("alpha=1 pi=4 delta=0.05", "x_prior=binary rho=0.2", prior([0.1, 0.8, 0.1], [0, 0, 0], [1, 0, -1])),
    ("alpha=1 pi=4 delta=1e-3", "x_mean=2 rho=0.25", prior([0.75, 0.25], [0, 1], [0, 2])),
    ("alpha=1 pi=3 rho=0.2 delta=0.05", "f_prior=binary", prior([0.5, 0.5], [0, 0], [-1, 1], "f_prior")),
    ("alpha=1 pi=3 rho=0.2 delta=1e-3 eta=1", "f_rho=0.25", prior([0.75, 0.25], [0, 1], key="f_prior")),
    ("alpha=2 pi=8 rho=0.1 delta=1e-2", "activation=sign", activation(edges=[0], values=[-1, 1])),
    ("alpha=2 pi=8 rho=0.1 delta=1e-2", "activation=sign", activation(edges=[-1, 0], values=[7, 7, 0.1])),
    ("alpha=1.3 eta=0 x_prior=binary delta=0 --along alpha", "activation=sign", activation(edges=[0], values=[0, 1])),
    ("alpha=2 pi=8 rho=0.1 delta=0 outlier_share=0.1", "activation=sign", activation(edges=[0], values=[1, 0])),
    ("alpha=2 eta=0 rho=0.2 delta=0.01 layer2.width=1.5 layer2.activation=relu layer2.eta=0 --along alpha",
     "activation=sign", activation(edges=[0], values=[0, 1]))])
def test_a_definition_that_spells_a_built_in_model_gives_its_numbers(solve, shared, built_in, spelled):
    expected, found = solve(*shared.split(), *built_in.split()), solve(*shared.split(), *spelled)
    assert found.keys() == expected.keys()
    for name, value in expected.items():
        # The search for the critical point stops at 1e-8 of the noise.
        assert found[name] == pytest.approx(value, rel=1e-6 if name.endswith("_critical") else 1e-8), name


def test_the_scale_of_x_is_only_a_unit(solve):
    unit = solve("alpha=0.5", "rho=0.2", "pi=3.5", "delta=1e-4")
    for variance in (1e-6, 1e6):
        scaled = solve("alpha=0.5", "rho=0.2", "pi=3.5", f"delta={1e-4 * variance}", *prior([1], [variance]))
        for name in ("amp_mse_x", "mmse_x", "mmse_z", "rie_mse_z"):
            assert scaled[name] == pytest.approx(variance * unit[name], rel=1e-8), name
        for name in ("amp_mse_f", "pi_amp", "pi_it", "pi_informed", "pi_detect", "free_entropy_gap"):
            assert scaled[name] == pytest.approx(unit[name], rel=1e-8), name


def test_the_door_function_has_the_published_thresholds(solve):
    """Barbier, Krzakala, Macris, Miolane and Zdeborova, arXiv:1708.03395."""
    door = solve("eta=0", "delta=0", "x_prior=binary", "--along", "alpha",
                 *activation(edges=[-0.67449, 0.67449], values=[1, -1, 1]))
    assert door["alpha_it"] == pytest.approx(1, abs=1e-6)  # one bit an entry
    assert door["alpha_detect"] == pytest.approx(1.36, abs=0.005)
    assert door["alpha_amp"] == pytest.approx(1.566, abs=0.0005)


def test_the_counting_bound_counts_the_parts_that_have_a_variance(solve):
    x, f = prior([0.5, 0.2, 0.3], [0, 2, 0], [-1, 0, 3]), prior([0.3, 0.4, 0.3], [0, 1, 0], [-1, 0, 1], "f_prior")
    assert solve("alpha=0.5", "delta=0", "rho=0.5", *x, *f)["pi_counting"] == pytest.approx(0.5 * 0.4 / (0.5 - 0.1))


# Trapezoidal rules, which converge geometrically for these smooth integrands.
NODES = np.arange(-9, 9.01, 0.06)
WEIGHTS = 0.06 * np.exp(-NODES ** 2 / 2) / math.sqrt(2 * math.pi)


def mmse(mixture, s):
    weights, variances, means = (np.array(column, float)[:, None] for column in mixture)
    spreads = 1 + s * variances
    reach = math.sqrt(s) * abs(means).max() + 10 * math.sqrt(spreads.max())
    y = np.arange(-reach, reach, 0.02)
    joint = weights * np.exp(-(y - math.sqrt(s) * means) ** 2 / (2 * spreads)) / np.sqrt(2 * math.pi * spreads) + 1e-300
    within = (means + math.sqrt(s) * variances * y) / spreads
    mean = (joint * within).sum(0) / joint.sum(0)
    return 0.02 * (joint * (variances / spreads + (within - mean) ** 2)).sum()


def steps(edges, values):
    def likelihoods(omega, t):
        ends = (np.array([-np.inf, *edges, np.inf])[:, None] - omega) / math.sqrt(t)
        mass = np.where(ends[:-1] > 0, -np.diff(ndtr(-ends), axis=0), np.diff(ndtr(ends), axis=0))
        slope = -np.diff(np.exp(-ends ** 2 / 2), axis=0) / math.sqrt(2 * math.pi * t)
        return np.array([[part[np.equal(values, y)].sum(0) for y in set(values)] for part in (mass, slope)])
    return likelihoods


def drawn(chances):
    def likelihoods(omega, t):
        given_u = chances(omega[:, None] + math.sqrt(t) * NODES[::5])
        return np.array([given_u @ (5 * WEIGHTS[::5]), given_u @ (5 * WEIGHTS * NODES)[::5] / math.sqrt(t)])
    return likelihoods


def logistic(gain=1, bias=0):
    return drawn(lambda u: np.array([expit(gain * u + bias), expit(-gain * u - bias)]))


def poisson(most, gain=1, bias=0):
    y = np.arange(most)[:, None, None]
    return drawn(lambda u: np.exp(y * (gain * u + bias) - np.exp(gain * u + bias) - gammaln(y + 1)))


def m_hat(likelihoods, noises, q, v):
    """The Fisher information of y about omega. `likelihoods` gives each y's chance, and its slope in omega."""
    if likelihoods is None:
        return 1 / (noises[0][1] + v)
    chance, slope = sum(share * likelihoods(math.sqrt(q) * NODES, v + noise) for share, noise in noises)
    return WEIGHTS @ (slope ** 2 / (chance + 1e-300)).sum(0)


def iterated(keys, x, f, likelihoods):
    """State evolution as docs/models.md writes it, from a start that knows 1% of each factor."""
    mean = np.dot(x[0], x[2])
    q_x, q_f = (np.dot(law[0], np.add(law[1], np.square(law[2]))) for law in (x, f))
    q_x -= mean ** 2
    share = keys.get("outlier_share", 0)
    noises = [(1 - share, keys["delta"]), (share, 1)][:2 if share else 1]
    e_x, e_f = 0.99 * q_x, 0.99 * q_f
    for _ in range(500):
        m_x, m_f = q_x - e_x, q_f - e_f
        v = e_x * q_f + e_f * m_x
        gain = keys.get("observed", 1) * m_hat(likelihoods, noises, mean ** 2 * q_f + m_x * m_f, v)
        before = e_x, e_f
        e_x = mmse(x, keys["alpha"] * m_f * gain)
        e_f = mmse(f, keys["pi"] * m_x * gain + 1 / keys.get("eta", math.inf)) if keys.get("eta") != 0 else 0
        if (e_x, e_f) == pytest.approx(before, rel=1e-10, abs=0):
            return e_x, e_f, v - v * v * gain
    raise AssertionError("plain iteration did not settle")


NORMAL = [1], [1], [0]
SPARSE = [0.8, 0.2], [0, 1], [0, 0]
TWO_SCALE = [0.9, 0.1], [0.01, 9], [0, 0]
LOPSIDED = [0.5, 0.3, 0.2], [0, 0.25, 0], [-1, 0.5, 2]
TWO_BIT = {"edges": [-0.5, 0, 0.5], "values": [-3, -1, 1, 3]}
DOOR = {"edges": [-0.7, 0.7], "values": [1, -1, 1]}
COMB = {"edges": [-1, -0.2, 0.1, 0.6], "values": [0, 1, 0, 2, 1]}


@pytest.mark.parametrize("keys, x, f, members, likelihoods", [
    ({"alpha": 0.5, "pi": 6, "delta": 1e-2}, TWO_SCALE, NORMAL, None, None),
    ({"alpha": 1, "pi": 4, "delta": 0.3, "eta": 1}, LOPSIDED, NORMAL, None, None),
    ({"alpha": 1, "pi": 6, "delta": 0.05}, SPARSE, ([0.75, 0.25], [0.1, 0], [-0.5, 1.5]), None, None),
    ({"alpha": 2, "pi": 8, "delta": 0.05}, SPARSE, NORMAL, TWO_BIT, steps(**TWO_BIT)),
    ({"alpha": 3, "eta": 0, "delta": 0.05, "outlier_share": 0.1, "observed": 0.8}, TWO_SCALE, NORMAL, TWO_BIT,
     steps(**TWO_BIT)),
    ({"alpha": 4, "eta": 0, "delta": 0.05}, NORMAL, NORMAL, DOOR, steps(**DOOR)),
    ({"alpha": 6, "pi": 20, "eta": 0.1, "delta": 0.05}, SPARSE, NORMAL, COMB, steps(**COMB)),
    ({"alpha": 4, "eta": 0, "delta": 0}, NORMAL, NORMAL, {"kind": "logistic"}, logistic()),
    ({"alpha": 8, "pi": 16, "delta": 0.01}, SPARSE, NORMAL, {"kind": "logistic", "gain": 4, "bias": -1},
     logistic(4, -1)),
    ({"alpha": 4, "eta": 0, "delta": 0}, SPARSE, NORMAL, {"kind": "poisson"}, poisson(90)),
    ({"alpha": 8, "pi": 12, "delta": 0.02}, SPARSE, NORMAL, {"kind": "poisson", "gain": 0.6, "bias": 2.5},
     poisson(180, 0.6, 2.5))])
def test_errors_agree_with_plain_iteration_by_another_quadrature(solve, keys, x, f, members, likelihoods):
    keys = {"pi": 1, **keys}
    found = solve(*(f"{name}={value}" for name, value in keys.items()), *prior(*x), *prior(*f, key="f_prior"),
                  *(activation(**members) if members else []))
    errors = [found[f"amp_mse_{factor}"] for factor in "xfz"]
    assert errors == pytest.approx(iterated(keys, x, f, likelihoods), rel=1e-8)


@pytest.mark.parametrize("words, message", [
    (["x_prior=mien", "priors.mine.weights=[1]", "priors.mine.variances=[1]"], 'did you mean "mine"?'),
    (prior([0.5, 0.4], [1, 2]), "priors.x.weights = [0.5, 0.4] must sum to 1, and not to 0.9"),
    (prior([0.5, 0.5], [1]), "priors.x.variances has 1 item, and needs 2"),
    (prior([0.5, 0.5], [1, 1], [1]), "priors.x.means has 1 item, and needs 2"),
    (prior([1], [-1]), "priors.x.variances.0 = -1 must lie in"),
    (prior([1], [0]), "second moment of 0"),
    (prior([1], [0], [2]), "leaves X next to constant"),
    (prior([1], [1], [2], "f_prior"), "has the mean 2, and F needs 0"),
    (prior([1 / 65] * 65, [1] * 65), "limit of 64"),
    (prior(1, [1]), "priors.x.weights = 1 must be a list"),
    (["priors.binary.weights=[1]", "priors.binary.variances=[1]"], '"binary" is built in'),
    (["priors.x.wieghts=[1]"], 'did you mean "weights"?'),
    (activation(edges=[1, 0], values=[0, 1, 2]), "must ascend"),
    (activation(edges=[0], values=[0, 1, 2]), "activations.g.values has 3 items, and needs 2"),
    (activation(edges=[0], values=[1, 1]), "Y would tell nothing"),
    (activation(gain=2), 'activations.g.gain does not belong to kind = "steps"'),
    (activation(kind="poison"), 'did you mean "poisson"?'),
    (activation(kind="poisson", gain=100), "the limit is exp(80)"),
    (["layer2.width=1", "layer2.activation=logistic"], "choose from linear, sign, relu, abs")])
def test_a_bad_definition_is_refused_with_its_cause(cli, words, message):
    assert message in cli("solve", "alpha=1", "pi=4", "delta=0.1", *words, status=2).stderr


def test_lists_may_be_spaced_and_weights_rounded(solve):
    keys = "alpha=1", "pi=4", "delta=0.1"
    typed = solve(*keys, "x_prior='x'", "priors.x.weights=[ 0.333333333333,0.666666666666, ]",
                  "priors.x.variances= [+1e-2 , 9]")
    assert typed["mmse_x"] == pytest.approx(solve(*keys, *prior([1 / 3, 2 / 3], [0.01, 9]))["mmse_x"], rel=1e-10)
