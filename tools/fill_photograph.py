#!/usr/bin/python3
"""Fills in a photograph that lacks half of its pixels, with `spinodal.fit` and with scikit-learn.

The photograph is china.jpg, by danielbuechele (CC BY 2.0), which scikit-learn ships. Prints the error on the missing
pixels, and draws the pictures and the atoms.
"""
import argparse
import time
import warnings
from collections.abc import Callable

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter
from sklearn.datasets import load_sample_image
from sklearn.decomposition import MiniBatchDictionaryLearning
from sklearn.feature_extraction.image import extract_patches_2d
from sklearn.linear_model import Lasso

import spinodal
from spinodal.plot import STYLE

Floats = NDArray[np.float64]
Method = Callable[[Floats], tuple[Floats, Floats]]  # from patches with holes to atoms and filled patches

SIDE = 8  # of a patch
STRIDE = 2
ATOMS = 64
CORNER = (70, 130)  # of the part that is used


def patches_of(image: Floats) -> Floats:
    """A column for each patch."""
    patches = np.lib.stride_tricks.sliding_window_view(image, (SIDE, SIDE))[::STRIDE, ::STRIDE]
    return patches.reshape(-1, SIDE * SIDE).T


def average_of(patches: Floats, shape: tuple[int, ...]) -> Floats:
    """The image in which each pixel is the mean over the patches that cover it."""
    pixels = patches_of(np.arange(np.prod(shape), dtype=float).reshape(shape)).astype(int).ravel()
    return (np.bincount(pixels, patches.ravel()) / np.bincount(pixels)).reshape(shape)
