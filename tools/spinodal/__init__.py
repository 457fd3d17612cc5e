"""Read the results of spinodal, and call the program. The figures are in `spinodal.plot`.

    results = spinodal.open("quickstart.h5")
    results.transitions.pi_amp.sel(rho=0.2)
"""
from typing import Any

from .errors import InputError
from .extrapolation import extrapolate
from .finite_size import scaling
from .fitting import Fit, encode, fit
from .instances import generate, score
from .results import Results, open
from .sweeps import run
from .theory import landscape, solve, trace

__all__ = ["Fit", "InputError", "Results", "encode", "extrapolate", "fit", "generate", "landscape", "open", "run",
           "scaling", "score", "solve", "trace"]


def __getattr__(name: str) -> Any:
    """scikit-learn is optional, so `DictionaryLearning` is imported on first use."""
    if name != "DictionaryLearning":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from .estimator import DictionaryLearning
    return DictionaryLearning
