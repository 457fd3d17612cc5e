"""Starting, watching and ending the processes of a test. Nothing here waits for a fixed time."""
import os
import signal
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

PATIENCE = 120  # seconds; only a test that fails waits this long


def wait_for(condition, pause=0.02):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(pause)
    return value


def stat(pid):
    """The fields of /proc/PID/stat from the third on: state, parent and so on. None if there is no such process."""
    with suppress(OSError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return None


def is_alive(pid):
    return (stat(pid) or "Z")[0] != "Z"


def cpu_seconds(pid):
    """0 if there is no such process."""
    return sum(map(int, (stat(pid) or [])[11:13])) / os.sysconf("SC_CLK_TCK")


def children(pid):
    return [int(name) for name in os.listdir("/proc") if name.isdigit() and (stat(name) or "??")[1] == str(pid)]


class Background:
    """A command that runs while the test goes on, and is killed at the end of the `with` block."""

    def __init__(self, command, cwd, env=None, **options):
        # What a killed mpirun or learner leaves behind lands here.
        self.scratch = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        self.log = Path(self.scratch.name) / "log"
        scratch = {"TMPDIR": self.scratch.name, "OMPI_MCA_btl_vader_backing_directory": self.scratch.name}
        with self.log.open("w") as log:
            self.process = subprocess.Popen(command, cwd=cwd, env={**os.environ, **scratch, **(env or {})},
                                            **{"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log, **options})
        self.pid = self.process.pid

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()
        print(self.output)  # pytest shows it if the test has failed
        self.scratch.cleanup()

    @property
    def output(self):
        return self.log.read_text()

    def until(self, condition, **options):
        """As wait_for, but fails at once if the command ends first."""
        def checked():
            ended = self.process.poll() is not None
            value = condition()
            assert value or not ended, "the command ended too soon"
            return value
        return wait_for(checked, **options)

    def status(self):
        return self.process.wait(PATIENCE)

    def kill(self):
        """SIGKILL for the command and the ranks that it launched. Returns whether it was still running."""
        if self.process.poll() is not None:
            return False
        self.process.send_signal(signal.SIGSTOP)  # so that it launches no more
        ranks = [pid for pid in children(self.pid) if not is_lifeline(pid)]
        for pid in ranks:
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        self.process.kill()
        wait_for(lambda: not any(map(is_alive, ranks)))
        return self.process.wait() == -signal.SIGKILL


def is_lifeline(pid):
    """The shell that ends an external learner once its rank is dead, and must be left to do so."""
    with suppress(OSError):
        return Path(f"/proc/{pid}/cmdline").read_bytes().startswith(b"/bin/sh\0")
    return False
