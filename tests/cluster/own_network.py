"""A fixture that applies to every test of a module that imports it."""
import ctypes
import os
import shutil
import socket
import subprocess
from contextlib import ExitStack

import pytest

NAMESPACES = {"net": 0x40000000, "uts": 0x04000000}  # CLONE_NEWNET, CLONE_NEWUTS


@pytest.fixture(autouse=True)
def own_network(monkeypatch):
    """Makes the test, and all that it starts, a host called localhost with no interface but loopback.

    mpirun and srun listen on every interface, whatever they are told. Without `ip`, or the right to make
    namespaces, the test stays on the machine's own network.
    """
    ip = shutil.which("ip", path=f"{os.environ['PATH']}:/usr/sbin:/sbin")
    libc = ctypes.CDLL(None)
    with ExitStack() as stack:
        former = [stack.enter_context(open(f"/proc/thread-self/ns/{kind}")) for kind in NAMESPACES]
        if ip and libc.unshare(sum(NAMESPACES.values())) == 0:
            for namespace in former:
                stack.callback(libc.setns, namespace.fileno(), 0)
            socket.sethostname("localhost")
            monkeypatch.setenv("OMPI_MCA_oob_tcp_if_include", "lo")
            # With 127.0.0.1 alone, getaddrinfo tells Slurm that the host has no IPv4.
            subprocess.run([ip, "-batch", "-"], input=b"link set lo up\naddress add 127.0.0.2/8 dev lo\n", check=True)
        yield
