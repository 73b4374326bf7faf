"""The one way to run another program: no shell, an empty folder, bounded time, output and memory."""

import mmap
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from enum import Enum, auto
from functools import partial
from pathlib import Path
from typing import IO, NamedTuple

from amdgpu_ls.llvm.programs.reaper import guarded, kill_group
from amdgpu_ls.text.encoding import to_bytes

MEGABYTE = 1 << 20
_PIPE_GRACE_SECONDS = 2
_WATCH_SECONDS = 0.1
# LLVM prints its dumps a word at a time, and waking a reader for each costs it more than the printing.
_TRICKLE_BYTES, _TRICKLE_SECONDS = 4096, 0.002
# Symbolizing a crash starts another process and takes several times as long as the run.
_ENVIRONMENT = {"LLVM_DISABLE_SYMBOLIZATION": "1", "LLVM_DISABLE_CRASH_REPORT": "1"}
_FIRST_WINDOWS_CRASH_CODE = 0x80000000
_SHELL_SIGNAL_BASE = 128
_SENT_BY_OTHERS = {each for each in signal.Signals if each.name in ("SIGKILL", "SIGTERM", "SIGINT", "SIGHUP")}


class Cancelled(Exception):  # noqa: N818 - it is no error
    """Nobody wants the result any more."""


class Cancellation:
    """Lets any thread stop the runs that were given it, now and later."""

    def __init__(self) -> None:
        self.is_cancelled = False
        self._stoppers: list[Callable[[], None]] = []

    def cancel(self) -> None:
        self.is_cancelled = True
        for stop in self._stoppers.copy():
            stop()

    def check(self) -> None:
        if self.is_cancelled:
            raise Cancelled

    @contextmanager
    def stopping(self, stop: Callable[[], None]) -> Iterator[None]:
        self._stoppers.append(stop)
        try:
            if self.is_cancelled:
                stop()
            yield
        finally:
            self._stoppers.remove(stop)


class Limits(NamedTuple):
    seconds: float = 30
    output_bytes: int = 64 * MEGABYTE
    """For each of the two streams."""
    memory_bytes: int = 4096 * MEGABYTE
    """Resident, as a build with a sanitizer reserves terabytes. It is watched only on Linux."""


class Ending(Enum):
    EXITED = auto()
    CRASHED = auto()
    KILLED = auto()
    """From outside, as by the kernel when memory is short. That says nothing of its input."""
    TIMED_OUT = auto()
    FLOODED = auto()
    OUT_OF_MEMORY = auto()
    NOT_STARTED = auto()
    """`stderr` then says why."""


class Outcome(NamedTuple):
    ending: Ending
    code: int
    """The exit code, or the signal's number after a crash."""
    stdout: str
    stderr: str
    limits: Limits
    left_out: tuple[str, ...] = ()
    """Flags that the program turned out not to know, and was run without."""

    @property
    def ok(self) -> bool:
        return self.ending is Ending.EXITED and self.code == 0


def run(
    command: Sequence[str],
    text: str = "",
    *,
    limits: Limits | None = None,
    cancellation: Cancellation | None = None,
    environment: Mapping[str, str] | None = None,
) -> Outcome:
    """Give `text` to the command's standard input and wait. Raises only `Cancelled`.

    A process that something else kills is started once more.
    """
    once = partial(_run_once, command, text, limits or Limits(), cancellation or Cancellation(), environment)
    outcome = once()
    return once() if outcome.ending is Ending.KILLED else outcome


def _run_once(
    command: Sequence[str],
    text: str,
    limits: Limits,
    cancellation: Cancellation,
    environment: Mapping[str, str] | None,
) -> Outcome:
    cancellation.check()
    _forbid_core_dumps()
    try:
        with empty_folder() as folder:
            process = subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                cwd=folder,
                env={**os.environ, **_ENVIRONMENT, "TMPDIR": folder, **(environment or {})},
                start_new_session=True,
            )
            outcome = _Supervisor(process, limits).wait(to_bytes(text), cancellation)
    except OSError as error:
        return Outcome(Ending.NOT_STARTED, 0, "", error.strerror or str(error), limits)
    cancellation.check()
    return outcome


def _forbid_core_dumps() -> None:
    """LLVM aborts on ordinary bad input. Children inherit the limit."""
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, resource.getrlimit(resource.RLIMIT_CORE)[1]))


def _resident_bytes(pid: int, group: int) -> int:
    """With its children in the group, since the program may be a wrapper script."""
    if sys.platform == "linux":
        with suppress(OSError):  # it has ended
            if os.getpgid(pid) == group:
                pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
                lists = Path(f"/proc/{pid}/task").glob("*/children")
                children = (int(child) for each in lists for child in each.read_text().split())
                return pages * mmap.PAGESIZE + sum(_resident_bytes(child, group) for child in children)
    return 0


@contextmanager
def empty_folder() -> Iterator[str]:
    folder = Path(tempfile.gettempdir(), f"amdgpu-ls-{os.urandom(8).hex()}")
    with guarded(str(folder)):
        folder.mkdir(mode=0o700)
        yield str(folder)


class _Supervisor:
    def __init__(self, process: "subprocess.Popen[bytes]", limits: Limits) -> None:
        self._process = process
        self._limits = limits
        self._stopped_as: Ending | None = None
        self._has_ended = threading.Event()

    def wait(self, data: bytes, cancellation: Cancellation) -> Outcome:
        process = self._process
        stdout, stderr = bytearray(), bytearray()
        pipes = [
            threading.Thread(target=self._write, args=(process.stdin, data)),
            threading.Thread(target=self._read, args=(process.stdout, stdout)),
            threading.Thread(target=self._read, args=(process.stderr, stderr)),
        ]
        with guarded(process.pid), cancellation.stopping(self._stop):
            for thread in (threading.Thread(target=self._watch), *pipes):
                thread.daemon = True
                thread.start()
            process.wait()
            self._has_ended.set()
        for thread in pipes:
            thread.join(_PIPE_GRACE_SECONDS)
        ending, code = _ending_of(process.returncode)
        return Outcome(self._stopped_as or ending, code, _decoded(stdout), _decoded(stderr), self._limits)

    def _stop(self, ending: Ending | None = None) -> None:
        self._stopped_as = self._stopped_as or ending
        if self._process.returncode is None:
            kill_group(self._process.pid)

    def _watch(self) -> None:
        deadline, pid = time.monotonic() + self._limits.seconds, self._process.pid
        while not self._has_ended.wait(_WATCH_SECONDS):
            if time.monotonic() > deadline:
                self._stop(Ending.TIMED_OUT)
            elif _resident_bytes(pid, pid) > self._limits.memory_bytes:
                self._stop(Ending.OUT_OF_MEMORY)

    def _write(self, pipe: IO[bytes], data: bytes) -> None:
        with suppress(OSError), pipe:
            pipe.write(data)

    def _read(self, pipe: IO[bytes], collected: bytearray) -> None:
        with pipe:
            while chunk := os.read(pipe.fileno(), MEGABYTE // 16):
                collected += chunk
                if len(collected) > self._limits.output_bytes:
                    collected.clear()
                    self._stop(Ending.FLOODED)
                    return
                if len(chunk) < _TRICKLE_BYTES:
                    self._has_ended.wait(_TRICKLE_SECONDS)


def _ending_of(code: int) -> tuple[Ending, int]:
    if code < 0 or code >= _FIRST_WINDOWS_CRASH_CODE:
        number = abs(code)
    elif code - _SHELL_SIGNAL_BASE in signal.valid_signals():  # a wrapper script passes a crash on like this
        number = code - _SHELL_SIGNAL_BASE
    else:
        return Ending.EXITED, code
    return Ending.KILLED if number in _SENT_BY_OTHERS else Ending.CRASHED, number


def _decoded(output: bytearray) -> str:
    return output.decode("utf-8", "replace").replace("\r\n", "\n")
