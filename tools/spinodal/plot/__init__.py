"""Figures. Each function draws on the `ax` that it is given, or on a new one, and returns it.

Axes of the grid that a figure does not show are held at the value with the most trials, or else at the middle one,
and the title says which. `Results.select` chooses another slice.
"""
from .complexity import sample_complexity, thresholds
from .curves import denoising, error_curves
from .free_entropy import landscape
from .planes import error_map, phase_diagram
from .style import STYLE
from .trials import size_dependence, success, traces

__all__ = ["STYLE", "denoising", "error_curves", "error_map", "landscape", "phase_diagram", "sample_complexity",
           "size_dependence", "success", "thresholds", "traces"]
