#!/usr/bin/python3
"""The rows of bench_amp, and then amp against numpy and scikit-learn. Times are CPU time, on one BLAS thread."""
import argparse
import json
import math
import statistics
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import h5py
import numpy as np
from numpy.typing import NDArray
from scipy.special import expit
from sklearn.exceptions import ConvergenceWarning

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

import sklearn_learner  # noqa: E402

Singles = NDArray[np.float32]

ROUNDS = 5
INSTANCES = 3


class NumpyAmp:
    """The three-product step in single precision, as one would write it with whole arrays."""

    RHO, NOISE, DAMPING = 0.2, 0.02, 0.3

    def __init__(self, y: Singles, atoms: int) -> None:
        self.y, self.g = y, np.zeros_like(y)
        self.f = self.slow_f = y[:, :atoms] / np.sqrt(np.mean(y[:, :atoms] ** 2, axis=0))
        self.x = self.slow_x = np.zeros((atoms, y.shape[1]), np.float32)
        self.f_variance = np.zeros(atoms, np.float32)
        self.x_variance = np.full_like(self.x, self.RHO)
        self.reaction = self.v = np.full(y.shape[1], self.RHO, np.float32)

    def toward(self, old: Singles, new: Singles) -> Singles:
        return old + self.DAMPING * (new - old)

    def step(self) -> None:
        rows, atoms = self.f.shape
        scale = 1 / math.sqrt(atoms)
        reaction = (np.mean(self.f ** 2, axis=0) @ self.x_variance + self.f_variance @ self.x ** 2) / atoms
        self.reaction = self.toward(self.reaction, reaction)
        self.v = self.toward(self.v, reaction + self.f_variance @ self.x_variance / atoms)
        h = 1 / (self.NOISE + self.v)
        self.g = self.toward(self.g, h * (self.y - scale * (self.f @ self.x) + self.reaction * self.g))
        self.slow_x, self.slow_f = self.toward(self.slow_x, self.x), self.toward(self.slow_f, self.f)

        strength = np.sum(self.slow_f ** 2, axis=0) / atoms
        x_gain = np.outer(np.maximum(strength - self.f_variance * rows / atoms, 0), h)
        f_gain = np.maximum((self.slow_x ** 2 - self.x_variance) @ h / atoms, 0)
        b_x = scale * (self.slow_f.T @ self.g) + x_gain * self.slow_x
        b_f = scale * (self.g @ self.slow_x.T) + f_gain * self.slow_f

        slab_variance = 1 / (1 + np.outer(strength, h))
        slab_mean = b_x * slab_variance
        active = expit(math.log(self.RHO / (1 - self.RHO)) + (np.log(slab_variance) + b_x * slab_mean) / 2)
        self.x = active * slab_mean
        self.x_variance = active * (slab_variance + (1 - active) * slab_mean ** 2)
        self.f_variance = 2 / (1 + np.sqrt(1 + 4 * np.mean(b_f ** 2, axis=0)))
        self.f = b_f * self.f_variance


def generate(build: Path, scratch: Path, words: str) -> sklearn_learner.Floats:
    """Y of an instance, which stays in the scratch folder."""
    subprocess.run([build / "spinodal", "generate", "alpha=0.5", "delta=1e-4", *words.split(), "-o",
                    scratch / "instance.h5"], check=True, capture_output=True)
    with h5py.File(scratch / "instance.h5") as file:
        return np.asarray(file["Y"])


def error_of(build: Path, scratch: Path, f: sklearn_learner.Floats) -> float:
    """On the instance that was generated last."""
    with h5py.File(scratch / "estimate.h5", "w") as file:
        file["F"] = f
    answer = subprocess.check_output([build / "spinodal", "score", "--json", "instance.h5", "estimate.h5"], cwd=scratch)
    return float(json.loads(answer)["mse_f"])


def against_numpy(build: Path, scratch: Path) -> None:
    atoms, steps = 128, 100
    y = generate(build, scratch, f"pi=6 rho={NumpyAmp.RHO} --atoms {atoms}")
    amp = NumpyAmp(y.astype(np.float32, order="C"), atoms)
    ours = theirs = math.inf
    for _ in range(ROUNDS):
        begin = time.process_time()
        for _ in range(steps):
            amp.step()
        theirs = min(theirs, (time.process_time() - begin) / steps)
        ours = min(ours, float(subprocess.check_output([build / "bench_amp", "step"])))
    assert amp.x.dtype == np.float32 and np.isfinite(amp.x).all()
    print(f"| a step of `amp`, R = 128, π = 6 | the same method in numpy | {theirs / ours:.1f}× faster "
          f"({1e3 * ours:.2f} ms, {1e3 * theirs:.2f} ms) | 3× |")


def sklearn_seconds(build: Path, scratch: Path, trial: int) -> float:
    """With as few iterations as recover this instance, which only the truth can tell.

    Where it stays an atom short, the last try counts as if it had recovered.
    """
    y = generate(build, scratch, f"pi=12 rho=0.1 --atoms 64 --trial {trial}")
    for steps in (20, 28, 40, 56):
        begin = time.process_time()
        f, _ = sklearn_learner.learn(y, 64, 0.1, trial, steps)
        seconds = time.process_time() - begin
        if error_of(build, scratch, f) < 0.01:
            break
    return seconds


def against_sklearn(build: Path, scratch: Path) -> None:
    warnings.simplefilter("ignore", ConvergenceWarning)
    theirs = statistics.median(sklearn_seconds(build, scratch, trial) for trial in range(INSTANCES))
    ours = statistics.median(float(subprocess.check_output([build / "bench_amp", "recover", str(trial)]))
                             for trial in range(INSTANCES))
    print(f"| time to a recovered dictionary, R = 64, π = 12 (median of {INSTANCES}) | scikit-learn, with the fewest "
          f"iterations that do | {theirs / ours:.0f}× faster ({1e3 * ours:.0f} ms, {1e3 * theirs:.0f} ms) | 20× |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, metavar="BUILD_DIR")
    build = parser.parse_args().build.resolve()
    subprocess.run([build / "bench_amp"], check=True)
    with tempfile.TemporaryDirectory() as scratch:
        against_numpy(build, Path(scratch))
        against_sklearn(build, Path(scratch))


if __name__ == "__main__":
    main()
