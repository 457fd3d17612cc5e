"""Sweeps, arrays of predictions and learners of one's own, from Python."""
import functools
import os
import signal
import subprocess
import sys
import threading
import time
import tomllib
from pathlib import Path

import h5py
import numpy as np
import pytest
import xarray as xr
from conftest import PROGRAM, ROOT

import spinodal
from spinodal.fingerprint import Fingerprint
from spinodal.toml_text import toml_document

MODEL = {"alpha": 2, "rho": 0.2, "delta": 0.1, "pi": 3}
TEXT = 'a"\n[model]\\ \'\'\' \x7f\té𝜋'


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def job_with(learner, count=1):
    return {"model": MODEL, "trials": {"atoms": 8, "count": count, "algorithm": ["mine"]},
            "algorithms": {"mine": learner}}


def python(script, **options):
    environment = {**os.environ, "PYTHONPATH": str(ROOT / "tools"), **options.pop("env", {})}
    return subprocess.Popen([sys.executable, "-c", script], env=environment, text=True, **options)


def test_a_dictionary_is_written_as_the_toml_that_reads_back_to_it():
    job = {"model": {"pi": np.array([0.1 + 0.2, np.inf]), "n": range(2), "x": np.float64(1e-30)}, "seed": np.int64(3),
           "trials": [{"trace": np.True_}], TEXT: {TEXT: {TEXT: [TEXT, Path("a")]}}}
    assert tomllib.loads(toml_document(job)) == {
        "model": {"pi": [0.1 + 0.2, np.inf], "n": [0, 1], "x": 1e-30}, "seed": 3, "trials": [{"trace": True}],
        TEXT: {TEXT: {TEXT: [TEXT, "a"]}}}


def test_a_dictionary_and_a_file_are_one_job(capsys):
    name = 'a"] \\ \'𝜋'
    job = {"model": MODEL, "trials": [{"atoms": 8, "algorithm": [name]}],
           "algorithms": {name: {"method": "amp", "steps": 5}}}
    first = spinodal.run(job, "sweep.h5")
    assert "2 of 2 done" in capsys.readouterr().err and first.trials.algorithm.item() == name
    Path("sweep.toml").write_text(first.attrs["job"])
    more = spinodal.run("sweep.toml", overrides={"trials.count": 2}, progress=False)
    assert not capsys.readouterr().err and more.trials.sizes["trial"] == 2
    xr.testing.assert_identical(more.trials.isel(trial=[0]), first.trials)


@pytest.mark.parametrize("job, cause", [
    ({"model": {**MODEL, "detla": 1}}, '^the job: unknown key "detla"'), ({"model": {"rho": None}}, "model.rho = None"),
    ("absent.toml", "absent.toml"), (job_with(functools.partial(print, threading.Lock())), "mine cannot be sent")])
def test_a_bad_job_is_refused_and_leaves_nothing(job, cause):
    with pytest.raises(spinodal.InputError, match=cause):
        spinodal.run(job)
    assert not os.listdir()


def test_a_closure_is_scored_as_by_hand_and_refused_once_it_has_changed():
    def shrinking(by):
        def learner(data):
            assert "F" not in data
            return {"Z": by * data["Y"], "iterations": np.int32(7), "loss": 0.5, "history": [1, 2]}
        return learner

    with pytest.warns(UserWarning, match="returned 'history', which the results do not keep"):
        trials = spinodal.run(job_with({"command": shrinking(0.5), "timeout": 100})).trials
    instance = spinodal.generate(8, **MODEL)
    by_hand = np.mean((0.5 * instance["Y"] - instance["F"] @ instance["X"] / 8 ** 0.5) ** 2)
    assert trials.mse_z.item() == pytest.approx(by_hand) and trials.iterations.item() == 7
    assert trials.extra_loss.item() == 0.5
    assert spinodal.score(instance, {"Z": 0.5 * instance["Y"]})["mse_z"] == pytest.approx(by_hand)
    with pytest.raises(spinodal.InputError, match='redo="mine"'):
        spinodal.run(job_with(shrinking(0.6)))
    with pytest.warns(UserWarning, match="(?s)unfinished.*ZeroDivisionError"):
        assert not spinodal.run(job_with(lambda data: 1 / 0), redo="mine").complete


def test_a_function_of_a_cell_resumes_in_another_process_and_runs_as_it_is_in_memory():
    Path("helper.py").write_text("SCALE = 1\ndef scaled(y):\n    return SCALE * y\n")
    cell = """
import helper, spinodal
helper.SCALE = 0
class Rule:
    names = {"Z", "a", "b", "c", "d"}
def learner(data):
    return {name: helper.scaled(data["Y"]) for name in Rule.names if name in {"Z", "e", "f", "g"}}
"""
    for count in (1, 2):
        script = "\n" * count + cell + f"spinodal.run({job_with('?', count)})".replace("'?'", "learner")
        assert python(script, env={"PYTHONHASHSEED": str(count)}).wait() == 0
    instance = spinodal.generate(8, trial=1, **MODEL)
    results = spinodal.open("job.h5")
    assert results.trials.mse_z.sel(trial=1).item() == pytest.approx(np.mean((instance["F"] @ instance["X"]) ** 2) / 8)


def test_a_fingerprint_follows_all_that_a_function_can_reach():
    cell = """
import dataclasses, functools, numpy as np
from scipy.linalg import svd
START, unused = np.zeros(3000), 1
@dataclasses.dataclass
class Rule:
    rate: float = 0.5
    @property
    def twice(self):
        return 2 * self.rate
def down(n, *, by=1):
    return down(n - by) if n else [START + k for k in (4, 5)]
def learn(data, rule):
    return svd(np.abs(down(3))), rule.twice
learner = functools.partial(learn, rule=Rule(0.25))
"""

    def fingerprint(text):
        names = {"__name__": "__main__"}
        exec(compile(text, f"cell-{len(text)}", "exec"), names)
        return Fingerprint(names["learner"]).text

    assert fingerprint(cell) == fingerprint("# a remark\n" + cell.replace("3000), 1", "3000), 2"))
    changes = [("0.25", "0.3"), ("2 * self", "3 * self"), ("by=1", "by=3"), ("START + k", "START - k"),
               ("np.abs", "np.sign"), ("import svd", "import qr as svd"), ("@data", "START[1500] = 1\n@data"),
               ("4, 5", "4, 6")]
    assert len({fingerprint(cell), *(fingerprint(cell.replace(*change)) for change in changes)}) == len(changes) + 1


def is_running(process):
    stat = Path(f"/proc/{process}/stat")
    return stat.exists() and ") Z " not in stat.read_text()


@pytest.mark.parametrize("ranks", [1, 2])
def test_an_interrupted_run_saves_ends_its_processes_and_goes_on(ranks):
    """The first trial to begin finishes, and the second waits."""
    script = f"""
import os, sys, time, spinodal
def learner(data):
    with open("begun", "a") as note:
        print(os.getpid(), os.getppid(), file=note)
    try:
        os.mkdir("first")
    except FileExistsError:
        time.sleep(100)
    return {{"Z": data["Y"]}}
sys.modules["ipykernel"] = sys
try:
    spinodal.run({job_with('?')}, ranks={ranks}, overrides={{"model.pi": [3, 4]}})
except KeyboardInterrupt:
    sys.exit(9)
""".replace("'?'", "learner")
    caller = python(script, stderr=subprocess.PIPE, env={"TERM": "xterm", "OMPI_MCA_rmaps_base_oversubscribe": "1",
                                                         "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe"})
    try:
        bar = next((line for line in caller.stderr if "] 3 of 4 done" in line), None)
        while bar and len(Path("begun").read_text().split()) < 4:
            time.sleep(0.05)
    finally:
        caller.send_signal(signal.SIGINT)
    assert bar and "\x1b" not in bar and "and saved" in caller.stderr.read() and caller.wait() == 9
    assert not any(map(is_running, Path("begun").read_text().split())) and not list(Path().glob("spinodal-*"))
    assert sorted(spinodal.open("job.h5").trials.status.values.ravel()) == [-1, 0]
    if ranks == 1:
        Path("first").rmdir()
        assert python(script).wait() == 0 and len(Path("begun").read_text().splitlines()) == 3


def test_arrays_are_solved_in_one_run_and_equal_each_point(monkeypatch):
    Path("counting").write_text(f'#!/bin/sh\necho run >> calls\nexec "{PROGRAM}" "$@"\n')
    Path("counting").chmod(0o755)
    monkeypatch.setenv("SPINODAL_PROGRAM", "./counting")
    pis = [4, 0.1 + 0.2, 3.5, 4]
    grid = spinodal.solve(alpha=0.5, rho=np.array([0.2, 0.1]), delta=1e-4, pi=pis)
    assert Path("calls").read_text() == "run\n"
    assert grid.amp_mse_x.dims == ("rho", "pi") and grid.pi.values.tolist() == pis and grid.pi_amp.dims == ("rho",)
    assert grid.amp_mse_x[0, [0, 2]].values == pytest.approx([1.975497639e-4, 0.07487239054])
    point = spinodal.solve(alpha=0.5, rho=grid.rho[1], delta=1e-4, pi=3.5)
    for name in ("amp_mse_f", "mmse_x", "phase", "pi_it"):
        assert grid[name].isel(rho=1, pi=2, missing_dims="ignore").item() == pytest.approx(point[name])


def test_arrays_may_be_tied_or_broadcast_and_may_leave_out_the_key_of_the_thresholds():
    rho = xr.DataArray([0.2, 0.1], {"rho": [0.2, 0.1]})
    tied = spinodal.solve(alpha=4 * rho + 0.1, rho=rho, delta=0)
    assert "amp_mse_x" not in tied and tied.pi_counting.dims == ("rho",)
    assert tied.pi_counting.values == pytest.approx([0.9 / 0.7, 0.5 / 0.4])  # alpha / (alpha - rho)
    plane = spinodal.solve(alpha=[[1], [0.5]], rho=[0.2, 0.1, 0.3], delta=0)
    assert plane.pi_counting.values == pytest.approx(np.array([[1 / 0.8, 1 / 0.9, 1 / 0.7], [5 / 3, 5 / 4, 5 / 2]]))
    assert spinodal.solve(along="alpha", rho=[0.2], delta=0, eta=0).alpha_amp.values == pytest.approx([0.3554108])
    assert spinodal.solve(alpha=[0.5], rho=0.2, delta=0, eta=0).amp_mse_x.item() == 0
    for keys, cause in [({"rho": [0.1, 2]}, "must lie in"), ({"rho": [[0.1, 0.2]], "pi": [1, 2, 3]}, "broadcast")]:
        with pytest.raises(spinodal.InputError, match=cause):
            spinodal.solve(alpha=0.5, delta=0, **keys)


def test_a_trace_ends_at_the_fixed_point_of_each_start():
    trace = spinodal.trace(alpha=0.5, rho=0.2, delta=1e-4, pi=3.5)
    ends = [trace.mse_x.sel(start=start).dropna("step")[-1].item() for start in ("blind", "informed")]
    assert ends == pytest.approx([0.07487239054, 2.405163930e-4])
    assert spinodal.trace(steps=3, **MODEL).step.values.tolist() == [0, 1, 2, 3]


def test_an_instance_is_that_of_the_command_and_is_scored_up_to_its_symmetries(cli):
    model = {**MODEL, "outliers": "rows", "outlier_share": 0.3}
    cli("generate", *(f"{key}={value}" for key, value in model.items()), "--atoms", 8, "--seed", 5, "-o", "made.h5")
    instance = spinodal.generate(8, seed=5, **model)
    with h5py.File("made.h5") as file:
        assert all(np.array_equal(file[name], instance[name]) for name in ("Y", "F", "X", "noisy_rows"))
    scores = spinodal.score(instance, {"F": -instance["F"][:, ::-1]})
    assert scores["mse_f"] == pytest.approx(0, abs=1e-20) and np.isnan(scores["mse_x"])
    for estimate, cause in [({"F": instance["F"].T}, "^the estimate: .*transpose"), ({"X": 1j * instance["X"]}, "real"),
                            (instance["F"], "dictionary"), ({"F": instance["F"], "iterations": 2.5}, "integer")]:
        with pytest.raises(spinodal.InputError, match=cause):
            spinodal.score(instance, estimate)
