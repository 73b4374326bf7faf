"""The commands and requests for previews. docs/protocol.md describes them."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from pygls.exceptions import JsonRpcInvalidParams

from amdgpu_ls.llvm.codegen.pass_names import known_passes
from amdgpu_ls.llvm.codegen.transforms import for_codegen
from amdgpu_ls.llvm.programs.discovery import installed_llvms, is_usable, processors_of
from amdgpu_ls.llvm.programs.failures import TransformError
from amdgpu_ls.llvm.programs.process import Cancelled
from amdgpu_ls.passes.registry import built_in_passes
from amdgpu_ls.server.markup import plain_message
from amdgpu_ls.server.previews import APPLY_PREVIEW, PREVIEW, Previews, preview_command
from amdgpu_ls.server.progress import compiling
from amdgpu_ls.server.server import Server
from amdgpu_ls.server.threads import in_thread
from amdgpu_ls.text.diff import added_and_removed
from amdgpu_ls.workspace.background.with_llvm import llvm_for
from amdgpu_ls.workspace.documents.functions import function_name_at
from amdgpu_ls.workspace.previews.compilation import Compilation
from amdgpu_ls.workspace.previews.request import Kind, Request
from amdgpu_ls.workspace.previews.rivals import other_processors


def register(server: Server) -> None:
    previews = Previews(server)
    server.on_changed.append(previews.follow)
    server.on_closed.append(previews.close)

    @server.command(PREVIEW)
    async def on_preview(*arguments: Any) -> dict[str, str] | None:
        try:
            request = Request.from_json(arguments[0] if arguments else None)
        except ValueError as error:
            raise JsonRpcInvalidParams(str(error)) from error
        completed = await _completed(server, request)
        uri = completed and await previews.open(completed)
        return {"uri": uri} if uri else None

    @server.command(APPLY_PREVIEW)
    async def on_apply(*arguments: Any) -> bool:
        if not arguments or not isinstance(arguments[0], str):
            raise JsonRpcInvalidParams("the argument is a preview's URI")
        return await previews.apply(arguments[0])

    @server.feature("amdgpu-ls/pipeline")
    async def on_pipeline(params: Any) -> dict[str, object] | None:
        document = server.document(params.textDocument.uri)
        if not (function := function_name_at(document, params.position.line)):
            return None
        answer: dict[str, object] = {
            "function": function,
            "configuration": document.configuration.label,
            "llvm": "",
            "steps": [],
        }
        try:
            compilation = Compilation.of(document, function)
            request = Request(document.name, Kind.STEP, function)
            return answer | await compiling(server, compilation, partial(_tree, request=request))
        except (TransformError, Cancelled) as error:
            return answer | {"failure": plain_message(str(error)) or "cancelled"}

    @server.feature("amdgpu-ls/passes")
    async def on_passes(params: Any) -> list[dict[str, object]]:
        document = server.document(params.textDocument.uri)
        language, configuration = document.source.language, for_codegen(document.configuration)

        def llvms() -> dict[str, str]:
            llvm, _ = llvm_for(document.settings.llvm, language)
            return known_passes(llvm, configuration, language) if llvm else {}

        own: list[dict[str, object]] = [
            {"name": p.name, "detail": p.summary, "isBuiltIn": True} for p in built_in_passes().values()
        ]
        others = sorted((await in_thread(llvms)).items())
        return own + [{"name": name, "detail": detail, "isBuiltIn": False} for name, detail in others]


def _tree(compilation: Compilation, request: Request) -> dict[str, object]:
    pipeline = compilation.pipeline()
    steps = [
        {
            "name": step.name,
            "title": step.title,
            "isMachine": step.is_machine,
            **dict(zip(("added", "removed"), added_and_removed(step.before, step.text), strict=True)),
            "command": preview_command(step.name, replace(request, step=step.name)),
        }
        for step in pipeline.steps
    ]
    return {
        "llvm": compilation.llvm.name,
        "steps": steps,
        "failure": plain_message(pipeline.failure.message) if pipeline.failure else "",
    }


async def _completed(server: Server, request: Request) -> Request | None:
    """Asks the user for what the request leaves open."""
    document = server.document(request.uri)
    if not (function := request.function or function_name_at(document, request.line)):
        return request
    choices: Callable[[Compilation, Request], dict[str, Request]]
    if request.kind is Kind.STEP and not request.step:
        question, choices = "Which pass?", _steps
    elif request.kind is Kind.COMPARE and not (request.mcpu or request.llvm):
        question = "Compare with which processor or LLVM?"
        choices = partial(_rivals, processors=other_processors(document, function, request.configuration))
    else:
        return request
    try:
        compilation = Compilation.of(document, function, request.configuration)
        request = replace(request, function=function)
        offered = await compiling(server, compilation, lambda each: choices(each, request))
    except Cancelled:
        return None
    except TransformError as error:
        server.warn(str(error))
        return None
    return offered.get(await server.ask(question, offered) or "")


def _steps(compilation: Compilation, request: Request) -> dict[str, Request]:
    pipeline = compilation.pipeline()
    if not pipeline.steps:
        raise TransformError(
            pipeline.failure.message if pipeline.failure else "no pass changes this function"
        )
    return {step.name: replace(request, step=step.name) for step in pipeline.steps}


def _rivals(compilation: Compilation, request: Request, processors: list[str]) -> dict[str, Request]:
    current = compilation.llvm
    known = processors_of(current)
    llvms = [llvm for llvm in installed_llvms() if is_usable(llvm) and llvm.version != current.version]
    return {
        **{cpu: replace(request, mcpu=cpu) for cpu in processors if cpu in known or not known},
        **{llvm.name: replace(request, llvm=str(llvm.path)) for llvm in llvms},
    }
