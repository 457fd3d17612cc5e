"""The master and its workers, with the toy tasks of toy_sweep.cpp."""
import os
import re
import signal

import pytest
from conftest import BUILD, command_line
from own_network import own_network  # noqa: F401
from processes import Background, is_alive, wait_for


def toy(tmp_path, ranks, *arguments):
    """Its `output` is what the ranks print. mpirun's notices, which may come between any two lines, go to pytest."""
    launcher = command_line(ranks=ranks)[:-1]
    return Background([*launcher, BUILD / "tests/cluster/toy_sweep", *arguments], tmp_path, stderr=None)


def pids_once_all_wait(run, ranks):
    def pids():
        found = {int(rank): int(pid) for rank, pid in re.findall(r"waiting (\d+) (\d+)\n", run.output)}
        return found if len(found) == ranks else None
    return run.until(pids)


@pytest.mark.parametrize("ranks", [None, 3, 9])
def test_each_task_is_answered_once_whatever_its_size_or_fate(tmp_path, ranks):
    echoes = ["echo:3000000", "echo:0", "echo:1", "echo:70000"]
    with toy(tmp_path, ranks, "quick", *echoes, "throw", "twice") as run:
        assert run.status() == 0
        lines = run.output.splitlines()
    assert sorted(line[5:] for line in lines if line.startswith("took ")) == sorted([*echoes, "twice", "again"])
    assert lines.count("failed throw: thrown on purpose") == 1
    assert lines[-2:] == ["saved 6", "ended by itself"]


@pytest.mark.parametrize("ranks", [None, 3])
def test_tasks_are_handed_out_during_a_save(tmp_path, ranks):
    with toy(tmp_path, ranks, "patient", *["echo:1"] * 50) as run:
        assert run.status() == 0
        lines = run.output.splitlines()
    assert (lines[0], lines[-2]) == ("saved 0", "saved 50")


def test_workers_are_served_while_the_master_computes(tmp_path):
    with toy(tmp_path, 2, "quick", "echo:1", "wait", *["echo:1"] * 50) as run:
        run.until(lambda: run.output.count("took echo:1") == 51 and "waiting 0" in run.output)
        run.process.send_signal(signal.SIGUSR1)
        assert run.status() == 0


def test_a_signal_to_one_worker_interrupts_all_and_saves_what_they_bring(tmp_path):
    with toy(tmp_path, 3, "quick", *["wait"] * 5) as run:
        os.kill(pids_once_all_wait(run, 3)[2], signal.SIGTERM)
        assert run.status() == 0
        assert run.output.splitlines()[-2:] == ["saved 3", "ended by SIGTERM"]


def test_a_task_that_ignores_the_interruption_is_left_behind(tmp_path):
    with toy(tmp_path, 2, "quick", "deaf", "deaf") as run:
        os.kill(pids_once_all_wait(run, 2)[0], signal.SIGTERM)
        assert run.status() == 0
        assert "ended by SIGTERM" in run.output


@pytest.mark.parametrize("ranks", [None, 2])
def test_a_stop_saves_what_is_finished_without_waiting_for_any_task(tmp_path, ranks):
    with toy(tmp_path, ranks, "never", *["echo:1"] * 3, *["deaf"] * (ranks or 1)) as run:
        master = pids_once_all_wait(run, ranks or 1)[0]
        run.until(lambda: run.output.count("took") == 3)
        assert "saved" not in run.output
        os.kill(master, signal.SIGTERM)
        run.until(lambda: "saved 3" in run.output)


def test_sigterm_with_a_worker_gone_is_no_orderly_stop(tmp_path):
    with toy(tmp_path, 3, "quick", *["wait"] * 3) as run:
        pids = pids_once_all_wait(run, 3)
        os.kill(pids[2], signal.SIGSTOP)
        os.kill(pids[0], signal.SIGTERM)
        assert run.status() == 1
        assert "saved 2\nerror: rank 2 does not answer" in run.output


@pytest.mark.parametrize("lost", [False, True])
def test_no_rank_enters_mpi_finalize_unless_all_can(tmp_path, lost):
    with toy(tmp_path, 3, "quick", *["wait"] * 3) as run:
        pids = pids_once_all_wait(run, 3)
        if lost:
            os.kill(pids[2], signal.SIGSTOP)
        os.kill(pids[0], signal.SIGTERM)
        assert run.status() == (1 if lost else 0)
    assert (tmp_path / "finalizing").exists() != lost


def test_a_failed_save_ends_every_rank(tmp_path):
    with toy(tmp_path, 3, "failing", *["wait"] * 5) as run:
        assert run.status() == 1
        assert run.output.count("error:") == 1 and "error: the disk is full" in run.output


@pytest.mark.parametrize("frozen", [0, 1])
def test_a_rank_that_falls_silent_ends_the_run_though_the_launcher_sees_nothing(tmp_path, frozen):
    with toy(tmp_path, 2, "quick", "wait", "wait") as run:
        pids = pids_once_all_wait(run, 2)
        os.kill(pids[frozen], signal.SIGSTOP)
        assert run.status() == 1
        assert f"error: rank {frozen} has been silent" in run.output
        wait_for(lambda: not any(map(is_alive, pids.values())))
