"""Signals and deadlines."""
import os
import signal
import time

import h5py
import pytest
from conftest import command_line
from gated_job import ENDLESS_JOB, TRIALS, GatedJob
from own_network import own_network  # noqa: F401
from processes import Background, is_alive, wait_for


@pytest.mark.parametrize("ranks, sent", [(None, signal.SIGUSR1), (None, signal.SIGTERM), (None, signal.SIGINT),
                                         (2, signal.SIGUSR1), (2, signal.SIGTERM), (2, signal.SIGINT)])
def test_a_signal_interrupts_the_trials_and_saves(cli, tmp_path, ranks, sent):
    job = GatedJob(tmp_path)
    job.let_pass(2)
    with Background(command_line("run", job.path, ranks=ranks), job.folder) as run:
        job.hold(run, ranks or 1)
        run.process.send_signal(sent)
        if ranks is None or sent == signal.SIGUSR1:
            assert run.status() == 75
            assert run.output.count(f"stopped by {sent.name}") == 1
        else:
            assert run.status() != 0  # mpirun has a status of its own for these
    wait_for(lambda: not any(is_alive(waiter.pid) or is_alive(waiter.rank_pid) for waiter in job.waiters()))
    with h5py.File(job.file) as file:
        assert sorted(file["trials/status"][...].flat) == [-1, -1, -1, -1, 0, 0]
    job.assert_resumes(cli)


def statuses(file, group):
    if not file.exists():
        return None
    with h5py.File(file) as results:
        return list(results[group]["status"][...].flat)


def test_a_trial_of_amp_that_would_run_for_hours_is_stopped_and_stays_pending(tmp_path):
    (tmp_path / "job.toml").write_text(ENDLESS_JOB)
    file = tmp_path / "job.h5"
    with Background(command_line("run", "job.toml"), tmp_path) as run:
        run.until(lambda: statuses(file, "theory") == [0])  # the trial is handed out before that save begins
        run.process.send_signal(signal.SIGUSR1)
        assert run.status() == 75
    assert statuses(file, "trials") == [-1] and statuses(file, "theory") == [0]


def test_a_signal_to_every_process_of_the_job_is_no_failure_of_the_learner(tmp_path):
    """Slurm, with control groups, signals them in no set order. Here the learner is dead before the run can notice."""
    job = GatedJob(tmp_path)
    job.let_pass(TRIALS - 1)
    with Background(command_line("run", job.path), job.folder) as run:
        learner = run.until(job.waiters)[0].pid
        run.process.send_signal(signal.SIGSTOP)
        os.waitpid(run.pid, os.WUNTRACED)
        os.kill(learner, signal.SIGUSR1)
        wait_for(lambda: not is_alive(learner))
        run.process.send_signal(signal.SIGUSR1)
        run.process.send_signal(signal.SIGCONT)
        assert run.status() == 75
        assert "failed" not in run.output


def test_a_stopped_run_keeps_all_that_it_finished_and_says_to_go_on_without_fresh(tmp_path):
    job = GatedJob(tmp_path)
    job.let_pass(4)
    with Background(command_line("run", job.path, "--fresh"), job.folder) as run:
        run.until(job.waiters)
        run.process.terminate()
        assert run.status() == 75
        assert "run again without --fresh to go on" in run.output
    assert job.done() == 4
    assert sorted(os.listdir(job.folder)) == ["job.h5", "job.toml"]


def fake_squeue(tmp_path, answer):
    """The variables of Slurm job 7, of whose time left squeue says `answer`."""
    squeue = tmp_path / "squeue"
    squeue.write_text(f'#!/bin/sh\n[ "$*" = "-h -j 7 -o %L" ] && printf "squeue: a warning\\n{answer}\\n"\n')
    squeue.chmod(0o755)
    return {"PATH": f"{tmp_path}:{os.environ['PATH']}", "SLURM_JOB_ID": "7", "TZ": "Asia/Kathmandu"}


@pytest.mark.parametrize("source", ["option", "squeue"])
def test_a_deadline_stops_the_run_without_any_signal(tmp_path, source):
    """No trial can end. How much of the theory the time allows is up to the machine, and the status must match that."""
    job = GatedJob(tmp_path)
    arguments, variables = (["--time-limit", "2s"], {}) if source == "option" else ([], fake_squeue(tmp_path, "0:04"))
    with Background(command_line("run", job.path, *arguments), job.folder, variables) as run:
        assert run.status() == (75 if 0 in statuses(job.file, "theory") + statuses(job.file, "transitions") else 1)
        assert "stopped at the time limit" in run.output


def test_the_end_that_slurm_puts_in_the_environment_comes_before_squeue(cli, tmp_path):
    job = GatedJob(tmp_path)
    job.open()
    variables = {**fake_squeue(tmp_path, "3:01:00"), "SLURM_JOB_END_TIME": str(int(time.time()) + 60 * 3600)}
    assert "at most 2.5 days" in cli("run", job.path, env={**os.environ, **variables}).stderr


@pytest.mark.parametrize("answer, said", [("2-12:00:00", "at most 2.5 days"), ("3:01:00", "at most 3.0 h"),
                                          ("31:25", "at most 30 min"), ("UNLIMITED", "on 1 rank\n"),
                                          ("INVALID", "give --time-limit")])
def test_every_answer_of_squeue_is_understood(cli, tmp_path, answer, said):
    job = GatedJob(tmp_path)
    job.open()
    assert said in cli("run", job.path, env={**os.environ, **fake_squeue(tmp_path, answer)}).stderr


@pytest.mark.parametrize("left, status", [("2:50", 1), ("5:00:00", 75)])
def test_a_run_that_finishes_nothing_is_an_error_only_if_its_time_is_up(cli, tmp_path, left, status):
    job = GatedJob(tmp_path)
    for expected in (75, status):  # the first run finishes the theory
        waited = len(job.waiters())
        with Background(command_line("run", job.path), job.folder, fake_squeue(tmp_path, left)) as run:
            run.until(lambda: len(job.waiters()) > waited)
            run.process.send_signal(signal.SIGUSR1)
            assert run.status() == expected
    if status == 1:
        assert "even one task" in cli("run", job.path, "-o", job.file, "--time-limit", "0.5s", status=1).stderr
