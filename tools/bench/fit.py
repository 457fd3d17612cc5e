#!/usr/bin/python3
"""`spinodal fit`, with its defaults and one thread, beside scikit-learn. Usage: tools/bench/fit.py BUILD_DIR [PART...]

scikit-learn's penalties and neighbours are tuned against the truth of each case. The defaults of `fit` were tuned on
the picture camera, on digits and wine, and on planted data, all with seeds under 20. No seed here is among those.
"""
import os
import sys
import warnings
from collections.abc import Callable, Iterable, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import skimage.data
from sklearn import datasets
from sklearn.decomposition import NMF, MiniBatchDictionaryLearning, sparse_encode
from sklearn.impute import KNNImputer

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
import fill_photograph as photo  # noqa: E402
import spinodal  # noqa: E402
from spinodal.fitting import Floats  # noqa: E402

T = TypeVar("T")

SEEDS = range(100, 105)
CROP = np.s_[100:228, 200:328]
PICTURES = ["camera", "astronaut", "chelsea", "coffee", "coins", "china", "flower"]
SIGMA = 25 / 255

fit = partial(spinodal.fit, threads=1)


def row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def timed(action: Callable[[], T]) -> tuple[T, float]:
    """With the processor time of this process and its children."""
    before = sum(os.times()[:4])
    return action(), sum(os.times()[:4]) - before


def climb(score: Callable[..., float], start: Sequence[float], factors: Sequence[float]) -> tuple[float, ...]:
    """The parameters from which no step by one of the factors raises the score."""
    def at(powers: tuple[int, ...]) -> tuple[float, ...]:
        return tuple(value * factor ** power for value, factor, power in zip(start, factors, powers))

    height = cache(lambda powers: score(*at(powers)))
    best = (0,) * len(start)
    while True:
        near = [(*best[:k], best[k] + step, *best[k + 1:]) for k in range(len(best)) for step in (-1, 1)]
        higher = next((powers for powers in near if height(powers) > height(best) + 0.005), None)
        if higher is None:
            return at(best)
        best = higher


def rms(values: Floats) -> float:
    return float(np.sqrt(np.mean(values ** 2)))


def span(values: Iterable[float], digits: int = 2) -> str:
    low, *_, high = sorted(values)
    return f"{low:.{digits}f} to {high:.{digits}f}"


def coverage(answer: spinodal.Fit, truth: Floats, holes: Any) -> str:
    assert answer.z_error is not None
    errors, bars = np.abs(answer.z - truth)[holes], answer.z_error[holes]
    return f"bars cover {np.mean(errors <= bars):.0%} and {np.mean(errors <= 2 * bars):.0%}"


def plant(seed: int, rows: int, delta: float, atoms: int = 32, samples: int = 640,
          rho: float = 0.1) -> tuple[Floats, Floats]:
    """F and Y, as `spinodal generate` draws them."""
    rng = np.random.default_rng(seed)
    f = rng.standard_normal((rows, atoms))
    x = rng.standard_normal((atoms, samples)) * (rng.random((atoms, samples)) < rho)
    return f, f @ x / np.sqrt(atoms) + np.sqrt(delta) * rng.standard_normal((rows, samples))


def recovered(truths: Sequence[Floats], estimates: Iterable[Floats]) -> float:
    """The share of the atoms that some estimate has with |cos| > 0.99."""
    def unit(f: Floats) -> Floats:
        return np.asarray(f / np.maximum(np.linalg.norm(f, axis=0), 1e-300))

    return float(np.mean([np.abs(unit(f).T @ unit(truth)).max(axis=0) > 0.99 for truth, f in zip(truths, estimates)]))


def recovered_by_scikit_learn(truths: Sequence[Floats], data: Sequence[Floats]) -> float:
    def share(penalty: float) -> float:
        learner = MiniBatchDictionaryLearning(truths[0].shape[1], alpha=penalty, batch_size=256, max_iter=100, tol=0,
                                              max_no_improvement=None, fit_algorithm="cd", random_state=0)
        return recovered(truths, (learner.fit(y.T).components_.T for y in data))

    return max(map(share, (0.1, 0.2, 0.4)))


def planted() -> None:
    for rows in (32, 24, 16):
        truths, data = zip(*(plant(seed, rows, 1e-2) for seed in SEEDS))
        fits = [fit(y, 32) for y in data]
        told = recovered(truths, (fit(y, 32, learn=False, rho=0.1, delta=1e-2).f for y in data))
        row(f"planted, α = {rows / 32:g}, Δ = 0.01", f"scikit-learn {recovered_by_scikit_learn(truths, data):.0%}; "
            f"`amp` told ρ and Δ {told:.0%}", f"{recovered(truths, (each.f for each in fits)):.0%} of the atoms; ρ "
            f"{span(each.attrs['rho'] / 0.1 for each in fits)} and Δ "
            f"{span(each.attrs['delta'] / 1e-2 for each in fits)} of the truth", "as if told; within 20%")
    truths, data = zip(*(plant(seed, 32, 1e-2) for seed in SEEDS))
    for name in ("l1", "ksvd", "amp"):
        truth: dict[str, Any] = {"delta": 1e-2, "learn": False} if name == "amp" else {"delta": 1e-2}
        blind, told = (recovered(truths, (fit(y, 32, algorithm=name, rho=0.1, **keys).f for y in data))
                       for keys in (dict[str, Any](), truth))
        row(f"the same at α = 1, `{name}` with only `rho`", f"told Δ {told:.0%}", f"{blind:.0%}", "as if told")
    row("the same, `--atoms auto`", "32", ", ".join(str(fit(y, "auto").f.shape[1]) for y in data), "")
    truths, data = zip(*(plant(seed, 32, 1e-4) for seed in SEEDS))
    for y in data:
        y[:, 0] *= 100
    row("the same at Δ = 1e-4, one sample × 100", f"scikit-learn {recovered_by_scikit_learn(truths, data):.0%}",
        f"{recovered(truths, (fit(y, 32).f for y in data)):.0%}", "100%")
    data = tuple(rng.random((8, 2)) @ rng.uniform(1, 2, (2, 500)) for rng in map(np.random.default_rng, SEEDS))
    theirs = max((NMF(2, init="nndsvda", max_iter=2000).fit(y).reconstruction_err_ / np.linalg.norm(y)) ** 2
                 for y in data)
    ours = max(fit(y, 2, x_prior="exponential").attrs["residual"] for y in data)
    row("two positive atoms, codes in [1, 2]", f"`NMF` {theirs:.0e}", f"worst residual {ours:.0e}", "near 0")


def picture(name: str) -> Floats:
    is_sklearns = name in ("china", "flower")
    image = datasets.load_sample_image(f"{name}.jpg") if is_sklearns else getattr(skimage.data, name)()
    return np.asarray(np.atleast_3d(image).mean(axis=2)[CROP] / 255)


def psnr(image: Floats, clean: Floats) -> float:
    return float(-20 * np.log10(rms(image - clean)))


def denoise(name: str, seed: int) -> None:
    clean = picture(name)
    patches = photo.patches_of(clean + SIGMA * np.random.default_rng(seed).standard_normal(clean.shape))
    grey = patches.mean(axis=0)
    atoms_for = cache(partial(photo.atoms_by_scikit_learn, patches))

    @cache
    def theirs(learning: float, coding: float) -> float:
        """The better of the lasso's codes, and of those refitted on their support."""
        atoms, samples = atoms_for(learning), (patches - grey).T
        codes = sparse_encode(samples, atoms, algorithm="lasso_cd", alpha=coding)
        refitted = np.zeros_like(codes)
        for code, sample, support in zip(refitted, samples, codes != 0):
            code[support] = np.linalg.lstsq(atoms[support].T, sample, rcond=None)[0]
        return max(psnr(photo.average_of((x @ atoms).T + grey, clean.shape), clean) for x in (codes, refitted))

    ours = fit(patches - grey, photo.ATOMS)
    row(f"{name}, noise σ = 25", f"{theirs(*climb(theirs, (0.4, 2.5 * SIGMA), (2, 1.25))):.2f} dB",
        f"{psnr(photo.average_of(ours.z + grey, clean.shape), clean):.2f} dB; σ = "
        f"{255 * np.sqrt(ours.attrs['delta']):.1f}", "above")


def inpaint(name: str, seed: int) -> None:
    clean = picture(name)
    damaged = np.where(np.random.default_rng(seed).random(clean.shape) < 0.5, np.nan, clean)

    @cache
    def theirs(learning: float, coding: float) -> tuple[float, float]:
        return timed(lambda: psnr(photo.with_scikit_learn(damaged, learning, coding), clean))

    quality, seconds = theirs(*climb(lambda *penalties: theirs(*penalties)[0], (0.2, 0.02), (2, 2)))
    (ours, _), our_seconds = timed(lambda: photo.with_spinodal(damaged))
    row(f"{name}, half missing", f"{quality:.2f} dB in {seconds:.1f} s",
        f"{psnr(ours, clean):.2f} dB in {our_seconds:.1f} s", "above, and sooner")


def pictures() -> None:
    for seed, name in enumerate(PICTURES, SEEDS[0]):
        denoise(name, seed)
        inpaint(name, seed)


def impute(name: str, table: Floats, share: float, sizes: Sequence[int], masks: int, standardise: bool) -> None:
    """The errors are in each feature's deviations if `standardise`, which is done for KNNImputer alone."""
    unit = table.std(axis=0) if standardise else np.ones(table.shape[1])
    all_holes = [np.random.default_rng(seed).random(table.shape) < share for seed in SEEDS[:masks]]

    def error(fills: Iterable[Floats]) -> float:
        return rms(np.concatenate([((fill - table) / unit)[holes] for fill, holes in zip(fills, all_holes)]))

    data = [np.where(holes, np.nan, table) for holes in all_holes]
    theirs = {k: error(unit * KNNImputer(n_neighbors=k).fit_transform(y / unit) for y in data) for k in (3, 5, 10)}
    for atoms in sizes:
        fits = [fit(y, atoms, samples="rows") for y in data]
        row(f"{name}, {share:.0%} missing, {atoms} atoms", f"`KNNImputer` {min(theirs.values()):.3g}",
            f"RMS {error(each.z for each in fits):.3g}; {coverage(fits[0], table, all_holes[0])}",
            "the best under it; 68% and 95%")


def tables() -> None:
    impute("digits", datasets.load_digits().data, 0.3, (16, 32, 64), 2, standardise=False)
    impute("wine", datasets.load_wine().data, 0.1, (10,), 5, standardise=True)
    impute("breast cancer", datasets.load_breast_cancer().data, 0.1, (20,), 5, standardise=True)
    impute("diabetes", datasets.load_diabetes().data, 0.1, (10,), 5, standardise=True)
    impute("faces", 255 * skimage.data.lfw_subset().reshape(200, -1), 0.3, (32,), 2, standardise=False)


def tall() -> None:
    few, many = (timed(partial(fit, plant(SEEDS[0], rows, 1e-2, 8, 400, 0.3)[1], 8))[1] for rows in (400, 3200))
    row("8 atoms, 400 samples, 3,200 rows", "400 rows", f"{many / few:.1f}× the time: {many:.1f} s", "8×")


PARTS = {part.__name__: part for part in (planted, pictures, tables, tall)}


def main() -> None:
    if len(sys.argv) < 2 or set(sys.argv[2:]) - set(PARTS):
        sys.exit(f"{__doc__}The parts are {', '.join(PARTS)}.")
    os.environ["SPINODAL_PROGRAM"] = str(Path(sys.argv[1]).resolve() / "spinodal")
    warnings.simplefilter("ignore")
    for name in sys.argv[2:] or PARTS:
        PARTS[name]()


if __name__ == "__main__":
    main()
