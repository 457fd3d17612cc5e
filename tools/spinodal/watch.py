"""Waiting for a run of the program: its progress, and its orderly end when Python is interrupted."""
import errno
import os
import signal
import subprocess
import sys
import tty
from collections.abc import Iterator, Mapping, Sequence
from typing import TextIO

# How the program's console begins a line that replaces its bar, and ends the bar.
_CLEAR_LINE, _STAY_ON_LINE = "\r\x1b[K", "\x1bM\n"


def _lines(stream: TextIO) -> Iterator[str]:
    try:
        yield from iter(stream.readline, "")
    except OSError as error:
        if error.errno != errno.EIO:  # a terminal's way to end
            raise


class _Relay:
    """Keeps the program's messages, and shows them and its bar with no control character but the carriage return,
    which notebooks know too."""

    def __init__(self, shown: bool) -> None:
        self.messages: list[str] = []
        self._shown = shown
        self._bar_width = 0

    def follow(self, stream: TextIO) -> None:
        for line in _lines(stream):
            is_bar = line.endswith(_STAY_ON_LINE)
            text = line.removeprefix(_CLEAR_LINE).removesuffix(_STAY_ON_LINE if is_bar else "\n")
            if not is_bar:
                self.messages.append(text)
            if self._shown:
                print("\r" * bool(self._bar_width) + text.ljust(self._bar_width), end="" if is_bar else "\n",
                      file=sys.stderr, flush=True)
            self._bar_width = len(text) if is_bar else 0


def watch(words: Sequence[str], environment: Mapping[str, str], progress: bool) -> tuple[int, str]:
    """The exit status and the messages of a run. On any exception it lets the run save, and waits until it has ended.

    A second exception ends the run at once, which leaves the file as last saved.
    """
    has_bar = progress and (sys.stderr.isatty() or "ipykernel" in sys.modules)
    reading, writing = os.openpty() if has_bar else os.pipe()
    relay, is_launched = _Relay(progress), words[0] == "mpirun"
    with open(reading, encoding="utf-8", errors="replace", newline="\n") as stream:
        with open(writing, "wb") as sink:
            if has_bar:
                tty.setraw(writing)
            process = subprocess.Popen(words, env=environment, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL,
                                       stderr=sink)
        try:
            relay.follow(stream)
            return process.wait(), "\n".join(relay.messages)
        except BaseException:
            try:
                # mpirun passes on SIGUSR1 and waits, where after SIGINT it gives the ranks a second at most.
                process.send_signal(signal.SIGUSR1 if is_launched else signal.SIGINT)
                relay.follow(stream)
            except BaseException:
                process.send_signal(signal.SIGTERM if is_launched else signal.SIGKILL)
                raise
            finally:
                process.wait()
            raise
