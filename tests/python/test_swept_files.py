"""Figures, CSV and arrays from jobs with formulas, words as axes and other bisected keys, and their thresholds."""
import csv

import numpy as np
import pytest
import xarray as xr
from conftest import ROOT
from matplotlib.figure import Figure

import spinodal
from spinodal import export, plot
from spinodal.plot import command
from spinodal.plot.figures import Wishes, supported_figures
from spinodal.plot.meaning import is_meaningless

FEW_STEPS = {"amp": {"steps": 5}}
TIED = {"vary": {"snr": [100, 1e4], "share": [0.5, 1]},
        "model": {"alpha": [0.5, 1, 2], "rho": 0.15, "delta": "rho / snr", "pi": "2 * alpha",
                  "x_prior": ["gaussian", "binary"]},
        "trials": {"atoms": 8, "count": 2, "first": 5, "alpha": [1, 2], "trace": True},
        "algorithms": {"amp": {"steps": 5, "damping": "share / 2"}}}


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def tied(tmp_path_factory):
    return spinodal.run(TIED, tmp_path_factory.mktemp("tied") / "tied.h5")


@pytest.fixture
def ax():
    return Figure().add_subplot()


def line_of(ax, words):
    return next(line for line in ax.lines if words in line.get_label())


def test_trials_are_compared_with_recovery_and_not_with_the_jump(ax):
    """The AMP-MSE jumps at pi = 1.024, to an error of F of one half."""
    model = {"alpha": 1, "rho": 0.15, "delta": 1e-4}
    results = spinodal.run({"model": {**model, "pi": 1}, "trials": {"atoms": 8, "pi": [1, 2]}, "algorithms": FEW_STEPS,
                            "sample_complexity": {"atoms": [8, 10], "pi": {"from": 1, "to": 1.1}}})
    place = line_of(plot.success(results, ax), "recovery by AMP").get_xdata()[0]
    assert spinodal.solve(**model, pi=place)["amp_mse_f"] == pytest.approx(0.01, rel=1e-4)
    needs = plot.sample_complexity(results, Figure().add_subplot())
    assert line_of(needs, "recovery by AMP").get_ydata() == pytest.approx([1.334] * 2, abs=1e-3)
    assert not any("AMP threshold" in line.get_label() for line in (*ax.lines, *needs.lines))


def test_every_jump_is_a_line_and_the_phases_end_at_the_lines_however_coarse_the_grid(ax):
    model = {"alpha": 1, "delta": 1e-4}
    rhos, pis = np.linspace(0.02, 0.6, 30), np.linspace(0.2, 4, 20)
    plot.phase_diagram(spinodal.run({"model": {**model, "rho": rhos, "pi": pis}}), ax)
    for words in ("AMP threshold", "MMSE threshold", "informed spinodal"):
        xs, ys = line_of(ax, words).get_data()
        assert (np.isclose(ys, 0.2) & np.isfinite(xs)).sum() == 2 and np.nanmax(np.abs(np.diff(xs[ys < 0.3]))) < 0.2
    pixels = ax.collections[0].get_array().reshape(640, 640)[4::8, 4::8]
    rhos, pis = (low + (np.arange(4, 640, 8) + 0.5) / 640 * (high - low) for low, *_, high in (rhos, pis))
    assert (pixels != spinodal.solve(**model, rho=rhos, pi=pis).phase.values).mean() < 0.005


def test_a_file_of_the_first_release_draws_with_its_last_jumps():
    results = spinodal.open(ROOT / "tests/sweep/format-1/results.h5")
    assert "amp_jumps" not in results.transitions
    for figure in (plot.phase_diagram, plot.thresholds, plot.sample_complexity):
        drawn = line_of(figure(results, Figure().add_subplot()), "AMP threshold").get_xydata()
        assert np.isin(drawn, results.transitions.pi_amp).any()


def test_words_get_colours_and_formulas_stand_in_the_title(tied, ax):
    plot.error_curves(tied.select(snr=100, share=1), ax, hue="x_prior")
    assert [text.get_text() for text in ax.get_legend().get_texts()][:2] == ["binary $X$", "gaussian $X$"]
    assert ax.get_title().replace("{", "").replace("}", "").split(",  ") == [
        r"$\rho = 0.15$", r"$\mathrmsnr = 100$", r"$\Delta = \rho/\mathrmsnr$", r"$\pi = 2\cdot \alpha$",
        r"$\mathrmshare = 1$"]
    means = tied.trials.mse_x.sel(snr=100, share=1, x_prior="gaussian").mean("trial").values.ravel()
    assert ax.containers[1].lines[0].get_ydata().astype(float) == pytest.approx(means)


@pytest.mark.parametrize("wishes", [Wishes(), Wishes(x="share"), Wishes(hue="share")], ids=["own", "x", "hue"])
def test_every_figure_of_a_tied_sweep_is_drawn_and_a_setting_is_an_axis_like_any(tied, wishes):
    figures = supported_figures(tied.select(x_prior="binary"), wishes)
    assert {"errors", "success", "traces"} <= set(figures)
    ax = {name: panels[0](Figure().add_subplot()) for name, panels in figures.items()}["errors"]
    legend = [text.get_text() for text in ax.get_legend().get_texts()]
    assert ["share" in text for text in (ax.get_xlabel(), legend[0], ax.get_title())] == [
        wishes.x is not None, wishes.hue is not None, wishes == Wishes()]


def test_a_derived_key_is_selected_and_exported_but_is_no_side(tied, ax):
    assert tied.select(delta=0.0015).theory.snr.values.tolist() == [100]
    with pytest.raises(spinodal.InputError, match='"rho / snr" follows other keys'):
        plot.error_curves(tied, ax, x="delta")
    assert export.main([tied.path, "--group", "trials", "--select", "x_prior=binary", "-o", "out.csv"]) == 0
    with open("out.csv") as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == 16 and {(row["trial"], row["x_prior"]) for row in rows} == {("5", "binary"), ("6", "binary")}
    assert [float(row["delta"]) * float(row["snr"]) for row in rows] == pytest.approx([0.15] * 16)


def test_trials_of_another_formula_do_not_stand_beside_the_theory(ax):
    job = {"model": {"alpha": 1, "rho": [0.1, 0.2], "pi": 2, "delta": "rho / 100"}, "algorithms": FEW_STEPS,
           "trials": {"atoms": 8, "delta": "rho / 10"}}
    assert not plot.error_curves(spinodal.run(job), ax).containers


@pytest.mark.parametrize("key, search", [("delta", {}), ("snr", {"easier": "up"})])
def test_a_bisection_along_any_key_stands_beside_its_threshold(ax, key, search):
    ends = {"delta": [1e-5, 0.1], "snr": [2, 2e4]}[key]
    model = {"alpha": [0.25, 0.8], "rho": 0.2, "eta": 0, "delta": 0.1 if key == "delta" else "rho / snr"}
    results = spinodal.run({"model": model, "transitions": {"along": key}, "algorithms": {"amp": {"steps": 50}},
                            **({"vary": {"snr": ends}} if key == "snr" else {}),
                            "sample_complexity": {"along": key, key: dict(zip(("from", "to"), ends)), "atoms": 200,
                                                  "count": 5, "pi": 0.1, **search}})
    predicted = line_of(plot.sample_complexity(results, ax), "recovery by AMP").get_ydata()[-1]
    assert line_of(ax, "amp").get_ydata() == pytest.approx([np.nan, predicted], rel=0.3, nan_ok=True)
    assert line_of(ax, "the range searched").get_label().startswith("below" if key == "delta" else "above")
    assert "easier" not in ax.get_title() and "from" not in ax.get_title()
    found = spinodal.scaling(results).squeeze()
    assert found.midpoint.values == pytest.approx([np.nan, predicted], rel=0.3, nan_ok=True)
    assert found.predicted[-1] == predicted


def test_arrays_may_be_words_and_variables_of_formulas():
    keys = {"alpha": 0.5, "rho": 0.2, "pi": 4}
    grid = spinodal.solve(**keys, x_prior=["gaussian", "binary"], delta="rho / snr", vary={"snr": [2000, 10]})
    assert grid.amp_mse_x.dims == ("x_prior", "snr") and grid.delta.values == pytest.approx([1e-4, 0.02])
    assert grid.amp_mse_x[0, 0] == pytest.approx(1.975497639e-4)
    point = spinodal.solve(**keys, x_prior="binary", delta=0.02)
    assert grid.mmse_f[1, 1] == pytest.approx(point["mmse_f"])


def test_long_arrays_that_share_a_dimension_keep_every_jump():
    rho = xr.DataArray(np.linspace(0.1, 0.3, 21), dims="point")
    line = spinodal.solve(alpha=1 + (rho - 0.2) / 10, rho=rho, delta=1e-4)
    for k in (0, 10, 20):
        jumps = spinodal.solve(alpha=line.alpha[k], rho=rho[k], delta=1e-4)["amp_jumps"]
        assert line.amp_jumps[k].dropna("jump").values == pytest.approx(jumps)


def test_a_prior_of_ones_own_is_solved_generated_and_drawn_against_its_numbers(ax):
    """With a point mass of weight 0.8 it is the built-in prior at rho = 0.2."""
    keys = {"alpha": 0.5, "delta": 1e-4, "pi": 4, "x_prior": "my_own-1"}
    priors = {"my_own-1": {"weights": [0.8, 0.2], "variances": [0, 1]}}
    assert spinodal.solve(**keys, priors=priors)["amp_mse_x"] == pytest.approx(1.975497639e-4)
    assert (spinodal.generate(100, **keys, priors=priors)["X"] == 0).mean() == pytest.approx(0.8, abs=0.01)
    priors["my_own-1"]["weights"] = ["1 - w", "w"]
    swept = spinodal.solve(**keys, priors=priors, vary={"w": [0.2, 0.1]})
    assert swept.amp_mse_x[0] == pytest.approx(1.975497639e-4)
    results = spinodal.run({"model": keys, "priors": priors, "vary": {"w": [0.1, 0.2]}})
    assert plot.error_curves(results, ax).lines[0].get_ydata()[[-1, 0]] == pytest.approx(swept.amp_mse_x.values)
    assert "my_own-1 $X$" in ax.get_title() and "weights" not in ax.get_title()


def test_an_instance_with_a_prior_and_steps_of_ones_own_is_scored():
    instance = spinodal.generate(16, alpha=2, delta=0.1, pi=4, x_prior="m", activation="d",
                                 priors={"m": dict(weights=[0.5, 0.5], variances=[0, 4])},
                                 activations={"d": dict(kind="steps", edges=[0.3], values=[0, 1])})
    assert spinodal.score(instance, {"F": instance["F"], "X": instance["X"]})["mse_x"] < 1e-20


def test_solve_takes_an_array_for_a_number_of_an_activation():
    def solve(gain):
        return spinodal.solve(alpha=2, eta=0, delta=0.01, activation="a",
                              activations={"a": {"kind": "logistic", "gain": gain}})
    assert solve([2, 1]).mmse_x.values.tolist() == [solve(2)["mmse_x"], solve(1)["mmse_x"]]


def test_a_gaussian_under_another_name_leaves_the_errors_as_meaningless(tmp_path):
    job = {"model": dict(alpha=2, delta=0.1, pi=[1, 2], x_prior=["binary", "gaussian", "two", "wide"]),
           "priors": {"wide": dict(weights=[0.5, 0.5], variances=[4, 4]),
                      "two": dict(weights=[0.5, 0.5], variances=[1, 4])}}
    theory = spinodal.run(job, tmp_path / "job.h5", progress=False).theory
    assert is_meaningless(theory, "mse_x").values.ravel().tolist() == [False, True, False, True]


def test_a_file_without_a_key_of_hue_is_drawn_whole(tmp_path):
    model = dict(alpha=0.5, rho=[0.1, 0.2], pi=[2, 4, 8])
    tied = spinodal.run({"vary": {"snr": [10, 100]}, "model": {**model, "delta": "1 / snr"}}, tmp_path / "tied.h5",
                        progress=False)
    flat = spinodal.run({"model": {**model, "delta": 0.1}}, tmp_path / "flat.h5", progress=False)
    apart = command._apart([(tied, "tied"), (flat, "flat")], "snr")
    assert len(apart) == 3 and apart[-1] == (flat, "flat")
