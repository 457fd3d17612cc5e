#!/usr/bin/python3
"""scikit-learn's DictionaryLearning as an external algorithm of spinodal, and a pattern for your own.

    [algorithms.sklearn]
    method  = "external"
    command = ["/usr/bin/python3", "tools/sklearn_learner.py"]
"""
import argparse
import math
import warnings

import h5py
import numpy as np
from numpy.typing import NDArray
from sklearn.decomposition import DictionaryLearning
from sklearn.exceptions import ConvergenceWarning

Floats = NDArray[np.float64]

# The L1 penalty of each stage, in units of a non-zero coefficient. A large one finds the atoms, a small one sharpens.
PENALTIES = (0.1, 0.05)


def learn(y: Floats, atoms: int, rho: float, seed: int, steps: int) -> tuple[Floats, Floats]:
    """F and X such that y is about F X / sqrt(atoms). scikit-learn wants a sample in each row, and unit atoms."""
    active = min(max(1, round(rho * atoms)), len(y))
    unit = math.sqrt(np.mean(np.sum(y ** 2, axis=0)) / active)
    samples = y.T / unit
    rng = np.random.default_rng(seed)
    dictionary = rng.standard_normal((atoms, len(y))) / math.sqrt(len(y))
    code = np.zeros((len(samples), atoms))
    for penalty in PENALTIES:
        learner = DictionaryLearning(atoms, alpha=penalty, max_iter=steps, tol=1e-6, fit_algorithm="cd",
                                     dict_init=dictionary, code_init=code, random_state=seed,
                                     transform_algorithm="omp", transform_n_nonzero_coefs=min(2 * active, len(y)))
        code = learner.fit_transform(samples)
        dictionary = learner.components_
    return math.sqrt(len(y)) * dictionary.T, unit * math.sqrt(atoms / len(y)) * code.T


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--steps", type=int, default=300, help="the most iterations at each penalty (default: 300)")
    parser.add_argument("data", metavar="DATA.h5")
    parser.add_argument("estimate", metavar="ESTIMATE.h5")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", ConvergenceWarning)

    with h5py.File(arguments.data, locking=False) as data:
        y, model = data["Y"][...], dict(data.attrs)
    # scikit-learn knows no missing entries; this stand-in has the right mean.
    y = np.nan_to_num(y) / model["observed"]
    f, x = learn(y, int(model["atoms"]), model["rho"], int(model["seed"]) % 2 ** 32, arguments.steps)
    with h5py.File(arguments.estimate, "w", locking=False) as estimate:
        estimate["F"], estimate["X"] = f, x


if __name__ == "__main__":
    main()
