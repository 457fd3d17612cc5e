"""What a figure or a fit cannot show about the results that it is made from."""
from collections.abc import Iterator

import numpy as np

from .keys import tied_otherwise
from .results import FAILED, PENDING, Results


def missing_trials(results: Results) -> Iterator[str]:
    """Those that are missing tend to be the slow and failing ones, so the rest flatter an algorithm."""
    if "summary" not in results:
        return
    summary = results.summary
    for points, why in [(summary["status"].isin([PENDING, FAILED]), "are pending or have failed"),
                        (summary["diverged"] > 0, "diverged")]:
        if count := int((points & (summary["count"] > 0)).sum()):
            yield f"at {count} point{'s' * (count > 1)}, the mean errors leave out trials that {why}"


def overcounting(results: Results) -> Iterator[str]:
    for group, flag, what in [("theory", "formula_overcounts", "point"),
                              ("transitions", "thresholds_overcount", "line")]:
        if group in results and flag in results[group] and (count := int((results[group][flag] == 1).sum())):
            yield (f"the formula fails at {count} {what}{'s' * (count > 1)} of /{group}, where an unknown matrix feeds "
                   f"a layer wider than what is seen of it: see {flag}")


def instability(results: Results) -> Iterator[str]:
    for group, flag in [("student", "unstable"), ("summary", "student_unstable")]:
        if group in results and flag in results[group] and (count := int((results[group][flag] == 1).sum())):
            yield f"the student's solution is unstable at {count} point{'s' * (count > 1)} of /{group}: see {flag}"


def caveats(results: Results) -> Iterator[str]:
    if not results.complete:
        yield "the run has not finished"
    yield from missing_trials(results)
    yield from overcounting(results)
    yield from instability(results)
    if "summary" not in results or "theory" not in results:
        return
    if keys := tied_otherwise(results.theory, results.summary):
        yield f"the trials and the theory do not give {keys[0]} by one formula, so neither shows beside the other"
        return
    for key in map(str, results.summary.dims):
        on_grid = results.theory.get(key, results.theory.attrs.get(key))
        if on_grid is not None and key not in ("pi", results.attrs["along"]):
            if (apart := np.setdiff1d(results.summary[key], on_grid)).size:
                value = apart[0] if isinstance(apart[0], str) else f"{apart[0]:g}"
                yield (f"the theory has no {key} = {value}, so the trials there show beside it only in figures "
                       f"that have {key} along a side")
