"""Read the results of spinodal, and call the program. The figures are in `spinodal.plot`.

    results = spinodal.open("quickstart.h5")
    results.transitions.pi_amp.sel(rho=0.2)
"""
from .errors import InputError
from .extrapolation import extrapolate
from .finite_size import scaling
from .instances import generate, score
from .program import Fit, fit
from .results import Results, open
from .sweeps import run
from .theory import landscape, solve, trace

__all__ = ["Fit", "InputError", "Results", "extrapolate", "fit", "generate", "landscape", "open", "run", "scaling",
           "score", "solve", "trace"]
