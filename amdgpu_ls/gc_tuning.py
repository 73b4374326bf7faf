"""Keeps Python's cycle collector, a large cost on big files, out of bulk work and away from what lasts."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager

# Models are cyclic, and most are dropped within a few functions. With Python's default of 700 objects they
# would all grow old first, and only full collections would free them.
_YOUNG_THRESHOLDS, _OLD_THRESHOLD = (20_000, 1), 2
_NEVER = 1 << 30
_GROWTH = 1.25


class _Pacer:
    """Holds back full collections, which scan every open model, until the heap has really grown.

    Python goes by how many objects grew old, and still counts those that have since been freed, as the
    analyses of a function are at each keystroke.
    """

    def __init__(self) -> None:
        self._blocks_after_full = 0

    def __call__(self, phase: str, info: dict[str, int]) -> None:
        if phase == "stop" and info["generation"]:
            blocks = sys.getallocatedblocks()
            if info["generation"] == 2:
                self._blocks_after_full = blocks
            has_grown = blocks >= _GROWTH * self._blocks_after_full
            gc.set_threshold(*_YOUNG_THRESHOLDS, _OLD_THRESHOLD if has_grown else _NEVER)


_PACER = _Pacer()


@contextmanager
def bulk_work() -> Iterator[None]:
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@contextmanager
def until_exit() -> Iterator[None]:
    """For all that a process does. Nothing is collected, not even at its exit, until `keep_running`."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()


def keep_running() -> None:
    """The process goes on from one piece of work to the next, so it has to collect what each leaves."""
    gc.set_threshold(*_YOUNG_THRESHOLDS, _OLD_THRESHOLD)
    if _PACER not in gc.callbacks:
        gc.callbacks.append(_PACER)
    gc.enable()


def collect_recent() -> None:
    """Between two pieces of bulk work, what the first has left. Nothing is looked at twice."""
    if not gc.isenabled():
        gc.collect(0)


@contextmanager
def starting_up() -> Iterator[None]:
    """What the process holds at the end of this is never scanned again, so no file may be open yet."""
    with bulk_work():
        yield
        gc.freeze()
    keep_running()
