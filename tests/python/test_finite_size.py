"""Finite-size scaling of measured thresholds, on outcomes whose law is known, and on compressed sensing."""
import csv
import io
import math
import subprocess
import sys

import numpy as np
import pytest
import xarray as xr
from conftest import ROOT
from matplotlib.figure import Figure

import spinodal
from spinodal import plot

SIZES = np.array([100, 400, 1600])
REPEATS, INSTANCES = 100, 40


def trials_of(outcomes, places):
    """Results from outcomes over the sizes, the repeats of an experiment, the places along delta and the trials."""
    axes = ("atoms", "rho", "delta", "trial")
    coords = {"atoms": SIZES[:len(outcomes)], "delta": np.array(places, dtype=float)}
    trials = xr.Dataset({"mse_x": (axes, np.where(outcomes, 1e-9, 0.2))}, coords)
    share = xr.DataArray(np.mean(outcomes, -1), dims=axes[:3])
    summary = xr.Dataset({"success": share, "count": 0 * share + trials.sizes["trial"], "status": 0 * share}, coords)
    summary = summary.assign_coords(rho=np.arange(share.sizes["rho"]))
    return spinodal.Results({"trials": trials.assign(status=0 * trials.mse_x), "summary": summary},
                            {"along": "pi", "success_metric": "mse_x"})


def bisections_of(thresholds, easier):
    def search(threshold):
        hard, easy = (1, 16) if easier == "up" else (16, 1)
        while max(hard / easy, easy / hard) > 1.05:
            middle = math.sqrt(hard * easy)
            hard, easy = (hard, middle) if (middle > threshold) == (easier == "up") else (middle, easy)
        return easy

    group = xr.Dataset({"delta_needed": (("atoms", "rho", "trial"), np.vectorize(search, [float])(thresholds))},
                       {"atoms": SIZES}, {"along": "delta", "easier": easier, "delta_from": 1, "delta_to": 16})
    return spinodal.Results({"sample_complexity": group.assign(status=0 * group.delta_needed)}, {"along": "pi"})


def test_two_places_give_the_closed_form():
    low, high = np.arange(40) < 10, np.arange(40) >= 10
    found = spinodal.scaling(trials_of([[[low, high]]], [2, 8])).squeeze()
    assert (found.midpoint.item(), found.width.item()) == pytest.approx((4, 6))
    logit_variance = 1 / (40 * 0.25 * 0.75)
    assert found.midpoint_sem.item() == pytest.approx(4 * math.log(4) * (2 * logit_variance) ** 0.5 / (4 * math.log(3)))
    assert np.isnan(found.limit)


@pytest.mark.parametrize("measured_by", ["trials", "up", "down"])
def test_the_errors_are_as_large_as_their_bars(measured_by):
    """Each instance has a threshold of its own, so its outcomes at different places are not independent."""
    midpoints, scales = 3 + 10 / SIZES ** 0.5, 2 / SIZES ** 0.5
    noise = np.random.default_rng(1).logistic(size=(SIZES.size, REPEATS, INSTANCES))
    thresholds = midpoints[:, None, None] * np.exp(scales[:, None, None] * noise)
    places = np.geomspace(1.5, 10, 30)
    found = spinodal.scaling(trials_of(places[:, None] > thresholds[:, :, None], places) if measured_by == "trials"
                             else bisections_of(thresholds, measured_by), along="delta")
    widths = 2 * midpoints * np.sinh(scales * math.log(3))
    truth = {"midpoint": midpoints[:, None], "width": widths[:, None], "limit": 3,
             "width_exponent": -np.polyfit(np.log(SIZES), np.log(widths), 1)[0]}
    for name, value in truth.items():
        sigmas = ((found[name] - value) / found[f"{name}_sem"]).values
        assert abs(sigmas.mean()) < 0.4 and 0.7 < sigmas.std() < 1.3, name


def test_a_rise_within_one_step_has_no_width_and_one_off_the_grid_has_no_midpoint():
    step, never = np.repeat([[False], [False], [True]], 4, 1), np.zeros((3, 4), bool)
    barely = np.arange(4) < np.array([[1], [0], [1]])
    with pytest.warns(UserWarning, match="1 of the thresholds rise within a step"):
        found = spinodal.scaling(trials_of([[step, never, barely]], [1, 2, 5])).squeeze()
    assert found.midpoint.values == pytest.approx([3.5, np.nan, np.nan], nan_ok=True) and found.width.isnull().all()
    assert found.midpoint_sem[0].item() == pytest.approx(3 / 12 ** 0.5)
    for keywords, cause in [({"along": "pi"}, "several values of pi"), ({"exponent": 0}, "above 0")]:
        with pytest.raises(spinodal.InputError, match=cause):
            spinodal.scaling(trials_of([[step]], [1, 2, 5]), **keywords)


def test_compressed_sensing_sharpens_towards_its_threshold(tmp_path):
    model = {"alpha": {"from": 0.2, "to": 0.7, "step": 0.025}, "rho": 0.2, "delta": 0, "eta": 0}
    results = spinodal.run({"model": model, "transitions": {"along": "alpha"}, "algorithms": {"amp": {"steps": 200}},
                            "trials": [{"atoms": size, "count": 12, "pi": 1 / size} for size in (32, 96, 288)]},
                           tmp_path / "job.h5")
    found = spinodal.scaling(results).squeeze()
    assert abs(found.limit - 0.3554) < 3 * found.limit_sem < 0.1  # Krzakala et al. 2012
    assert found.width[-1] < found.width[0]
    ax = plot.scaling(results, Figure().add_subplot())
    drawn = np.column_stack([found.atoms ** -0.5, found.midpoint])
    assert ax.containers[0].lines[0].get_xydata().astype(float) == pytest.approx(drawn)
    assert plot.scaling(results, Figure().add_subplot(), quantity="width").get_yscale() == "log"
    done = subprocess.run([sys.executable, ROOT / "tools/spinodal-export", results.path, "--group", "scaling"],
                          capture_output=True, text=True, check=True)
    assert [float(row["midpoint"]) for row in csv.DictReader(io.StringIO(done.stdout))] == list(found.midpoint.values)
