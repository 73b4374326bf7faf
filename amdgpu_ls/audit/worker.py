"""Does the audit's work in another process, so that it never holds the GIL while the user types."""

import os
import pickle
import sys
import threading
from base64 import b64decode, b64encode
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Concatenate, ParamSpec, TypeVar

from amdgpu_ls.gc_tuning import until_exit
from amdgpu_ls.llvm.inputs.excerpt import cut_to_compile
from amdgpu_ls.llvm.inputs.snapshot import Snapshot
from amdgpu_ls.llvm.programs.failures import TroubleError, one_line
from amdgpu_ls.llvm.programs.process import Cancellation, Limits, run
from amdgpu_ls.syntax.section import Language
from amdgpu_ls.syntax.source import Source

P = ParamSpec("P")
T = TypeVar("T")

_LIMITS = Limits(seconds=900)
_NICENESS = 5


def in_worker(
    cancellation: Cancellation,
    snapshot: Snapshot,
    names: Iterable[str],
    work: Callable[Concatenate[Snapshot, P], T],
    *arguments: P.args,
    **keywords: P.kwargs,
) -> T:
    """Calls `work` on a snapshot that has these functions. Raises `Cancelled` and `TroubleError`."""
    if threading.current_thread() is threading.main_thread():  # the command line can wait
        return work(snapshot, *arguments, **keywords)
    if snapshot.language is Language.ASM:  # what describes a kernel lies all over its file
        text = "\n".join(line for part in snapshot.parts for line in part.section.lines)
    else:
        text = cut_to_compile(snapshot, names).text
    order = pickle.dumps((text, snapshot.language, work, arguments, keywords))
    path = os.pathsep.join(str(Path(entry).absolute()) for entry in sys.path)
    outcome = run(
        [sys.executable, "-m", __name__],
        b64encode(order).decode(),
        limits=_LIMITS,
        cancellation=cancellation,
        environment={"PYTHONPATH": path},
    )
    if not outcome.ok:
        cause = outcome.stderr.strip().rpartition("\n")[2] or outcome.ending.name.lower().replace("_", " ")
        raise TroubleError(one_line(f"the audit did not finish: {cause}"))
    result: T | TroubleError = pickle.loads(b64decode(outcome.stdout))
    if isinstance(result, TroubleError):
        raise result
    return result


def _serve() -> None:
    if sys.platform != "win32":
        os.nice(_NICENESS)
    text, language, work, arguments, keywords = pickle.loads(b64decode(sys.stdin.buffer.read()))
    try:
        result = work(Snapshot(Source(text, language)), *arguments, **keywords)
    except TroubleError as trouble:
        result = trouble
    sys.stdout.buffer.write(b64encode(pickle.dumps(result)))


if __name__ == "__main__":
    with until_exit():
        _serve()
