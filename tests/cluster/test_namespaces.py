"""Several hosts and a small disk, made of Linux namespaces."""
import os
import subprocess
from pathlib import Path

import pytest
from conftest import command_line
from gated_job import GatedJob
from processes import Background


@pytest.fixture
def unshare():
    user = [] if os.geteuid() == 0 else ["--map-root-user"]
    command = ["unshare", *user, "--net", "--mount", "--uts"]
    tried = subprocess.run([*command, "mount", "-t", "tmpfs", "none", "/run"], capture_output=True, text=True)
    if tried.returncode != 0:
        pytest.skip(f"namespaces cannot be made here: {tried.stderr.strip()}")
    return command


def test_only_rank_zero_needs_the_job_and_the_results(cli, tmp_path, unshare):
    job = GatedJob(tmp_path)
    three_hosts = Path(__file__).with_name("three_hosts")
    with Background([*unshare, three_hosts, job.folder, *command_line("run", "job.toml")], job.folder) as run:
        run.until(lambda: len(job.waiters()) == 3 or run.process.poll() == 77)
        if run.process.poll() == 77:
            pytest.skip(f"a virtual network cannot be made here: {run.output.strip()}")
        sees_job = {waiter.host: Path(f"/proc/{waiter.rank_pid}/root{job.path}").exists() for waiter in job.waiters()}
        assert sees_job == {"host1": True, "host2": False, "host3": False}
        job.open()
        assert run.status() == 0
    job.assert_equals_a_plain_run(cli)


def test_a_full_disk_ends_the_run_and_leaves_the_last_good_file(cli, tmp_path, unshare):
    job = GatedJob(tmp_path)
    job.open()
    cli("run", job.path, "-o", job.file, "--set", "trials.count=1")
    good = job.file.read_bytes()
    (job.folder / "disk").mkdir()
    script = f"""mount -t tmpfs -o size={len(good) * 3 // 2} none disk && cp job.h5 disk || exit
                 "$@"; echo "status $?, files:" disk/*; cp disk/job.h5 after.h5"""
    with Background([*unshare, "sh", "-c", script, "sh", *command_line("run", "job.toml", "-o", "disk/job.h5")],
                    job.folder) as run:
        assert run.status() == 0
        assert "cannot write disk/job.h5: No space left on device" in run.output
        assert "status 1, files: disk/job.h5\n" in run.output
    assert (job.folder / "after.h5").read_bytes() == good
