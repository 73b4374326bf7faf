"""Serves over standard input and output.

pygls's own reader takes three trips to a thread for each message, and each waits behind background work.
"""

import asyncio
import os
import re
import sys
import threading
from contextlib import suppress

from amdgpu_ls.server.protocol import Protocol

_CHUNK_BYTES = 1 << 20
_WATCH_SECONDS = 0.25
# How long one thread may keep the interpreter from another that has a keystroke. Python's default is 5 ms.
_SWITCH_SECONDS = 0.0005
# It is looked for anywhere in a line, to find the next message after one of the wrong length.
_LENGTH = re.compile(rb"content-length: *(\d{1,12})\s*$", re.IGNORECASE)


class _Writer:
    """Once the editor is gone there is nobody to tell, and the end of the input ends the server."""

    def write(self, data: bytes) -> None:
        rest = memoryview(data)
        with suppress(OSError):
            while rest:
                rest = rest[os.write(sys.stdout.fileno(), rest) :]

    def close(self) -> None:
        pass


def serve(protocol: Protocol) -> None:
    sys.setswitchinterval(_SWITCH_SECONDS)
    protocol.set_writer(_Writer())
    with suppress(KeyboardInterrupt, asyncio.IncompleteReadError):  # the editor went away in mid-message
        asyncio.run(_handle_messages(protocol))


async def _handle_messages(protocol: Protocol) -> None:
    reader = asyncio.StreamReader(limit=sys.maxsize)
    threading.Thread(target=_feed, args=(asyncio.get_running_loop(), reader), daemon=True).start()
    watch = asyncio.ensure_future(_end_with_editor(protocol, reader))
    length = None
    while not protocol.has_ended and (header := await reader.readline()):
        if stated := _LENGTH.search(header):
            length = int(stated[1])
        elif length is not None and not header.strip():
            protocol.receive(await reader.readexactly(length))
            length = None
            await asyncio.sleep(0)  # the task that a message has started begins before the next is handled
    watch.cancel()


async def _end_with_editor(protocol: Protocol, reader: asyncio.StreamReader) -> None:
    """Its other children may hold our input open. An editor that was never seen is in another container."""
    was_seen = False
    while sys.platform != "win32":  # there, signal 0 is Ctrl+C
        await asyncio.sleep(_WATCH_SECONDS)
        if protocol.editor_id and _is_running(protocol.editor_id):
            was_seen = True
        elif was_seen:
            reader.feed_eof()
            return


def _is_running(process_id: int) -> bool:
    try:
        os.kill(process_id, 0)
    except OSError:
        return False
    return True


def _feed(loop: asyncio.AbstractEventLoop, reader: asyncio.StreamReader) -> None:
    """It reads the descriptor, since Python cannot exit while a thread waits in `sys.stdin`."""
    with suppress(RuntimeError):  # the loop has closed
        with suppress(OSError):
            while data := os.read(sys.stdin.fileno(), _CHUNK_BYTES):
                loop.call_soon_threadsafe(reader.feed_data, data)
        loop.call_soon_threadsafe(reader.feed_eof)
