"""Kills, failing disks, locks and wrong launchers."""
import itertools
import os
import random
import resource
import shutil
import signal
import subprocess
import time

import h5py
import pytest
import xarray as xr
from conftest import command_line
from gated_job import TRIALS, GatedJob, finished_trials
from own_network import own_network  # noqa: F401
from processes import Background, is_alive, wait_for
from sweep.stored import assert_same_numbers, numbers

REAL_JOB = """
[model]
alpha = 0.5
rho = [0.1, 0.2]
delta = 1e-2
eta = 0.01
pi = { from = 1, to = 8, step = 0.01 }

[trials]
atoms = [32, 64]
count = 60
pi = [3, 5]
trace = true

[algorithms.amp]
steps = 60
"""


def start(job, *arguments, ranks=None, **options):
    return Background(command_line("run", job.path, *arguments, ranks=ranks), job.folder, **options)


def wait_for_a_random_moment(run, folder, chance):
    """Any moment at all or, since those seldom are, one in the middle of a save."""
    any_moment, share = chance.random() < 0.5, chance.random()
    if not any_moment:
        old = set(folder.glob("*.partial-*"))
        wait_for(lambda: set(folder.glob("*.partial-*")) - old or run.process.poll() is not None, pause=0.002)
    time.sleep(share * (1 if any_moment else 0.05))


def test_twenty_kills_at_random_moments_change_no_bit(cli, tmp_path):
    (tmp_path / "job.toml").write_text(REAL_JOB)
    file, unbroken, chance = tmp_path / "job.h5", tmp_path / "unbroken.h5", random.Random(2016)
    cli("run", "job.toml", "-o", unbroken)
    total = finished_trials(unbroken)
    kept, cut_saves, done = [], set(), 0
    for attempt in itertools.count():
        with Background(command_line("run", "job.toml", ranks=[None, 2, None, 3][attempt % 4]), tmp_path) as run:
            if attempt % 8 == 2:  # runs this short would otherwise never get to save a trial
                run.until(lambda: finished_trials(file) > done, pause=0.2)
            wait_for_a_random_moment(run, tmp_path, chance)
            killed = run.kill()
            assert killed or run.status() == 0
        cut_saves.update(tmp_path.glob("*.partial-*"))
        if file.exists():
            numbers(file)  # reads every array, and so checks its checksum
        assert finished_trials(file) >= done
        done = finished_trials(file)
        if done == total:  # go round again
            assert_same_numbers(file, unbroken)
            file.unlink()
            done = 0
        elif killed:
            kept.append(done)
        if len(kept) == 20:
            break
    assert cut_saves and any(kept), "the kills must hit a save, and a run that has trials"
    cli("run", "job.toml")
    assert_same_numbers(file, unbroken)
    assert sorted(os.listdir(tmp_path)) == ["job.h5", "job.toml", "unbroken.h5"]


def test_a_killed_run_keeps_its_saved_trials_and_its_lock_blocks_nobody(cli, tmp_path):
    job = GatedJob(tmp_path)
    job.let_pass(2)
    with start(job) as run:
        job.hold(run)
    assert (job.folder / "job.h5.lock").exists()
    wait_for(lambda: not is_alive(job.waiters()[0].pid))
    job.open()
    cli("run", job.path, "-o", job.file)
    assert len(job.lines("answered")) == TRIALS
    job.assert_equals_a_plain_run(cli)


def test_a_killed_worker_ends_the_run_and_leaves_a_good_file(cli, tmp_path):
    job = GatedJob(tmp_path)
    job.let_pass(2)
    with start(job, ranks=3) as run:
        job.hold(run, ranks=3)
        ranks = {waiter.rank_pid for waiter in job.waiters()}
        master = int((job.folder / "job.h5.lock").read_text().split()[1])
        os.kill(max(ranks - {master}), signal.SIGKILL)
        assert run.status() not in (0, 75)
        assert "signal 9" in run.output
    wait_for(lambda: not any(map(is_alive, ranks)))
    assert job.done() == 2
    job.assert_resumes(cli)


def test_a_failed_task_is_recorded_and_tried_again(cli, tmp_path):
    job = GatedJob(tmp_path)
    job.open()
    (job.gate / "broken").touch()
    assert f"{TRIALS} failed" in cli("run", job.path, "-o", job.file, ranks=2, status=1).stderr
    messages = xr.load_dataset(job.file, group="failures").message.values
    assert len(messages) == TRIALS and all("broken on purpose" in message for message in messages)
    (job.gate / "broken").unlink()
    job.assert_resumes(cli)


@pytest.mark.parametrize("ranks", [None, 2])
def test_a_failing_write_ends_the_run_and_leaves_the_last_good_file(cli, tmp_path, ranks):
    job = GatedJob(tmp_path)
    job.let_pass(2)
    with start(job, ranks=ranks) as run:
        job.hold(run, ranks or 1)
        good = job.file.read_bytes()
        for waiter in job.waiters():
            resource.prlimit(waiter.rank_pid, resource.RLIMIT_FSIZE, (len(good) // 2, len(good) // 2))
        job.let_pass(1)
        assert run.status() == 1
        assert "cannot write job.h5: File too large" in run.output
    assert job.file.read_bytes() == good
    # A trial that took a second keeps its checkpoint, since its result was not saved.
    assert set(os.listdir(job.folder)) - {"job.h5.checkpoints"} == {"job.h5", "job.toml"}
    job.assert_resumes(cli)


def test_a_vanished_folder_ends_the_run(tmp_path):
    job = GatedJob(tmp_path)
    job.let_pass(2)
    with Background(command_line("run", job.path, "-o", job.file, ranks=2), tmp_path) as run:
        job.hold(run, ranks=2)
        shutil.rmtree(job.folder)
        job.let_pass(1)
        assert run.status() == 1
        assert f"cannot write {job.file}: No such file or directory" in run.output


def test_a_second_run_on_the_same_file_is_refused_by_any_name(cli, tmp_path):
    job = GatedJob(tmp_path)
    (tmp_path / "link.h5").symlink_to(job.file)
    with start(job) as run:
        job.hold(run, done=0)
        assert f"another run (process {run.pid} " in cli("run", job.path, "-o", "link.h5", "--fresh", status=2).stderr
        job.open()
        assert run.status() == 0
    assert sorted(os.listdir(job.folder)) == ["job.h5", "job.toml"]


@pytest.mark.parametrize("mode", ["r", "r+"])
def test_a_notebook_that_holds_the_file_neither_disturbs_nor_is_disturbed(cli, tmp_path, mode):
    job = GatedJob(tmp_path)
    job.open()
    cli("run", job.path, "-o", job.file, "--set", "trials.count=1")
    with h5py.File(job.file, mode) as held:
        cli("run", job.path, "-o", job.file)
        assert list(held["trials/status"][...].flat) == [0, 0]
    job.assert_equals_a_plain_run(cli)


def test_a_closed_pipe_does_not_cost_the_results(tmp_path):
    job = GatedJob(tmp_path)
    with start(job, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as run:
        run.process.stdout.close()
        job.open()
        assert run.status() == 0
    assert job.done() == TRIALS


@pytest.mark.parametrize("rank", [0, 1])
def test_copies_from_the_launcher_of_another_mpi_are_refused(cli, tmp_path, rank):
    job = GatedJob(tmp_path)
    done = cli("run", job.path, status=2, env={**os.environ, "PMI_RANK": str(rank), "PMI_SIZE": "4"})
    assert ("mpirun -n 4 spinodal run" in done.stderr) == (rank == 0)
    assert sorted(os.listdir(tmp_path)) == ["gate", "work"]
