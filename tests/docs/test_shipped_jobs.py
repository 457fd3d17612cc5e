"""Every shipped job, shrunk with --set."""
import tomllib

import pytest
from conftest import ROOT

import spinodal
from spinodal.plot.figures import supported_figures

JOBS = sorted((ROOT / "jobs").rglob("*.toml"))
ATOMS = 12


def leaves(table, path):
    """The dotted path and the value of each key; a range is one value. Several tables share their paths."""
    if isinstance(table, list) and isinstance(table[0], dict):
        return [leaf for each in table for leaf in leaves(each, path)]
    if isinstance(table, dict) and "from" not in table:
        return [leaf for key, value in table.items() for leaf in leaves(value, f"{path}.{key}")]
    return [(path, table)]


def shrinking(job):
    """Two values of each axis of the theory, and one small instance at one point of each table of trials."""
    changes = {}
    for table in ("model", "trials", "sample_complexity"):
        for path, value in leaves(job.get(table, {}), table):
            values = [value["from"], value["to"]] if isinstance(value, dict) else value
            if isinstance(values, list) and not isinstance(values[0], str) and path != "sample_complexity.pi":
                changes[path] = [values[0], values[-1]] if table == "model" else [values[len(values) // 2]]
        if table != "model" and table in job:
            changes |= {f"{table}.atoms": [ATOMS], f"{table}.count": 1}
    changes |= {"trials.pi": 1 for path, pi in leaves(job.get("trials", {}), "trials")
                if path == "trials.pi" and isinstance(pi, float) and pi * ATOMS < 1}
    return [word for path, value in changes.items() for word in ("--set", f"{path}={value}")]


@pytest.mark.parametrize("path", JOBS, ids=lambda path: path.stem)
def test_a_shipped_job_runs_and_has_a_figure(cli, tmp_path, path):
    text = path.read_text()
    assert text.startswith("# "), "a shipped job begins by saying what it is for"
    cli("run", path, "-o", "out.h5", *shrinking(tomllib.loads(text)))
    with spinodal.open(tmp_path / "out.h5") as results:
        assert results.complete and (results.theory.status == 0).all()
        linked = {picture.stem.removeprefix(f"{path.stem}-") for picture in ROOT.glob(f"docs/images/{path.stem}-*")}
        assert linked & {"phase-diagram", "error-maps", "errors"} <= set(supported_figures(results))
