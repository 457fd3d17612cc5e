"""Read the results of spinodal, and call the program. The figures are in `spinodal.plot`.

    results = spinodal.open("quickstart.h5")
    results.transitions.pi_amp.sel(rho=0.2)
"""
from .errors import InputError
from .extrapolation import extrapolate
from .program import Fit, fit, landscape, solve
from .results import Results, open

__all__ = ["Fit", "InputError", "Results", "extrapolate", "fit", "landscape", "open", "solve"]
