"""Does one job on many files, on all cores. Whatever becomes of one file, the others go on."""

import logging
import os
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from functools import partial
from threading import Thread
from typing import NamedTuple, TypeVar

from amdgpu_ls.gc_tuning import bulk_work, keep_running
from amdgpu_ls.workspace.files.reading import read_bytes

Result = TypeVar("Result")

_MOST_WORKERS_ON_WINDOWS = 61
"""`ProcessPoolExecutor` refuses more there."""
_log = logging.getLogger(__name__)


class Input(NamedTuple):
    name: str
    data: bytes | None = None
    """For standard input. A file is read where it is checked."""

    def read(self) -> bytes:
        """Raises `InputError`."""
        return read_bytes(self.name) if self.data is None else self.data


def for_each(
    work: Callable[[Input], Result], inputs: Sequence[Input], failed: Callable[[Input, str], Result]
) -> Iterator[Result]:
    """In the order of the inputs. `failed` makes the result for one whose work did not finish."""
    guarded = partial(_guarded, work, failed)
    if len(inputs) > 1:
        keep_running()
    if len(inputs) <= 1 or os.cpu_count() == 1:
        yield from map(guarded, inputs)
        return
    done = 0
    while done < len(inputs):
        try:
            for result in _in_processes(guarded, inputs[done:]):
                done += 1
                yield result
        except BrokenExecutor:  # any file under way may be the cause, so the next one is tried alone
            try:
                yield from _in_processes(guarded, [inputs[done]])
            except BrokenExecutor:
                yield failed(inputs[done], "the process that worked on it died, perhaps for lack of memory")
            done += 1


def _guarded(work: Callable[[Input], Result], failed: Callable[[Input, str], Result], given: Input) -> Result:
    try:
        with bulk_work():
            return work(given)
    except MemoryError:
        reason = "there is not enough memory for it"
    except Exception as error:
        _log.exception("%r was not finished", given.name)
        reason = f"amdgpu-ls has a bug ({type(error).__name__}: {error}); please report it"
    return failed(given, reason)


def _in_processes(work: Callable[[Input], Result], inputs: Sequence[Input]) -> Iterator[Result]:
    from concurrent.futures import ProcessPoolExecutor  # slow to import, and one file does without it

    count = min(len(inputs), os.cpu_count() or 1)
    if sys.platform == "win32":
        count = min(count, _MOST_WORKERS_ON_WINDOWS)
    pool = ProcessPoolExecutor(count, initializer=_end_with_parent)
    try:
        yield from pool.map(work, inputs, chunksize=min(8, 1 + len(inputs) // 64))
    except BaseException:
        pool.shutdown(wait=False, cancel_futures=True)
        raise
    pool.shutdown()


def _end_with_parent() -> None:
    """A worker would otherwise wait for work for ever once the command is killed."""
    from multiprocessing import parent_process

    def watch() -> None:
        parent = parent_process()
        assert parent
        parent.join()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C ends it without a traceback
    Thread(target=watch, daemon=True).start()
