"""`spinodal generate` and `spinodal score`, against numpy."""
import json

import h5py
import numpy as np
import pytest

MODEL = ["alpha=0.5", "rho=0.2", "delta=1e-2", "pi=4"]


def load(path):
    with h5py.File(path) as file:
        return {name: file[name][...] for name in file}, dict(file.attrs)


def save(path, **matrices):
    with h5py.File(path, "w") as file:
        file.update(matrices)


@pytest.fixture
def generate(cli, tmp_path):
    def run(*words):
        cli("generate", *words, "--atoms", 40, "-o", "instance.h5")
        return load(tmp_path / "instance.h5")
    return run


@pytest.fixture
def score(cli, tmp_path):
    def run(**matrices):
        save(tmp_path / "estimate.h5", **matrices)
        return json.loads(cli("score", "instance.h5", "estimate.h5", "--json").stdout)
    return run


def test_an_instance_follows_its_model(generate):
    data, keys = generate(*MODEL, "observed=0.7", "eta=0.25", "--seed", 5, "--trial", 2)
    assert {name: value.shape for name, value in data.items()} == {
        "Y": (20, 160), "F": (20, 40), "X": (40, 160), "F_copy": (20, 40)}
    assert [keys[name] for name in ("rho", "x_prior", "atoms", "seed", "trial")] == [0.2, "gaussian", 40, 5, 2]
    assert np.isnan(data["Y"]).mean() == pytest.approx(0.3, abs=0.04)
    assert np.nanvar(data["Y"] - data["F"] @ data["X"] / np.sqrt(40)) == pytest.approx(1e-2, rel=0.15)
    assert np.var(np.sqrt(1.25) * data["F_copy"] - data["F"]) == pytest.approx(0.25, rel=0.25)


def test_hidden_layers_are_written_and_scored(generate, score):
    data, keys = generate("alpha=2", "rho=0.5", "delta=0", "pi=3", "layer2.width=1.5", "layer2.activation=relu",
                          "layer2.eta=0")
    assert keys["layer2_width"] == 1.5
    np.testing.assert_array_equal(data["F2_copy"], data["F2"])
    np.testing.assert_allclose(data["H2"], np.maximum(0, data["F2"] @ data["X"] / np.sqrt(40)), atol=1e-12)
    np.testing.assert_allclose(data["Y"], data["F"] @ data["H2"] / np.sqrt(60), atol=1e-12)
    result = score(F=data["F"], F2=data["F2"], X=data["X"])
    assert max(result[name] for name in ("mse_x", "mse_f", "layer2_mse_f", "mse_z")) < 1e-20


def test_order_sign_and_scale_of_the_atoms_are_free(generate, score):
    data, _ = generate(*MODEL, "outliers=rows", "outlier_share=0.25")
    assert data["noisy_rows"].sum() == 5
    rng = np.random.default_rng(0)
    order, scales = rng.permutation(40), rng.choice([-3, 0.5, 2], 40)
    result = score(F=data["F"][:, order] * scales, X=data["X"][order] / scales[:, None])
    assert max(result["mse_x"], result["mse_f"], result["mse_z"]) < 1e-20
    assert result["recovered"] == 1


def test_only_what_the_estimate_has_is_scored(generate, score):
    data, _ = generate(*MODEL)
    result = score(Z=np.zeros((20, 160), dtype=np.float32))
    assert result["mse_z"] == pytest.approx(np.mean((data["F"] @ data["X"]) ** 2) / 40)
    assert result["mse_x"] is None and result["mse_f"] is None and not result["diverged"]
    assert score(F=np.full((20, 40), np.nan))["diverged"]


@pytest.mark.parametrize("matrices, cause", [
    ({"F": np.ones((40, 20))}, "transpose"), ({"F": np.ones((20, 0))}, "must be 20 x 40"), ({"X": np.ones(5)}, "1-d"),
    ({"dictionary": np.ones((20, 40))}, "none of /F")])
def test_a_malformed_estimate_is_refused(cli, tmp_path, generate, matrices, cause):
    generate(*MODEL)
    save(tmp_path / "estimate.h5", **matrices)
    assert cause in cli("score", "instance.h5", "estimate.h5", status=2).stderr
    assert "not an instance" in cli("score", "estimate.h5", "instance.h5", status=2).stderr


@pytest.mark.parametrize("words, cause", [
    (["--atoms", 0], "at least 1"), (["--atoms", 10 ** 7], "memory"), (["--atoms", 8, "--trial", -1], "at least 0"),
    (["--atoms", 8, "detla=1"], 'did you mean "delta"')])
def test_a_bad_request_writes_no_instance(cli, tmp_path, words, cause):
    assert cause in cli("generate", *MODEL, *words, "-o", "instance.h5", status=2).stderr
    assert not list(tmp_path.iterdir())


MIXTURE = ["x_prior=mine", "priors.mine.weights=[0.5, 0.3, 0.2]", "priors.mine.means=[-1, 0.5, 2]",
           "priors.mine.variances=[0, 0.25, 0]"]
DOOR = ["activation=door", "activations.door.edges=[-0.7, 0.7]", "activations.door.values=[0.1, -1, 0.1]"]


def test_an_instance_follows_and_carries_its_definitions(generate):
    data, keys = generate("alpha=2", "pi=8", "delta=0", "rho=0.5", *MIXTURE, *DOOR, "activations.idle.kind=poisson")
    assert [np.mean(data["X"] == value) for value in (0, -1, 2)] == pytest.approx([0.5, 0.25, 0.1], abs=0.015)
    rest = data["X"][~np.isin(data["X"], (0, -1, 2))]
    assert (rest.mean(), rest.var()) == pytest.approx((0.5, 0.25), abs=0.04)
    assert np.array_equal(data["Y"], np.where(abs(data["F"] @ data["X"]) < 0.7 * np.sqrt(40), -1, 0.1))
    assert (keys["x_prior"], list(keys["priors.mine.means"])) == ("mine", [-1, 0.5, 2])
    assert {name for name in keys if name.startswith("activations.")} == {
        "activations.door.kind", "activations.door.edges", "activations.door.values"}


@pytest.mark.parametrize("kind, mean, variance", [
    ("logistic", lambda a: np.tanh(a / 2), lambda a: 1 - np.tanh(a / 2) ** 2), ("poisson", np.exp, np.exp)])
def test_a_random_activation_has_its_mean_and_variance_wherever_y_is_seen(generate, kind, mean, variance):
    data, _ = generate("alpha=4", "pi=8", "delta=0", "observed=0.5", "activation=g", f"activations.g.kind={kind}",
                       "activations.g.gain=0.8", "activations.g.bias=1")
    argument = 0.8 * data["F"] @ data["X"] / np.sqrt(40) + 1
    scores = (data["Y"] - mean(argument)) / np.sqrt(variance(argument))
    assert (np.nanmean(scores), np.nanvar(scores)) == pytest.approx((0, 1), abs=0.05)


@pytest.mark.parametrize("one, other", [
    (MIXTURE, ["x_prior=b", "priors.b.weights=[0.2, 0.5, 0.3]", "priors.b.means=[2, -1, 0.5]",
               "priors.b.variances=[0, 0, 0.25]"]),
    (DOOR, [word.replace("door", "gate") for word in DOOR]),
    (["rho=0.25"], ["x_prior=b", "priors.b.weights=[0.75, 0.25]", "priors.b.variances=[0, 1]"]),
    (["activation=sign"], ["activation=b", "activations.b.edges=[0]", "activations.b.values=[-1, 1]"]),
    (["activation=poisson"], ["activation=b", "activations.b.kind=poisson", *MIXTURE[1:]])])
def test_an_instance_depends_on_what_a_definition_is_and_not_on_its_name(generate, one, other):
    first, second = (generate("alpha=1", "pi=2", "delta=0.1", *words)[0] for words in (one, other))
    assert all(np.array_equal(first[name], second[name]) for name in "FXY")


def test_one_name_for_two_priors_gives_unrelated_instances(generate):
    first, second = (generate(*MODEL, "x_prior=a", "priors.a.weights=[1]", f"priors.a.variances=[{variance}]")[0]
                     for variance in (2, 3))
    assert abs(np.mean(first["F"] * second["F"])) < 0.15


@pytest.mark.parametrize("words, free", [
    (DOOR, True),
    ([*DOOR[:2], "activations.door.values=[1, 0, 2]"], False),
    ([*DOOR, "x_prior=a", "priors.a.weights=[0.75, 0.25]", "priors.a.means=[-1, 3]", "priors.a.variances=[0, 0]"],
     False)])
def test_the_sign_of_a_sample_is_free_only_if_the_activation_and_the_prior_both_hide_it(generate, score, words, free):
    x = generate("alpha=2", "pi=1", "delta=0", "eta=0", *words)[0]["X"]
    assert score(X=x * (-1) ** np.arange(40))["mse_x"] == pytest.approx(0 if free else 2 * np.mean(x[:, 1::2] ** 2))
