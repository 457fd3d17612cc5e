#!/usr/bin/python3
"""Fills in a photograph that lacks half of its pixels, with `spinodal.fit` and with scikit-learn.

The photograph is china.jpg, by danielbuechele (CC BY 2.0), which scikit-learn ships. Draws the pictures and the atoms;
tools/bench/fit.py has the figures.
"""
import argparse
import warnings
from collections.abc import Callable

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter
from sklearn.datasets import load_sample_image
from sklearn.decomposition import MiniBatchDictionaryLearning
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import Lasso

import spinodal
from spinodal import plot

Floats = NDArray[np.float64]

SIDE = 8  # of a patch
STRIDE = 2
ATOMS = 64
PART = np.s_[70:198, 130:258]  # the pagoda's upper roofs

BLUR = 0.6  # pixels

# scikit-learn's L1 penalties, about the best of a coarse grid on this very picture.
LEARNING_PENALTY = 0.25
CODING_PENALTY = 0.04


def patches_of(image: Floats) -> Floats:
    """A column for each patch."""
    patches = np.lib.stride_tricks.sliding_window_view(image, (SIDE, SIDE))[::STRIDE, ::STRIDE]
    return patches.reshape(-1, SIDE * SIDE).T


def average_of(patches: Floats, shape: tuple[int, ...]) -> Floats:
    """The image in which each pixel is the mean over the patches that cover it."""
    pixels = patches_of(np.arange(np.prod(shape), dtype=float).reshape(shape)).astype(int).ravel()
    return (np.bincount(pixels, patches.ravel()) / np.bincount(pixels)).reshape(shape)


def interpolated(image: Floats) -> Floats:
    """Each missing pixel becomes a weighted mean of the seen ones around it."""
    seen = ~np.isnan(image)
    smooth = gaussian_filter(np.nan_to_num(image), BLUR) / gaussian_filter(seen.astype(float), BLUR)
    return np.where(seen, image, smooth)


def filled(damaged: Floats, restore: Callable[[Floats], Floats]) -> Floats:
    """The image with its holes filled from restored patches. Each is restored without its mean grey."""
    patches = patches_of(damaged)
    grey = np.nanmean(patches, axis=0)
    return np.where(np.isnan(damaged), average_of(restore(patches - grey) + grey, damaged.shape), damaged)


def with_spinodal(damaged: Floats) -> tuple[Floats, spinodal.Fit]:
    fits = []

    def restore(patches: Floats) -> Floats:
        fits.append(spinodal.fit(patches, ATOMS, threads=1))
        return fits[0].z

    return filled(damaged, restore), fits[0]


def atoms_by_scikit_learn(patches: Floats, penalty: float) -> Floats:
    """One in each row."""
    learner = MiniBatchDictionaryLearning(ATOMS, alpha=penalty, batch_size=256, max_iter=10, fit_algorithm="cd",
                                          random_state=0)
    return np.asarray(learner.fit((patches - patches.mean(axis=0)).T).components_)


def with_scikit_learn(damaged: Floats, learning: float = LEARNING_PENALTY, coding: float = CODING_PENALTY) -> Floats:
    """scikit-learn takes no missing entries. It learns from the interpolated image, and codes the seen pixels."""
    atoms = atoms_by_scikit_learn(patches_of(interpolated(damaged)), learning)

    def restore(patch: Floats) -> Floats:
        seen = ~np.isnan(patch)
        lasso = Lasso(coding / seen.sum(), fit_intercept=False)
        lasso.fit(np.asfortranarray(atoms.T[seen]), patch[seen], check_input=False)
        return np.asarray(lasso.coef_ @ atoms)

    return filled(damaged, lambda patches: np.apply_along_axis(restore, 0, patches))


def draw(panels: dict[str, Floats], fit: spinodal.Fit, path: str) -> None:
    with matplotlib.rc_context(plot.STYLE):
        figure = Figure(figsize=(2.3 * (len(panels) + 1), 2.6), layout="constrained")
        *axes, last = figure.subplots(1, len(panels) + 1)
        for ax, (title, image) in zip(axes, panels.items()):
            ax.imshow(np.nan_to_num(image), cmap="gray", vmin=0, vmax=1, interpolation="nearest")
            ax.set_title(title)
            ax.set_axis_off()
        plot.atoms(fit, last).set_title("its atoms")
        figure.savefig(path, dpi=120)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("picture", metavar="PNG", help="the picture to write")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", ConvergenceWarning)

    photograph = load_sample_image("china.jpg").mean(axis=2)[PART] / 255
    missing = np.random.default_rng(1).random(photograph.shape) < 0.5
    damaged = np.where(missing, np.nan, photograph)
    ours, fit = with_spinodal(damaged)
    draw({"photograph": photograph, "half of its pixels": damaged, "scikit-learn": with_scikit_learn(damaged),
          "spinodal fit": ours}, fit, arguments.picture)


if __name__ == "__main__":
    main()
