"""Figures. Each function draws on the `ax` that it is given, or on a new one, and returns it.

Axes of the grid that a figure does not show are held at the value with the most trials, or else at the middle one,
and the title says which. `Results.select` chooses another slice.

All take these keywords:

    label            the name in the legend, or a list with one for each of several results
    color            a colour of matplotlib's, or a list with one for each file or value of `hue`
    size             of a new figure, legend included: "column", "page", a width in inches, or (width, height)
    xscale, yscale   "linear" or "log"
    xlim, ylim       (low, high); either may be None

All but the pictures over two keys overlay curves, each in a colour of its own: those of a list of results, or of a
dictionary from labels to results; those of the values of the axis `hue`; and those of several calls on one `ax`.
"""
from .complexity import sample_complexity, thresholds
from .curves import denoising, error_curves
from .dictionary import atoms
from .free_entropy import landscape
from .planes import error_map, phase_diagram
from .size_scaling import scaling
from .student import student_curves, student_map
from .style import STYLE
from .trials import size_dependence, success, traces

__all__ = ["STYLE", "atoms", "denoising", "error_curves", "error_map", "landscape", "phase_diagram",
           "sample_complexity", "scaling", "size_dependence", "student_curves", "student_map", "success",
           "thresholds", "traces"]
