"""`fit` and `encode` as a scikit-learn estimator. This is the only module that needs scikit-learn."""
import dataclasses
import math
import numbers
import warnings
from collections.abc import Sequence
from typing import Any

import joblib
import numpy as np
import scipy.sparse
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_array, check_random_state, validation

from . import fitting
from .fitting import Fit, Floats

_HIDDEN_SHARE = 0.1  # of the entries, for a score


class DictionaryLearning(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Sparse dictionary learning with no penalty to tune: X is about `mean_ + codes @ components_`.

    X has a sample in each row, and NaN for each missing entry. The zeros of a sparse matrix are seen entries.

    Parameters
    ----------
    n_components : int, list of int, "auto" or None
        The number of atoms; held-out entries choose among several. None is the number of features, or of samples if
        that is less, or that of `dict_init`.
    positive_code, positive_dict : bool
        Whether the codes, or the atoms, have no negative entry. With either, `mean_` is 0.
    dict_init : array of shape (n_components, n_features)
        Atoms to start from.
    max_iter, tol
        The `steps` and the `tolerance` of `spinodal.fit`.
    random_state, n_jobs
        As everywhere in scikit-learn. The result does not depend on `n_jobs`, but for rounding.

    Attributes
    ----------
    components_ : array of shape (n_components_, n_features)
        The atoms, each of length 1.
    mean_, noise_ : arrays of shape (n_features,)
        Each feature's intercept, and the standard deviation of its noise.
    held_out_error_ : float
        The mean square error on entries that were hidden from the fit, over that of each feature's mean.
    n_components_, n_iter_, n_features_in_, feature_names_in_
    """

    def __init__(self, n_components: int | str | Sequence[int] | None = None, *, positive_code: bool = False,
                 positive_dict: bool = False, dict_init: ArrayLike | None = None, max_iter: int | None = None,
                 tol: float | None = None, random_state: Any = None, n_jobs: int | None = None) -> None:
        self.n_components = n_components
        self.positive_code = positive_code
        self.positive_dict = positive_dict
        self.dict_init = dict_init
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> "DictionaryLearning":
        data = self._checked(X, reset=True)
        is_seed = isinstance(self.random_state, numbers.Integral)
        self._seed = int(self.random_state if is_seed else check_random_state(self.random_state).randint(2 ** 31))
        start = None if self.dict_init is None else check_array(self.dict_init).T
        atoms = self.n_components
        if atoms is None and start is None:
            atoms = max(min(data.shape[1], int((np.nan_to_num(data) != 0).any(axis=1).sum())), 1)
        given: dict[str, Any] = {"steps": self.max_iter, "tolerance": self.tol}
        fit = fitting.fit(data, atoms, seed=self._seed, threads=joblib.effective_n_jobs(self.n_jobs), samples="rows",
                          start=start, positive_codes=self.positive_code, positive_atoms=self.positive_dict,
                          intercept=not (self.positive_code or self.positive_dict),
                          **{name: value for name, value in given.items() if value is not None})
        if not fit.attrs["converged"]:
            warnings.warn(f"the fit has not converged in {fit.attrs['iterations']} steps; raise max_iter",
                          ConvergenceWarning, stacklevel=2)
        self._dictionary = dataclasses.replace(fit, x=np.empty((0, 0)), active=None, z_error=None)
        lengths = np.linalg.norm(fit.f, axis=0)
        self.components_ = (fit.f / np.where(lengths > 0, lengths, 1)).T
        self.mean_ = np.zeros(len(fit.f)) if fit.intercept is None else fit.intercept.ravel()
        self.noise_ = fit.model["noise"].ravel()
        self.held_out_error_ = float(fit.attrs["held_out"])
        self.n_components_ = self._n_features_out = len(self.components_)
        self.n_iter_ = int(fit.attrs["iterations"])
        return self

    def encode(self, X: Any) -> Fit:
        """The whole answer of `spinodal.encode`, with `z`, `z_error` and `active`."""
        validation.check_is_fitted(self)
        return self._encoded(self._checked(X, reset=False))

    def transform(self, X: Any) -> Floats:
        """The posterior means of the codes, of shape (n_samples, n_components_)."""
        fit = self.encode(X)
        codes: Floats = fit.x.T * np.linalg.norm(fit.f, axis=0) / math.sqrt(self.n_components_)
        return codes

    def inverse_transform(self, X: Any) -> Floats:
        """The samples that have these codes."""
        validation.check_is_fitted(self)
        codes = check_array(X, accept_sparse=True)
        if codes.shape[1] != self.n_components_:
            raise ValueError(f"X has {codes.shape[1]} codes for each sample, and must have {self.n_components_}")
        return np.asarray(codes @ self.components_ + self.mean_)

    def score(self, X: Any, y: Any = None) -> float:
        """Minus the mean square error on a tenth of the entries, predicted from the rest. Which are hidden depends
        on X alone. An error on entries that were coded would always favour more atoms."""
        validation.check_is_fitted(self)
        data = self._checked(X, reset=False)
        seen = np.flatnonzero(~np.isnan(data))
        if not seen.size:
            raise ValueError("every entry of X is missing, so there is nothing to score")
        hidden = np.random.default_rng(0).choice(seen, math.ceil(_HIDDEN_SHARE * seen.size), replace=False)
        shown = data.copy()
        shown.flat[hidden] = np.nan
        return -float(np.mean((self._encoded(shown).z.flat[hidden] - data.flat[hidden]) ** 2))

    def _encoded(self, data: Floats) -> Fit:
        return fitting.encode(data, self._dictionary, seed=self._seed, threads=joblib.effective_n_jobs(self.n_jobs),
                              samples="rows")

    def _checked(self, X: Any, reset: bool) -> Floats:
        if np.ma.isMaskedArray(X) or (isinstance(X, list) and any(map(np.ma.isMaskedArray, X))):  # type: ignore
            X = fitting.with_nan(X)
        rules = {"reset": reset, "accept_sparse": "csr", "dtype": np.float64}
        if hasattr(validation, "validate_data"):  # from scikit-learn 1.6 on
            data = validation.validate_data(self, X, ensure_all_finite="allow-nan", **rules)
        else:
            data = self._validate_data(X, force_all_finite="allow-nan", **rules)
        return np.asarray(data.toarray() if scipy.sparse.issparse(data) else data)

    def _more_tags(self) -> dict[str, bool]:
        return {"allow_nan": True}

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags
