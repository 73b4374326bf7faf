"""Keeps Python's cycle collector, a large cost on big files, out of bulk work and away from what lasts."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

# Models are cyclic, and most are dropped within a few functions. With Python's default of 700 objects they
# would all grow old first, and only full collections would free them.
_THRESHOLDS = 20_000, 1, 2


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
    gc.set_threshold(*_THRESHOLDS)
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
