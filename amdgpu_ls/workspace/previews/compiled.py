"""Previews that run LLVM. Any thread may make them."""

from amdgpu_ls.llvm.codegen.dumps import is_dump
from amdgpu_ls.llvm.codegen.pass_names import split_passes
from amdgpu_ls.llvm.codegen.pipeline import Step
from amdgpu_ls.llvm.codegen.renumbering import numbered_like
from amdgpu_ls.llvm.codegen.transforms import Output
from amdgpu_ls.llvm.programs.failures import TransformError, WrongUseError
from amdgpu_ls.syntax.section import Language
from amdgpu_ls.text.diff import side_by_side, unified
from amdgpu_ls.workspace.previews.assembly import without_debug_info
from amdgpu_ls.workspace.previews.chain import Chain
from amdgpu_ls.workspace.previews.compilation import Compilation
from amdgpu_ls.workspace.previews.request import Kind, Request
from amdgpu_ls.workspace.previews.view import SUFFIXES, View

_EDITOR_COLUMNS = 160


def compiled_view(compilation: Compilation, request: Request) -> View:
    """Raises `TransformError` and `Cancelled`."""
    match request.kind:
        case Kind.PASSES:
            return _passes(compilation, request.passes)
        case Kind.RUN_LINE:
            return _run_line(compilation)
        case Kind.PIPELINE:
            return _pipeline(compilation)
        case Kind.STEP:
            return _step(compilation, request.step)
        case Kind.COMPARE:
            other = compilation.elsewhere(request.mcpu, request.llvm)
            return comparison(compilation, other, request.step, _EDITOR_COLUMNS)
    return View("assembly", SUFFIXES[None], without_debug_info(compilation.assembly().text))


def comparison(first: Compilation, second: Compilation, step: str, columns: int) -> View:
    left, right = first.after(step), second.after(step)
    if not step:
        left, right = without_debug_info(left), without_debug_info(right)
    both = side_by_side(left, right, (first.label, second.label), columns)
    one, other = (first.configuration.label, second.configuration.label)
    if first.llvm != second.llvm:
        one, other = (first.llvm.name, second.llvm.name) if one == other else (first.label, second.label)
    title = f"{step or 'assembly'}: {one} ↔ {other}"
    return View(title, _suffix(right) if step else SUFFIXES[None], right, left, (".txt", both))


def step_diff(step: Step) -> str:
    """Instruction selection changes the language, so its result is shown as all new."""
    before = step.before if is_dump(step.before) == step.is_machine else ""
    return unified(before, step.text, f"before {step.name}", f"after {step.name} ({step.title})")


def refused_flags_note(compilation: Compilation) -> str:
    names = ", ".join(
        name if name[0] == "@" else f"-{name}" for name in compilation.configuration.refused_flags
    )
    return names and f"left out of the RUN line, as a file may not pass them to LLVM: {names}"


def _passes(compilation: Compilation, passes: str) -> View:
    names = split_passes(passes)
    if not names:
        raise WrongUseError("no pass is named")
    chain = compilation.kept(tuple(names), lambda: Chain(compilation, compilation.excerpt.text).run(names))
    output = chain.output
    if output.printed and passes.startswith("print"):
        return View(passes, ".txt", output.printed)
    before = _before(compilation, output)
    notes = [*chain.notes, *[f"{passes} changes nothing"] * (before == output.text)]
    return View(passes, SUFFIXES[output.language], output.text, before, notes=[(0, note) for note in notes])


def _run_line(compilation: Compilation) -> View:
    output = compilation.run_line()
    before = _before(compilation, output) if output.language is compilation.snapshot.language else None
    notes = [(0, note)] if (note := refused_flags_note(compilation)) else []
    return View("RUN line", SUFFIXES[output.language], output.text, before, notes=notes)


def _before(compilation: Compilation, output: Output) -> str:
    before = compilation.unchanged(output.compiled_to)
    return numbered_like(before, output.text) if output.language is Language.IR else before


def _pipeline(compilation: Compilation) -> View:
    pipeline = compilation.pipeline()
    if pipeline.failure and not pipeline.steps:
        raise TransformError(pipeline.failure.message)
    names = ", ".join(step.name for step in pipeline.steps) or "no pass"
    pieces = [f"{compilation.function} ({compilation.label}) is changed by {names}\n"]
    pieces += map(step_diff, pipeline.steps)
    pieces += [f"{pipeline.failure.message}\n"] if pipeline.failure else []
    return View("pipeline", ".diff", "\n".join(pieces))


def _step(compilation: Compilation, name: str) -> View:
    text = compilation.after(name)
    step = next((each for each in compilation.pipeline().steps if each.name == name.removesuffix(",0")), None)
    if step is None:
        return View(name, _suffix(text), text, text, (".diff", f"{name} changes nothing\n"))
    return View(name, _suffix(step.text), step.text, step.before, (".diff", step_diff(step)))


def _suffix(text: str) -> str:
    return ".dump" if is_dump(text) else ".ll"
