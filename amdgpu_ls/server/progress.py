"""Long work: it runs on another thread, shows progress, and stops when the user or the client cancels it."""

import asyncio
from collections.abc import Callable
from functools import partial
from typing import TypeVar
from uuid import uuid4

from lsprotocol import types
from pygls.exceptions import JsonRpcException

from amdgpu_ls.llvm.programs.process import Cancellation
from amdgpu_ls.server.markup import plain_message
from amdgpu_ls.server.server import Server
from amdgpu_ls.server.threads import in_thread
from amdgpu_ls.workspace.previews.compilation import Compilation

Result = TypeVar("Result")

_QUIET_SECONDS, _SECONDS_TO_A_REPORT = 0.3, 0.5


async def with_progress(
    server: Server,
    title: str,
    work: Callable[[], Result],
    cancellation: Cancellation,
    status: Callable[[], str] = str,
) -> Result:
    """`work` must heed `cancellation`. Raises `Cancelled` if the user cancels. `status` gives its news."""
    shown = asyncio.ensure_future(_show(server, title, cancellation, status))
    try:
        return await in_thread(work)
    except asyncio.CancelledError:
        cancellation.cancel()
        raise
    finally:
        shown.cancel()


async def compiling(
    server: Server, compilation: Compilation, work: Callable[[Compilation], Result]
) -> Result:
    title = f"Compiling {compilation.function}"
    return await with_progress(server, title, partial(work, compilation), compilation.cancellation)


async def _show(server: Server, title: str, cancellation: Cancellation, status: Callable[[], str]) -> None:
    await asyncio.sleep(_QUIET_SECONDS)
    if not server.client_has("window.work_done_progress"):
        return
    progress, token = server.work_done_progress, str(uuid4())
    try:
        await progress.create_async(token)
    except JsonRpcException:
        return
    progress.begin(token, types.WorkDoneProgressBegin(plain_message(title), cancellable=True))
    progress.tokens[token].add_done_callback(lambda _: cancellation.cancel())
    try:
        while True:
            await asyncio.sleep(_SECONDS_TO_A_REPORT)
            if message := status():
                progress.report(token, types.WorkDoneProgressReport(cancellable=True, message=message))
    finally:
        progress.end(token, types.WorkDoneProgressEnd())
