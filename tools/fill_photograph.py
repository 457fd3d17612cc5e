#!/usr/bin/python3
"""Fills in a photograph that lacks half of its pixels, with `spinodal.fit` and with scikit-learn.

The photograph is china.jpg, by danielbuechele (CC BY 2.0), which scikit-learn ships. Prints the error on the missing
pixels, and draws the pictures and the atoms.
"""
import argparse
import math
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
from spinodal.plot import STYLE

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


def with_spinodal(damaged: Floats) -> tuple[Floats, Floats]:
    """The filled image, and the atoms in the order of their use."""
    fits = []

    def restore(patches: Floats) -> Floats:
        fits.append(spinodal.fit(patches, ATOMS, threads=1))
        return fits[0].z

    return filled(damaged, restore), fits[0].f[:, np.argsort(-np.sum(fits[0].x ** 2, axis=1))]


def with_scikit_learn(damaged: Floats, teacher: Floats) -> Floats:
    """scikit-learn takes no missing entries. It learns from a whole image, and codes each patch's seen pixels."""
    samples = patches_of(teacher).T
    learner = MiniBatchDictionaryLearning(ATOMS, alpha=LEARNING_PENALTY, batch_size=256, max_iter=10,
                                          fit_algorithm="cd", random_state=0)
    atoms = learner.fit(samples - samples.mean(axis=1, keepdims=True)).components_

    def restore(patch: Floats) -> Floats:
        seen = ~np.isnan(patch)
        lasso = Lasso(CODING_PENALTY / seen.sum(), fit_intercept=False)
        lasso.fit(np.asfortranarray(atoms.T[seen]), patch[seen], check_input=False)
        return np.asarray(lasso.coef_ @ atoms)

    return filled(damaged, lambda patches: np.apply_along_axis(restore, 0, patches))


def mosaic(atoms: Floats) -> Floats:
    """The atoms side by side in a square, each at full contrast."""
    across = math.isqrt(ATOMS)
    tiles = (0.5 + 0.5 * atoms / np.abs(atoms).max(axis=0)).T.reshape(across, across, SIDE, SIDE)
    framed = np.pad(tiles, [(0, 0), (0, 0), (0, 1), (0, 1)], constant_values=1)
    return framed.swapaxes(1, 2).reshape(across * (SIDE + 1), -1)[:-1, :-1]


def draw(panels: dict[str, Floats], path: str) -> None:
    with matplotlib.rc_context(STYLE):
        figure = Figure(figsize=(2.3 * len(panels), 2.6), layout="constrained")
        for ax, (title, image) in zip(figure.subplots(1, len(panels)), panels.items()):
            ax.imshow(np.nan_to_num(image), cmap="gray", vmin=0, vmax=1, interpolation="nearest")
            ax.set_title(title)
            ax.set_axis_off()
        figure.savefig(path, dpi=120)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("picture", metavar="PNG", help="the picture to write")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", ConvergenceWarning)

    photograph = load_sample_image("china.jpg").mean(axis=2)[PART] / 255
    missing = np.random.default_rng(1).random(photograph.shape) < 0.5
    damaged = np.where(missing, np.nan, photograph)
    ours, atoms = with_spinodal(damaged)
    theirs = with_scikit_learn(damaged, interpolated(damaged))
    print("| Method | Learns from | RMS error, of 255 grey levels |\n|---|---|---|")
    for method, source, image in [
            ("interpolation", "", interpolated(damaged)),
            ("scikit-learn", "the damaged picture, interpolated", theirs),
            ("scikit-learn", "the intact picture", with_scikit_learn(damaged, photograph)),
            ("`spinodal fit`", "the damaged picture", ours)]:
        print(f"| {method} | {source} | {255 * np.sqrt(np.mean((image - photograph)[missing] ** 2)):.1f} |")
    draw({"photograph": photograph, "half of its pixels": damaged, "scikit-learn": theirs, "spinodal fit": ours,
          "its atoms": mosaic(atoms)}, arguments.picture)


if __name__ == "__main__":
    main()
