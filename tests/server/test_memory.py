"""A long session leaves nothing behind."""

import asyncio
import gc
import json
from io import BytesIO

from amdgpu_ls.server.main import create_server
from amdgpu_ls.workspace.settings import Settings
from tests.support.snippets import mir

FILE = {"uri": "file:///long-session.mir"}
TEXT = mir("bb.0:\n  $sgpr0 = S_MOV_B32 1\n  S_ENDPGM 0")


async def open_edit_and_close(server, times):
    def notify(method, document, **more):
        params = {"textDocument": FILE | document, **more}
        server.protocol.receive(json.dumps({"method": f"textDocument/{method}", "params": params}).encode())

    for _ in range(times):
        notify("didOpen", {"languageId": "llvm-mir", "version": 1, "text": TEXT})
        for version, text in enumerate((TEXT.replace(" 1", " $vgpr0"), TEXT), 2):
            notify("didChange", {"version": version}, contentChanges=[{"text": text}])
            while not server.documents[FILE["uri"]].is_checked:
                await asyncio.sleep(0)
        notify("didClose", {})
    await asyncio.sleep(0)
    gc.collect()
    return len(gc.get_objects())


async def test_opening_editing_and_closing_keep_no_objects():
    server = create_server(Settings().updated({"llvm": "none"}))
    server.protocol.set_writer(BytesIO())
    server.protocol.receive(b'{"id": 1, "method": "initialize", "params": {"capabilities": {}}}')
    before = await open_edit_and_close(server, 5)
    assert await open_edit_and_close(server, 50) - before < 50
