"""Other people's programs inside a sweep."""
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import h5py
import numpy as np
import pytest
from conftest import ROOT, command_line

import spinodal

JOB = """
[model]
alpha = 1
rho = 0.1
delta = 1e-4
pi = 12
[trials]
atoms = [16]
count = 2
algorithm = ["mine"]
[algorithms.mine]
method = "external"
command = {command}
"""
PREAMBLE = """
import os, shutil, subprocess, sys, time
import h5py
data = h5py.File(sys.argv[-2])
def answer(**matrices):
    with h5py.File(sys.argv[-1], "w") as file:
        file.update(matrices)
"""
# Starts a program of its own, says who both are, and hangs.
SLEEPER = """
helper = subprocess.Popen(["sleep", "600"])
open("ids.tmp", "w").write(f"{os.getpid()} {helper.pid}")
os.rename("ids.tmp", "ids")
time.sleep(600)
"""


def write_job(folder, body="", command=(sys.executable, "learner.py"), settings=""):
    folder.mkdir(exist_ok=True)
    (folder / "learner.py").write_text(PREAMBLE + body)
    (folder / "job.toml").write_text(JOB.format(command=json.dumps(command)) + settings)


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def is_gone(process_id):
    try:
        return Path(f"/proc/{process_id}/stat").read_text().rsplit(") ")[-1][0] == "Z"
    except (FileNotFoundError, ProcessLookupError):
        return True


def test_the_learner_sees_the_generated_instance_but_not_the_truth(cli, tmp_path):
    write_job(tmp_path / "a $folder", """
assert not [name for name in os.environ if name.startswith(("OMPI_COMM", "OMPI_MCA", "PMIX_", "PMI_"))]
shutil.copy(sys.argv[-2], f"seen-{data.attrs['seed']}.h5")
answer(Z=data["Y"][...])
""", settings="assume = { rho = 0.3 }")
    cli("run", "a $folder/job.toml", ranks=2)
    cli("generate", "alpha=1", "rho=0.1", "delta=1e-4", "pi=12", "--atoms", 16, "--trial", 1, "-o", "instance.h5")
    instance = h5py.File(tmp_path / "instance.h5")
    seen = [h5py.File(path) for path in tmp_path.glob("seen-*.h5")]
    assert [list(file) for file in seen] == [["Y"], ["Y"]]
    assert all(file.attrs["rho"] == 0.3 and file.attrs["atoms"] == 16 and "trial" not in file.attrs for file in seen)
    assert all(file.attrs["seed"] != instance.attrs["seed"] for file in seen)
    assert sum(np.array_equal(file["Y"], instance["Y"]) for file in seen) == 1
    noise = instance["Y"][...] - instance["F"][...] @ instance["X"][...] / 4
    assert spinodal.open(tmp_path / "job.h5").trials.mse_z.sel(trial=1).item() == pytest.approx(np.mean(noise ** 2))


@pytest.mark.parametrize("fault, cause", [
    ("sys.exit(3)", "exited with status 3"), ("os.abort()", "killed by signal 6"), ("sys.exit()", "did not write"),
    ("answer(F=data['Y'][...]); sys.exit()", "must be 16 x 16"),
    ("open(sys.argv[-1], 'w').write('text'); sys.exit()", "not an HDF5 file")])
def test_a_fault_fails_one_trial_and_keeps_the_end_of_the_output(cli, tmp_path, fault, cause):
    write_job(tmp_path, f"""
if not os.path.exists("called"):
    open("called", "w")
    sys.stdout.buffer.write(b"chatter " * 100000 + b"\\xff last words")
    sys.stdout.flush()
    {fault}
answer(Z=data["Y"][...])
""")
    cli("run", "job.toml", status=1)
    results = spinodal.open(tmp_path / "job.h5")
    assert sorted(results.trials.status.values.flat) == [0, 3]
    message = results.failures.message.item()
    assert cause in message and message.endswith("last words") and len(message) < 3000


def test_a_program_that_hangs_times_out(cli, tmp_path):
    write_job(tmp_path, command=["sh", "-c", "sleep 600"], settings="timeout = 0.1")
    cli("run", "job.toml", status=1)
    messages = spinodal.open(tmp_path / "job.h5").failures.message.values
    assert ["timed out after 0.1 s" in message for message in messages] == [True, True]


@pytest.mark.parametrize("ending", [signal.SIGUSR1, signal.SIGKILL])
def test_the_learner_and_its_helpers_end_with_the_run(tmp_path, ending):
    write_job(tmp_path, SLEEPER)
    environment = {**os.environ, "TMPDIR": str(tmp_path)}
    with subprocess.Popen(command_line("run", "job.toml"), cwd=tmp_path, env=environment) as run:
        try:
            wait_until((tmp_path / "ids").exists)
        finally:
            run.send_signal(ending)
    wait_until(lambda: all(map(is_gone, (tmp_path / "ids").read_text().split())))
    if ending == signal.SIGUSR1:
        assert run.returncode == 75
        assert (spinodal.open(tmp_path / "job.h5").trials.status == -1).all()
        assert not list(tmp_path.glob("spinodal-*"))


def test_an_edited_learner_is_another_revision(cli, tmp_path):
    write_job(tmp_path, "answer(Z=data['Y'][...])")
    cli("run", "job.toml", "--set", "trials.count=1")
    write_job(tmp_path, "answer(Z=0 * data['Y'][...])")
    assert "--redo" in cli("run", "job.toml", status=2).stderr
    cli("run", "job.toml", "--redo", "mine")
    assert (spinodal.open(tmp_path / "job.h5").trials.mse_z > 0.05).all()


@pytest.mark.parametrize("command, cause", [([], "empty"), (["python3 learner.py"], "its own string"),
                                            (["./learner.py"], "not executable")])
def test_a_command_that_cannot_start_is_refused(cli, tmp_path, command, cause):
    write_job(tmp_path, command=command)
    assert cause in cli("run", "job.toml", status=2).stderr


def test_the_scikit_learn_adapter_recovers_an_easy_dictionary(cli, tmp_path):
    write_job(tmp_path, command=[sys.executable, str(ROOT / "tools/sklearn_learner.py")])
    cli("run", "job.toml", "--set", "trials.count=1", "--set", "model.pi=30")
    trials = spinodal.open(tmp_path / "job.h5").trials
    assert trials.mse_f.item() < 0.01 and trials.mse_z.item() < 0.01


def test_a_learner_reads_the_definitions_as_the_job_has_them(cli, tmp_path):
    write_job(tmp_path, """
assert (data.attrs["x_prior"], data.attrs["rho"]) == ("mine", 0.1)
assert list(data.attrs["priors.mine.weights"]) == [0.25, 0.75]
answer(Z=data["Y"][...])
""")
    cli("run", "job.toml", "-o", "out.h5", "--set", "model.x_prior='mine'", "--set", "priors.mine.weights=[0.25, 0.75]",
        "--set", "priors.mine.variances=[0, 4]")
    with h5py.File(tmp_path / "out.h5") as file:
        assert file["trials/mse_z"][...].mean() == pytest.approx(1e-4, rel=0.1)
