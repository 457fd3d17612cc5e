"""Results change only together with a revision, so that a resumed sweep never mixes old ones with new."""
import copy
import json
import runpy
from types import SimpleNamespace

import pytest
from conftest import ROOT

tool = SimpleNamespace(**runpy.run_path(str(ROOT / "tools/record-results")))
RECORDED = json.loads(tool.RECORD.read_text())


def test_results_are_those_recorded_for_their_revisions():
    today = tool.compute()
    kept = tool.comparable(RECORDED, today)
    changes = [change for name in kept for change in tool.changes(name, RECORDED[name], today[name])]
    assert not changes, "\n".join([*changes, "If that is meant, raise the revision and run tools/record-results."])
    assert set(kept) == set(today) == set(RECORDED), "a revision or a case has changed: run tools/record-results"


def test_every_built_in_algorithm_is_recorded(cli):
    refusal = cli("fit", "data.npy", "--atoms", 1, "-o", "fit.h5", "--algorithm", "?" * 20, status=2).stderr
    built_in = set(refusal.partition("choose from ")[2].strip().split(", ")) - {"auto", "adaptive"}  # no trials
    assert "amp" in built_in and built_in <= {name for entry in RECORDED.values() for name in entry["revisions"]}


@pytest.mark.parametrize("name, variable, revision", [
    ("trial: dictionary, rie blind", "mse_z", "rie"), ("score: mask", "mse_x", "scoring"),
    ("theory: sign", "pi_amp", "theory")])
def test_the_record_takes_new_numbers_only_with_a_new_revision(tmp_path, name, variable, revision):
    file = tmp_path / "recorded.json"
    file.write_text(json.dumps(RECORDED))
    changed = copy.deepcopy(RECORDED)
    changed[name]["numbers"][variable] = str(1.002 * float(RECORDED[name]["numbers"][variable]))
    with pytest.raises(SystemExit, match=f"{name}: {variable} was"):
        tool.rewrite(file, changed)
    assert json.loads(file.read_text()) == RECORDED
    changed[name]["revisions"][revision] += "1"
    tool.rewrite(file, changed)
    assert json.loads(file.read_text()) == changed
