import pytest
import pytest_asyncio
from lsprotocol import types

from tests.support.editor import start_editor


@pytest.fixture(scope="session")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("project")


@pytest_asyncio.fixture(scope="session")
async def plain_editor(folder):
    """The opposite of `editor`: it counts bytes, has no optional capability, and has a folder and a setting."""
    async with start_editor(
        {"hints": {"operandNames": False}},
        types.ClientCapabilities(general=types.GeneralClientCapabilities(position_encodings=["utf-8"])),
        workspace_folders=[types.WorkspaceFolder(folder.as_uri(), "project")],
    ) as running:
        yield running
