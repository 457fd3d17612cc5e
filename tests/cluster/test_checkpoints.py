"""Tasks that outlast a run."""
import json
import resource
import shutil
import signal
import subprocess

import h5py
import numpy as np
import pytest
from conftest import command_line
from own_network import own_network  # noqa: F401
from processes import Background

MODEL = "model = { alpha = 1, rho = 0.2, delta = 1e-4, eta = 0.05, pi = 6 }\nsuccess.metric = 'mse_x'\n"
# With a tolerance of 0, each takes as long as the number of steps that is added to it.
JOBS = {kind: f'{MODEL}{request}, count = 1, algorithm = "{method}" }}\n[algorithms.{method}]\ntolerance = 0\n'
        for kind, method, request in [
            ("amp", "amp", "trials = { atoms = 96"), ("gibbs", "gibbs", "trials = { atoms = 96"),
            ("bisection", "amp", "sample_complexity = { atoms = 64, pi = { from = 0.25, to = 6 }")]}
TIME_LIMIT = 1


def heads(folder):
    """The task and its progress, of each checkpoint."""
    return [state.read_bytes().split(b"\n")[:2] for state in (folder / "job.h5.checkpoints").glob("*.state")]


def results(file):
    with h5py.File(file) as stored:
        return {f"{group}/{name}": values[...] for group in ("trials", "sample_complexity") if group in stored
                for name, values in stored[group].items() if name != "seconds"}


def long_job(cli, folder, kind):
    """Writes a job of over five time limits in processor time, which no load shortens, and returns its results."""
    steps = 400
    while True:
        (folder / "job.toml").write_text(JOBS[kind] + f"steps = {steps}\n")
        before = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime
        cli("run", "job.toml", "-o", f"{steps}.h5")
        seconds = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime - before
        if seconds > 5 * TIME_LIMIT:
            return results(folder / f"{steps}.h5")
        steps = round(steps * 6 * TIME_LIMIT / seconds)


def run_to_a_checkpoint(folder, *options, ranks=None, stop=None):
    """Then kills the run, or stops it with that signal. Returns what it printed."""
    before = heads(folder)
    with Background(command_line("run", "job.toml", *options, ranks=ranks), folder) as run:
        run.until(lambda: heads(folder) not in ([], before))
        if stop:
            run.process.send_signal(stop)
            assert run.status() == 75
        return run.output


@pytest.mark.parametrize("kind", JOBS)
def test_a_task_outlasts_kills_and_time_limits_on_any_ranks_and_has_the_bits_of_an_unbroken_one(cli, tmp_path, kind):
    unbroken = long_job(cli, tmp_path, kind)
    assert kind != "bisection" or 0.25 < unbroken["sample_complexity/pi_needed"].item() < 6  # so it took several tries
    for ranks in (None, 2):
        assert "warning" not in run_to_a_checkpoint(tmp_path, ranks=ranks)
    for runs in range(1, 100):
        before = heads(tmp_path)
        done = subprocess.run(command_line("run", "job.toml", "--time-limit", f"{TIME_LIMIT}s"), cwd=tmp_path,
                              capture_output=True, text=True, timeout=600)
        assert "warning" not in done.stderr
        if done.returncode == 0:
            break
        # On a loaded machine, starting can take a whole run.
        got_nowhere = heads(tmp_path) == before and "beyond a checkpoint" in done.stderr
        assert done.returncode == 75 or got_nowhere, done.stderr
    assert runs > 1
    np.testing.assert_equal(results(tmp_path / "job.h5"), unbroken)
    assert not (tmp_path / "job.h5.checkpoints").exists()
    with h5py.File(tmp_path / "job.h5") as file:
        assert "checkpoints" not in file.attrs


@pytest.fixture
def endless(tmp_path):
    """The folder of a job whose trial has been stopped."""
    (tmp_path / "job.toml").write_text(JOBS["amp"] + "steps = 1000000000\n")
    assert "and saved, with a trial at step " in run_to_a_checkpoint(tmp_path, stop=signal.SIGUSR1)
    return tmp_path


def test_run_and_status_show_the_step_of_a_long_trial(cli, endless):
    (task, progress), = heads(endless)
    steps = int(progress.split()[1])
    assert steps > 0 and b"atoms = 96" in task
    assert f"{task.decode()}: step {steps}, of at most 1000000000" in cli("status", "job.h5").stdout
    status = json.loads(cli("status", "job.h5", "--json").stdout)
    assert (status["under_way"], status["under_way_steps"]) == ([task.decode()], [steps])
    with Background(command_line("run", "job.toml"), endless) as run:
        run.until(lambda: "with a trial at step " in run.output)
        assert int(run.output.split("at step ")[1].split(",")[0]) >= steps


def test_a_checkpoint_that_is_outdated_damaged_or_missing_restarts_its_trial_with_a_warning(endless):
    def restart(*options):
        with Background(command_line("run", "job.toml", *options), endless) as run:
            run.until(lambda: "starts again" in run.output)
            run.until(lambda: heads(endless))
            run.process.send_signal(signal.SIGUSR1)
            assert run.status() == 75
            return run.output

    assert "is from other settings" in restart("--set", "algorithms.amp.damping=0.4")
    state, = (endless / "job.h5.checkpoints").glob("*.state")
    state.write_bytes(state.read_bytes()[:-100])
    assert "is damaged" in restart()
    shutil.rmtree(endless / "job.h5.checkpoints")
    assert "is missing" in restart()


@pytest.mark.parametrize("options, kept", [(["--fresh"], False), (["--redo", "amp"], False), (["--redo", "rie"], True),
                                           ([], True)])
def test_a_checkpoint_outlives_a_narrower_job_unless_its_algorithm_is_computed_again(cli, endless, options, kept):
    state, = (endless / "job.h5.checkpoints").iterdir()
    copy = shutil.copy(state, f"{state}.bak")
    assert "warning" not in cli("run", "job.toml", *options, "--set", "trials.algorithm=rie").stderr
    assert {str(file) for file in state.parent.iterdir()} == {copy, *[str(state)] * kept}


def test_a_run_that_only_loses_ground_does_not_ask_to_be_run_again(cli, endless):
    state, = (endless / "job.h5.checkpoints").iterdir()
    task, _, rest = state.read_bytes().split(b"\n", 2)
    state.write_bytes(b"\n".join([task, b"0 999999999 1000000000", rest]))
    assert "beyond a checkpoint" in cli("run", "job.toml", "--time-limit", "1s", status=1).stderr
