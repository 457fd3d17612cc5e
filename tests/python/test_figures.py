"""What the figures show, read back from their axes."""
import subprocess
import sys

import h5py
import numpy as np
import pytest
from conftest import ROOT
from matplotlib.figure import Figure

import spinodal
from spinodal import plot
from spinodal.plot.command import main
from spinodal.plot.figures import Wishes, lay_out, supported_figures
from spinodal.plot.jumps import find_jumps
from spinodal.plot.meaning import is_meaningless

THEORY = """
[model]
alpha = 0.5
rho = [0.1, 0.2, 0.3, 0.32]
delta = [0, 1e-4]
pi = { from = 0.5, to = 8, step = 0.25 }
"""
TRIALS = """
[trials]
atoms = [8, 10, 12]
count = 2
rho = [0.1]
delta = [1e-4]
pi = [2, 6]
algorithm = ['_a $x^$']
trace = true
[sample_complexity]
atoms = [8]
count = 1
rho = [0.1, 0.2]
delta = [1e-4]
algorithm = ['_a $x^$']
pi = { from = 1, to = 2 }
[algorithms.'_a $x^$']
method = "amp"
steps = 20
"""


@pytest.fixture
def run(cli, tmp_path):
    def run_job(text):
        (tmp_path / "job.toml").write_text(text)
        cli("run", "job.toml")
        return spinodal.open(tmp_path / "job.h5")
    return run_job


@pytest.fixture
def ax():
    return Figure().add_subplot()


def line_of(ax, words):
    return next(line for line in ax.lines if words in line.get_label())


@pytest.mark.parametrize("x, y", [("pi", "rho"), ("rho", "pi")])
def test_the_phase_diagram_has_the_threshold_on_either_side(run, ax, x, y):
    assert plot.phase_diagram(run(THEORY).select(delta=0), ax, x=x, y=y) is ax
    drawn = dict(zip((x, y), line_of(ax, "AMP threshold").get_data()))
    assert drawn["rho"].tolist() == [0.1, 0.2, 0.3, 0.32]
    assert drawn["pi"][:3] == pytest.approx([2.038768649, 3.841957986, 28.05493012])
    assert 8 < drawn["pi"][3] < np.inf
    assert r"\Delta = 0" in ax.get_title()


def test_a_threshold_along_a_third_key_is_drawn_where_it_is_crossed(run, ax):
    results = run(THEORY.replace("[0.1, 0.2, 0.3, 0.32]", "{ from = 0.1, to = 0.3, step = 0.01 }")
                  .replace("{ from = 0.5, to = 8, step = 0.25 }", "3.871070303"))
    plot.phase_diagram(results, ax, x="rho", y="delta")
    rho, delta = line_of(ax, "AMP threshold").get_data()
    assert rho[np.nanargmax(delta)] == pytest.approx(0.2, abs=1e-6)


@pytest.mark.parametrize("delta, amp, it", [(1e-4, 3.871070303, 3.116108749), (0, 3.841957986, 5 / 3)])
def test_jumps_are_upright_at_their_thresholds_and_zero_is_in_view(run, ax, delta, amp, it):
    plot.error_curves(run(THEORY).select(rho=0.2, delta=delta), ax)
    amp_branches, amp_jumps, mmse_branches, mmse_jumps = (line for line in ax.lines if len(line.get_xdata()))
    assert amp_jumps.get_xdata()[1:3] == pytest.approx([amp, amp])
    assert mmse_jumps.get_xdata()[1:3] == pytest.approx([it, it])
    for branches in (amp_branches, mmse_branches):
        pis, errors = branches.get_data()
        assert not (pis % 0.25 > 0).any()  # computed points alone
        assert not (errors[1:] < errors[:-1] / 3).any()
        assert ax.get_ylim()[0] < np.nanmin(errors)


def test_a_jump_without_a_threshold_is_told_from_a_steep_slope():
    xs, unknown = np.arange(10.0), np.full(10, np.nan)
    assert find_jumps(xs, np.exp(-0.01 * xs - 2 * (xs > 4)), unknown) == {4: 4.5}
    assert find_jumps(xs, np.exp(-2 * xs), unknown) == {}
    uneven = np.array([3, 3.1, 3.2, 3.3, 3.4, 8, 8.1, 8.2, 8.3, 8.4])
    assert find_jumps(uneven, np.exp(-uneven), unknown) == {}


def test_a_continuous_transition_is_not_drawn_as_a_jump(run, ax):
    job = "[model]\nalpha = 4\ndelta = 0\nobserved = 0.5\npi = { from = 1, to = 6, step = 0.5 }"
    (line,) = (line for line in plot.error_curves(run(job), ax, error="mse_z").lines if len(line.get_xdata()))
    assert np.isfinite(line.get_ydata()).all() and line.get_ydata()[-1] == 0


def test_the_command_says_what_its_figures_leave_out(run, tmp_path, capsys):
    run(THEORY + "[trials]\natoms = [8]\ncount = 2\nrho = 0.15\npi = 2\n[algorithms.amp]\nsteps = 5").close()
    with h5py.File(tmp_path / "job.h5", "r+") as file:
        file.attrs["complete"], file["summary/status"][...] = 0, -1
    assert main([str(tmp_path / "job.h5"), "-o", str(tmp_path), "--only", "thresholds", "--dpi", "20"]) == 0
    said = capsys.readouterr().err
    assert all(words in said for words in ("not finished", "at 2 points", "no rho = 0.15"))


@pytest.mark.parametrize("least", [1e-4, 1e-8, 1e-14])
def test_no_label_of_a_side_covers_another(run, least):
    results = run(THEORY.replace("[0, 1e-4]", f"[0, {least}, {least ** 0.5}, 1]")).select(rho=0.2)
    panels = [*supported_figures(results)["errors"], *supported_figures(results, Wishes(x="delta"))["error-maps"][:3]]
    figure = lay_out(panels)
    for side in [ax.yaxis for ax in figure.axes[:3]] + [ax.xaxis for ax in figure.axes[3:6]]:
        assert side.get_scale() == "symlog" and side.get_majorticklocs()[0] == 0
        boxes = [label.get_window_extent() for label in side.get_ticklabels()]
        assert not any(box.overlaps(above) for box, above in zip(boxes, boxes[1:]))


def test_infinity_gets_a_colour_or_a_panel_and_is_named_where_it_has_no_place(run, ax):
    results = run(THEORY.replace("[0, 1e-4]", "1e-4") + "eta = [0.01, 1, inf]")
    plot.error_curves(results.select(rho=0.2, eta=[0.01, np.inf]), ax)
    assert {r"$\eta = 0.01$", r"$\eta = \infty$"} <= set(ax.get_legend_handles_labels()[1])
    panels = supported_figures(results.select(eta=[0.01, np.inf]))["phase-diagram"]
    assert [ax.get_title().split(",  ")[-1] for ax in lay_out(panels).axes] == [r"$\eta = 0.01$", r"$\eta = \infty$"]
    for figure in (plot.error_curves, plot.phase_diagram, plot.thresholds):
        with pytest.warns(UserWarning, match="eta = inf has no place"):
            figure(results, Figure().add_subplot(), x="eta")


def test_the_command_names_the_values_that_it_has_room_for(run, tmp_path, capsys):
    run("[model]\nalpha = 0.5\nrho = 0.2\ndelta = [1, 2, 3, 4, 5, 6, 7]\npi = { from = 1, to = 8, step = 1 }")
    assert main([str(tmp_path / "job.h5"), "-o", str(tmp_path), "--only", "errors", "--dpi", "20"]) == 0
    assert capsys.readouterr().err.count("only 6 of the 7 values of delta get a colour or a panel: 1, 2, 3, 5, 6") == 1


def test_errors_that_mean_nothing_get_no_panel_unless_asked_for(run, ax):
    results = run("[model]\nalpha = [2, 3, 4]\nrho = [0.2, 1]\ndelta = 0.1\npi = [1, 2, 3, 4]")

    def errors(results, figure, **wishes):
        return {panel.keywords["error"] for panel in supported_figures(results, Wishes(**wishes))[figure]}

    for figure in ("errors", "error-maps"):
        assert errors(results.select(rho=1), figure) == {"mse_z"}
        assert errors(results.select(rho=0.2), figure) == {"mse_x", "mse_f", "mse_z"}
        assert errors(results.select(rho=1), figure, errors=["mse_x"]) == {"mse_x"}
    assert errors(results, "error-maps") == {"mse_z"}  # which hold rho at 1
    with pytest.warns(UserWarning, match="mse_x means nothing"):
        plot.error_curves(results, ax)


@pytest.mark.parametrize("keys", ["f_rho = [0.5, 1]\nx_mean = [0, 1]", "layer2.width = 1\nlayer2.eta = [0, inf]"])
def test_the_errors_that_mean_nothing_are_those_that_a_blind_trial_lacks(run, keys):
    trials = run(f"[model]\nalpha = 2\npi = 2\ndelta = 1\nrho = [0.5, 1]\neta = [0, inf]\n{keys}\n"
                 "[trials]\natoms = 8\ncount = 1\n[algorithms.amp]\nsteps = 3").trials
    for error in (name for name in trials if "mse" in name):
        assert (trials[error].isnull() == is_meaningless(trials, error)).all(), error


def test_a_threshold_is_cut_where_it_leaps_to_another_jump(run, ax):
    """At rho = 0.1 the last jump of the MMSE ends near alpha = 0.66. An older file has no other."""
    results = run("[model]\nalpha = { from = 0.6, to = 0.72, step = 0.005 }\nrho = 0.1\ndelta = 1e-4\npi = 1")
    plot.thresholds(results.with_groups({**results, "transitions": results.transitions.drop_dims("jump")}), ax)
    drawn = line_of(ax, "MMSE threshold").get_ydata()
    assert np.isnan(drawn).sum() == 1 and np.nanmax(np.abs(np.diff(drawn))) < 0.05


def test_denoising_is_the_error_over_the_noise_and_shades_where_the_formula_is_refuted(run, ax):
    plot.denoising(run("[model]\nalpha = 0.5\npi = 1\ndelta = [0.1, 0.3, 1]\n[theory]\nrie = true"), ax)
    rie = [line for line in ax.lines if len(line.get_xdata())][-1]
    assert rie.get_ydata()[[0, 2]] == pytest.approx([0.8891, 0.4887], rel=1e-3)  # Troiani et al. 2022
    shade = ax.patches[0]
    outline = shade.get_path().transformed(shade.get_patch_transform())
    assert outline.get_extents().intervalx == pytest.approx([0.1, 1])


def test_the_landscape_marks_the_competing_maxima(ax):
    plot.landscape(spinodal.landscape(alpha=0.5, rho=0.2, delta=1e-4, pi=3.5), ax)
    assert line_of(ax, "AMP-MSE").get_xdata() == pytest.approx(0.07487239054, rel=0.05)
    assert line_of(ax, "MMSE").get_xdata() == pytest.approx(2.405163930e-4, rel=0.05)


def test_trials_are_drawn_in_their_own_slice_alone(run, ax):
    results = run(THEORY + TRIALS)
    plot.error_curves(results.select(atoms=8, rho=0.1, delta=1e-4), ax, error="mse_f")
    means = results.trials.mse_f.sel(atoms=8).mean("trial").values.ravel()
    assert ax.containers[0].lines[0].get_xydata().astype(float) == pytest.approx(np.column_stack([[2, 6], means]))
    assert not plot.error_curves(results.select(rho=0.1, delta=0), Figure().add_subplot()).containers
    assert r"\Delta = 10^{-4}" in plot.phase_diagram(results, Figure().add_subplot()).get_title()


def test_trials_with_a_known_matrix_stand_beside_the_theory_whatever_their_pi(run, ax):
    job = "[model]\nalpha = [0.2, 0.6]\nrho = 0.2\ndelta = 0\neta = 0\n[trials]\natoms = [32]\npi = 0.25"
    plot.error_curves(run(job), ax)
    assert ax.containers[0].lines[0].get_xdata().tolist() == [0.2, 0.6]


def test_an_algorithm_without_a_share_of_successes_has_its_errors_drawn(run, ax):
    job = "[model]\nalpha = 2\nrho = 0.2\ndelta = [0.1, 1]\npi = 4\n[trials]\natoms = [8]\nalgorithm = ['rie']"
    assert plot.error_curves(run(job), ax, error="mse_z").containers[0].lines[0].get_xdata().tolist() == [0.1, 1]


def test_the_command_draws_every_figure_that_a_file_supports(run, tmp_path):
    run(THEORY + TRIALS + "[theory]\nrie = true")
    done = subprocess.run([sys.executable, "-Werror::RuntimeWarning", ROOT / "tools/spinodal-plot", "job.h5", "-o",
                           "new/figures", "--dpi", "30", "--error", "mse_z"],
                          cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0
    assert done.stderr.startswith("job.h5: only 2 of the 31 values of pi get") and done.stderr.count("\n") == 1
    names = ["phase-diagram", "error-maps", "errors", "denoising", "thresholds", "success", "sizes", "traces",
             "sample-complexity"]
    assert done.stdout.split() == [f"new/figures/job-{name}.png" for name in names]
    assert all((tmp_path / path).read_bytes().startswith(b"\x89PNG") for path in done.stdout.split())


def test_a_file_with_nothing_done_yet_draws(run, tmp_path):
    run(THEORY + TRIALS).close()
    with h5py.File(tmp_path / "job.h5", "r+") as file:
        for name in ("theory", "transitions", "trials", "summary", "traces", "sample_complexity"):
            for variable in file[name].values():
                if not h5py.h5ds.is_scale(variable.id):
                    variable[...] = np.nan if variable.dtype == float else -1 if variable.dtype == np.int8 else 0
    assert main([str(tmp_path / "job.h5"), "-o", str(tmp_path), "--format", "pdf", "--select", "delta=1e-4"]) == 0
    assert (tmp_path / "job-phase-diagram.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.parametrize("words, cause", [
    (["--select", "rho=0.25"], "0.2, 0.3"), (["--select", "rho"], "KEY=VALUE"), (["-y", "alpha"], "several values"),
    (["--only", "traces"], "phase-diagram"), (["--error", "mse_y"], "mse_x, mse_f, mse_z"),
    (["--select", "rho=0.2", "--select", "delta=0", "--select", "pi=2"], "nothing")])
def test_a_bad_request_draws_nothing(run, tmp_path, capsys, words, cause):
    run(THEORY)
    assert main([str(tmp_path / "job.h5"), "-o", str(tmp_path / "figures"), *words]) == 2
    assert cause in capsys.readouterr().err
    assert not (tmp_path / "figures").exists()
