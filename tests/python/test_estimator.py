"""`spinodal.DictionaryLearning` among scikit-learn's tools, and the figure of the atoms."""
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from matplotlib.figure import Figure
from sklearn.datasets import load_wine
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import spinodal
from spinodal import DictionaryLearning, plot

RNG = np.random.default_rng(31)
ATOMS = RNG.standard_normal((6, 16))
CLEAN = 10 + (RNG.standard_normal((400, 6)) * (RNG.random((400, 6)) < 0.3)) @ ATOMS
SAMPLES = CLEAN + 0.05 * RNG.standard_normal(CLEAN.shape)


@pytest.mark.filterwarnings("ignore")
def test_it_passes_scikit_learn_s_checks():
    check_estimator(DictionaryLearning())


def test_codes_and_unit_atoms_give_back_the_samples_and_their_holes():
    holed = np.where(np.random.default_rng(32).random(SAMPLES.shape) < 0.1, np.nan, SAMPLES)
    learner = DictionaryLearning(6, random_state=0).fit(holed[:300])
    np.testing.assert_allclose(np.linalg.norm(learner.components_, axis=1), 1)
    assert (np.abs(learner.components_ @ ATOMS.T).max(axis=0) / np.linalg.norm(ATOMS, axis=1)).min() > 0.99
    np.testing.assert_allclose(learner.mean_, 10, atol=0.05)
    np.testing.assert_allclose(learner.noise_, 0.05, rtol=0.25)
    restored = learner.inverse_transform(learner.transform(holed[300:]))
    assert np.sqrt(np.mean((restored - CLEAN[300:]) ** 2)) < 0.05


def test_frames_masks_and_sparse_matrices_give_the_same_codes():
    counts = np.round(SAMPLES[:60])
    holed = np.where(counts == 9, np.nan, counts)
    frame = pd.DataFrame(holed, columns=list("abcdefghijklmnop")).astype("Int64")
    learner = DictionaryLearning(3, random_state=0)
    expected = learner.fit_transform(holed)
    for same in [scipy.sparse.coo_matrix(holed), np.ma.array(counts, mask=counts == 9), frame]:
        np.testing.assert_array_equal(learner.fit_transform(same), expected)
    assert list(learner.feature_names_in_) == list(frame.columns)
    assert learner.set_output(transform="pandas").transform(frame).columns[2] == "dictionarylearning2"


def test_a_grid_search_prefers_enough_atoms_and_a_pipeline_classifies():
    search = GridSearchCV(DictionaryLearning(random_state=0), {"n_components": [2, 6, 4]}, cv=2).fit(SAMPLES)
    assert search.best_params_ == {"n_components": 6}
    train, test, train_labels, test_labels = train_test_split(*load_wine(return_X_y=True), random_state=0)
    pipeline = make_pipeline(DictionaryLearning(6, random_state=0), StandardScaler(), LogisticRegression())
    assert pipeline.fit(train, train_labels).score(test, test_labels) > 0.9


def test_it_warns_when_the_steps_run_out():
    with pytest.warns(ConvergenceWarning, match="max_iter"):
        assert DictionaryLearning(6, max_iter=5, random_state=0).fit(SAMPLES).n_iter_ <= 5


def test_the_package_needs_no_scikit_learn():
    code = "import sys; sys.modules['sklearn'] = None; from spinodal import *; fit([[1, 2], [3, 5]], 1, steps=2)"
    subprocess.run([sys.executable, "-c", code], cwd=Path(spinodal.__file__).parents[1], check=True)


def test_the_figure_has_each_atom_at_full_contrast_and_the_most_used_first():
    fit = spinodal.Fit(ATOMS.T, np.diag([1, 1, 9, 1, 1, 1.0]), np.zeros((6, 1)), {})
    picture = plot.atoms(fit, Figure().add_subplot()).images[0].get_array()
    assert picture.shape == (9, 14)
    np.testing.assert_allclose(picture[:4, :4].ravel(), ATOMS[2] / np.abs(ATOMS[2]).max())
    assert len(plot.atoms(ATOMS.T, Figure().add_subplot(), shape=(16,)).lines) == 6
    with pytest.raises(spinodal.InputError, match="16 entries"):
        plot.atoms(fit, shape=(3, 5))
