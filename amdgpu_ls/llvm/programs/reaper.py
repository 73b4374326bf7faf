"""A small process that cleans up after ours, however ours ends.

We tell it of each child and each temporary folder through a pipe. The system closes that pipe even when we
are killed outright, and the reaper then ends and removes whatever is still listed. It runs as a script,
so it imports nothing of the package.
"""

import atexit
import json
import os
import shutil
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress


def kill_group(pid: int) -> None:
    """End a process that leads its own group, and all that it started."""
    with suppress(OSError):
        if sys.platform == "win32":
            os.kill(pid, signal.SIGTERM)
        else:
            os.killpg(pid, signal.SIGKILL)


class _Reaper:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None

    def tell(self, is_live: bool, thing: int | str) -> None:
        with self._lock:
            if self._process is None or self._process.poll() is not None:
                self._process = subprocess.Popen(
                    [sys.executable, "-I", "-S", __file__],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                    bufsize=0,
                    start_new_session=True,
                )
            assert self._process.stdin
            with suppress(OSError):
                self._process.stdin.write(json.dumps([is_live, thing]).encode() + b"\n")

    def dismiss(self) -> None:
        with self._lock:
            if self._process:
                self._process.communicate()
                self._process = None

    def leave_to_parent(self) -> None:
        """A forked worker gets a reaper of its own, and must not hold its parent's pipe open."""
        if self._process and self._process.stdin:
            self._process.stdin.close()
            self._process.returncode = 0
        self._lock, self._process = threading.Lock(), None


_reaper = _Reaper()
atexit.register(_reaper.dismiss)
if sys.platform != "win32":
    os.register_at_fork(after_in_child=_reaper.leave_to_parent)


@contextmanager
def guarded(thing: int | str) -> Iterator[None]:
    """End a process group, or remove a folder, after the block or after our death."""
    _reaper.tell(True, thing)
    try:
        yield
    finally:
        _clean_up(thing)
        _reaper.tell(False, thing)


def _clean_up(thing: int | str) -> None:
    if isinstance(thing, int):
        kill_group(thing)
    else:
        shutil.rmtree(thing, ignore_errors=True)


def _watch() -> None:
    live: list[int | str] = []
    for line in sys.stdin:
        is_live, thing = json.loads(line)
        if is_live:
            live.append(thing)
        elif thing in live:
            live.remove(thing)
    for thing in reversed(live):
        _clean_up(thing)


if __name__ == "__main__":
    _watch()
