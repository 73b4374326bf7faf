"""Serves over standard input and output.

pygls's own reader takes three trips to a thread for each message, and each waits behind background work.
"""

import asyncio
import os
import sys
import threading
from contextlib import suppress

from pygls.io_ import StdoutWriter, run_async
from pygls.lsp.server import LanguageServer

_CHUNK_BYTES = 1 << 20
# How long one thread may keep the interpreter from another that has a keystroke. Python's default is 5 ms.
_SWITCH_SECONDS = 0.0005


class _Reader(asyncio.StreamReader):
    """Lets the task that a message has started begin before the next message is handled."""

    _is_between_messages = False

    async def readline(self) -> bytes:
        if self._is_between_messages:
            self._is_between_messages = False
            await asyncio.sleep(0)
        return await super().readline()

    async def readexactly(self, n: int) -> bytes:
        self._is_between_messages = True
        return await super().readexactly(n)


def serve(server: LanguageServer) -> None:
    sys.setswitchinterval(_SWITCH_SECONDS)
    server.protocol.set_writer(StdoutWriter(sys.stdout.buffer))
    try:
        with suppress(BrokenPipeError, KeyboardInterrupt, SystemExit):
            asyncio.run(_handle_messages(server))
    finally:
        server.shutdown()  # type: ignore[no-untyped-call]


async def _handle_messages(server: LanguageServer) -> None:
    reader = _Reader(limit=sys.maxsize)
    threading.Thread(target=_feed, args=(asyncio.get_running_loop(), reader), daemon=True).start()
    with suppress(asyncio.IncompleteReadError):  # the editor went away in mid-message
        await run_async(threading.Event(), reader, server.protocol, error_handler=server.report_server_error)


def _feed(loop: asyncio.AbstractEventLoop, reader: asyncio.StreamReader) -> None:
    """It reads the descriptor, since Python cannot exit while a thread waits in `sys.stdin`."""
    with suppress(RuntimeError):  # the loop has closed
        with suppress(OSError):
            while data := os.read(sys.stdin.fileno(), _CHUNK_BYTES):
                loop.call_soon_threadsafe(reader.feed_data, data)
        loop.call_soon_threadsafe(reader.feed_eof)
