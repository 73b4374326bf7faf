"""What a status bar shows, and the choices behind it. docs/protocol.md describes the requests."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pygls.exceptions import JsonRpcInvalidParams

from amdgpu_ls.llvm.invoke import target_flags
from amdgpu_ls.llvm.programs.checkout import builds_in, checkout_around
from amdgpu_ls.llvm.programs.discovery import EMBEDDED, embedded_llvm, installed_llvms, is_usable
from amdgpu_ls.model.configuration import Configuration
from amdgpu_ls.model.context import is_mir
from amdgpu_ls.server.server import Server
from amdgpu_ls.server.threads import in_thread
from amdgpu_ls.simulator.availability import has_numpy
from amdgpu_ls.workspace.documents.document import Document


def register(server: Server) -> None:
    @server.feature("amdgpu-ls/status")
    def on_status(params: Any) -> dict[str, object]:
        return _status(server.document(params.textDocument.uri), params.position.line)

    @server.feature("amdgpu-ls/chooseConfiguration")
    def on_choose_configuration(params: Any) -> None:
        document = server.document(params.textDocument.uri)
        if all(each.label != params.label for each in document.configurations):
            raise JsonRpcInvalidParams(f"no RUN line has the configuration `{params.label}`")
        document.choose_configuration(params.label)
        server.reconfigured(document)

    @server.feature("amdgpu-ls/llvms")
    async def on_llvms(_params: Any) -> list[dict[str, str]]:
        folders = server.folders if server.settings.trusted else []
        return await in_thread(lambda: list(_llvms(folders)))


def _status(document: Document, line: int) -> dict[str, object]:
    section, llvm = document.source.section_at(line), document.background.llvm
    context = document.context(section) if section.is_function else None
    target = (context or document.configuration).target
    return {
        "function": section.name if context else "",
        "configuration": document.configuration.label,
        "configurations": [{"label": each.label, "flags": _flags(each)} for each in document.configurations],
        "processor": target.cpu or "",
        "isAmdgcn": target.is_amdgcn,
        "waveSize": target.wave_size,
        "stage": context.stage.label if context and is_mir(context) else "",
        "llvm": llvm.name if llvm else "",
        "llvmPath": str(llvm.path) if llvm and not llvm.is_embedded else "",
        "llvmProblem": document.background.status,
        "hasNumpy": has_numpy(),
        "notChecked": [{"line": each.span.line, "message": each.message} for each in document.gaps()],
    }


def _flags(configuration: Configuration) -> str:
    return " ".join([*target_flags(configuration), *configuration.flags])


def _llvms(trusted_folders: list[Path]) -> Iterator[dict[str, str]]:
    """A build goes by its folder's name: it is not run, even for its version, until it is chosen."""
    for checkout in dict.fromkeys(filter(None, map(checkout_around, trusted_folders))):
        for folder in builds_in(checkout):
            yield {"kind": "build", "name": folder.relative_to(checkout).as_posix(), "setting": str(folder)}
    for llvm in filter(is_usable, installed_llvms()):
        yield {"kind": "installed", "name": llvm.name, "setting": str(llvm.path)}
    if embedded := embedded_llvm():
        yield {"kind": "embedded", "name": embedded.name, "setting": EMBEDDED}
