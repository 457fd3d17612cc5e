"""A one-node Slurm cluster that belongs to one test, listens on loopback and keeps its state in a scratch folder."""
import getpass
import os
import re
import shutil
import socket
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest
from processes import PATIENCE, wait_for

# On its way to one of these a job may show any other state of squeue(1) for a moment, such as SIGNALING.
FINAL_STATES = {"BOOT_FAIL", "CANCELLED", "COMPLETED", "DEADLINE", "FAILED", "NODE_FAIL", "OUT_OF_MEMORY", "PREEMPTED",
                "TIMEOUT"}

CONFIGURATION = """
ClusterName=private
SlurmctldHost=localhost({address})
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser={user}
SlurmdUser={user}
AuthType=auth/munge
CredType=cred/munge
AuthInfo=socket={folder}/munge.sock
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
TmpFS={folder}
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
MailProg=/bin/true
ProctrackType=proctrack/pgid
TaskPlugin=task/none
JobAcctGatherType=jobacct_gather/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=1
SlurmdParameters=config_overrides
MessageTimeout=30
KillWait=2
NodeName={node} NodeHostname=localhost NodeAddr={address} CPUs=4
PartitionName=private Nodes={node} Default=YES State=UP
"""


class Slurm:
    def __init__(self, folder):
        # The variables of a surrounding job would leak into the new ones.
        outer = ("SLURM_", "SBATCH_", "SRUN_", "SALLOC_", "SCANCEL_", "SQUEUE_", "SINFO_")
        self.env = {name: value for name, value in os.environ.items() if not name.startswith(outer)}
        self.env.update(SLURM_CONF=str(folder / "slurm.conf"), PATH=f"{os.environ['PATH']}:/usr/sbin",
                        TMPDIR=str(folder), OMPI_MCA_btl_vader_backing_directory=str(folder), TZ="Pacific/Chatham")

    def __call__(self, *command, check=True, **options):
        done = subprocess.run(list(map(str, command)), env=self.env, capture_output=True, text=True, timeout=PATIENCE,
                              **options)
        assert done.returncode == 0 or not check, done.stderr
        return done

    def submit(self, *arguments, **options):
        return self("sbatch", "--parsable", *arguments, **options).stdout.strip()

    def field(self, job, name):
        return re.search(rf"\b{name}=(.*?)(?: \w+=|$)", self("scontrol", "show", "job", job).stdout, re.MULTILINE)[1]

    def until(self, job, condition):
        """As wait_for, but fails at once if the job ends first."""
        def checked():
            queued = self("squeue", "-h", "-j", job).stdout
            value = condition()
            assert value or queued, "the job ended too soon"
            return value
        return wait_for(checked, pause=0.3)

    def wait_until_off_the_node(self, job):
        """Its state then: PENDING if it was requeued."""
        def state():
            now = self("squeue", "-h", "-t", "all", "-j", job, "-o", "%T").stdout.strip()
            requeued = now == "PENDING" and self.field(job, "Restarts") != "0"
            return now if requeued or now in FINAL_STATES else None
        return wait_for(state, pause=0.5)

    def release(self, job):
        """A requeued job is otherwise held for two minutes. The node refuses one that is back within a second."""
        self("scontrol", "update", f"job={job}", "StartTime=now+2")

    def cancel_all(self):
        self("scancel", "--quiet", "--partition=private")
        wait_for(lambda: not self("squeue", "-h").stdout, pause=0.2)


def free_ports(address):
    with socket.create_server((address, 0)) as first, socket.create_server((address, 0)) as second:
        return first.getsockname()[1], second.getsockname()[1]


@contextmanager
def daemon(slurm, log, *command):
    """It also ends if the tests are killed."""
    with subprocess.Popen(["setpriv", "--pdeathsig", "TERM", *command], env=slurm.env, stdin=subprocess.DEVNULL,
                          stdout=log, stderr=log, start_new_session=True) as process:
        try:
            yield
        finally:
            process.terminate()


@contextmanager
def private_slurm():
    # With NoInAddrAny the daemons listen on the address of the host's name.
    host = socket.gethostname()
    address = socket.gethostbyname(host)
    if not address.startswith("127."):
        pytest.skip(f"a private Slurm would listen on {address}, since that is what {host} resolves to")
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="slurm-")))  # short enough for sockets
        slurm = Slurm(folder)
        for program in ("munged", "slurmctld", "slurmd", "sbatch"):
            if not shutil.which(program, path=slurm.env["PATH"]):
                pytest.skip(f"{program} is not installed")
        node = host.partition(".")[0]
        (folder / "slurm.conf").write_text(CONFIGURATION.format(address=address, ports=free_ports(address), node=node,
                                                                user=getpass.getuser(), folder=folder))
        (folder / "cgroup.conf").write_text("CgroupPlugin=cgroup/v1\n")  # stays idle, whereas v2 would make a group
        (folder / "state").mkdir()
        (folder / "spool").mkdir()
        log = stack.enter_context((folder / "daemons.log").open("w"))
        stack.callback(lambda: print((folder / "daemons.log").read_text()))
        slurm("mungekey", "--create", f"--keyfile={folder}/munge.key")
        stack.enter_context(daemon(slurm, log, "munged", "--foreground", "--force", f"--key-file={folder}/munge.key",
                                   f"--socket={folder}/munge.sock", f"--pid-file={folder}/munged.pid",
                                   f"--seed-file={folder}/munged.seed", f"--origin={address}"))
        wait_for((folder / "munge.sock").exists)
        stack.enter_context(daemon(slurm, log, "slurmctld", "-D"))
        wait_for(lambda: "UP" in slurm("scontrol", "ping", check=False).stdout, pause=0.2)
        stack.enter_context(daemon(slurm, log, "slurmd", "-D", "-N", node))
        wait_for(lambda: slurm("sinfo", "-h", "-o", "%t", check=False).stdout.strip() == "idle", pause=0.2)
        stack.callback(slurm.cancel_all)
        yield slurm
