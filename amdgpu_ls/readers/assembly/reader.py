"""Reads a whole file of assembly, or a listing from llvm-objdump, into machine functions."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from amdgpu_ls.isa.target import Target, make_target
from amdgpu_ls.readers.assembly.function import (
    AsmFunction,
    Body,
    CodeLine,
    PlacedLabel,
    build_function,
    ends_flow,
)
from amdgpu_ls.readers.assembly.kernels import descriptor_of_kernel_code, number_in, read_kernel
from amdgpu_ls.syntax.asm.lines import Label, Statement
from amdgpu_ls.syntax.asm.outline import Outline, read_outline
from amdgpu_ls.syntax.asm.scanner import Scanner
from amdgpu_ls.syntax.mir.fields import Node, parse_field
from amdgpu_ls.syntax.problem import Unreadable
from amdgpu_ls.text.problem import Problem
from amdgpu_ls.text.span import Span

_UNCERTAIN = "it is not known how often this is assembled, as `.if` and `.rept` are not expanded"


class AssemblyFile(NamedTuple):
    target: Target
    """A kernel's own may have another wave size."""
    functions: list[AsmFunction]
    problems: list[Problem]
    """Those that belong to no function."""


def read_assembly_file(lines: tuple[str, ...], assumed: Target) -> AssemblyFile:
    """`assumed` gives what the file does not state. A line that cannot be read is an unknown instruction."""
    outline = read_outline(lines)
    metadata, problems = _kernel_metadata(outline)
    sizes = _wave_sizes(outline, metadata)
    attempts = []
    for each in _possible_targets(outline, assumed, set(sizes.values())):
        attempts.append((each, *_bodies(outline, each, sizes)))
        if not _faults(attempts[-1][1]):
            break
    target, bodies, scanner = min(attempts, key=lambda attempt: _faults(attempt[1]))
    functions = []
    for body in bodies:
        function = build_function(body, lines, outline.addresses, _in_wave(target, sizes.get(body.name)))
        if (written := outline.descriptors.get(body.name)) is not None:
            descriptor = {name: scanner.value_of(text) for name, text in written.items()}
            function.kernel = read_kernel(descriptor, metadata.get(body.name), function.target)
        elif (written := outline.kernel_codes.get(body.name)) is not None:
            fields = {name: scanner.value_of(text) for name, text in written.items()}
            function.kernel = read_kernel(descriptor_of_kernel_code(fields), None, function.target)
        words = [scanner.value_of(text) or 0 for text in outline.configs.get(body.name, ())]
        function.config = dict(zip(words[::2], words[1::2], strict=False))
        function.is_entry_function = _is_entry(function)
        functions.append(function)
    return AssemblyFile(target, functions, problems)


def _possible_targets(outline: Outline, assumed: Target, sizes: set[int]) -> Iterator[Target]:
    """The first under which the most lines can be read is believed."""
    targets = [assumed]
    if outline.cpu:
        same = assumed.mattr if assumed.cpu in (None, outline.cpu) else ""
        stated = make_target("amdgcn", outline.cpu, ",".join(filter(None, (same, outline.features))))
        # With no `-mcpu`, llc states gfx600, whatever processor the functions' attributes name.
        targets = [stated, assumed] if outline.cpu == "gfx600" else [stated]
    for target in targets:
        yield _in_wave(target, *sizes) if len(sizes) == 1 else target
        # Shaders have no descriptor, but the wave's size shows in how masks are written.
        if not sizes and target.wave_size == 32 and "wavefrontsize" not in target.mattr:
            yield _in_wave(target, 64)


def _is_entry(function: AsmFunction) -> bool | None:
    if function.kernel:
        return True
    return False if "S_SETPC_B64_return" in function.opcodes else None


def _kernel_metadata(outline: Outline) -> tuple[dict[str, Node], list[Problem]]:
    if outline.kernel_metadata is None:
        return {}, []
    line, text = outline.kernel_metadata
    kernels = parse_field(text)
    if isinstance(kernels, Problem):
        return {}, [kernels._replace(span=kernels.span.shifted(line))]
    return {
        each.text_of(".symbol").removesuffix(".kd") or each.text_of(".name"): each
        for each in kernels.children
    }, []


def _wave_sizes(outline: Outline, metadata: dict[str, Node]) -> dict[str, int]:
    """The hardware goes by the descriptor, so the metadata counts only where that is not a plain number."""
    sizes = {}
    for name, descriptor in outline.descriptors.items():
        if (written := descriptor.get("wavefront_size32")) is not None:
            size = {0: 64, 1: 32, None: number_in(metadata.get(name), ".wavefront_size")}.get(
                Scanner().value_of(written)
            )
            if size in (32, 64):
                sizes[name] = size
    return sizes


def _in_wave(target: Target, size: int | None) -> Target:
    if size in (None, target.wave_size):
        return target
    return make_target(target.arch, target.cpu, f"{target.mattr},+wavefrontsize{size}".lstrip(","))


def _faults(bodies: list[Body]) -> int:
    return sum(type(each.reading) is Unreadable for body in bodies for each in body.code)


def _bodies(outline: Outline, target: Target, sizes: dict[str, int]) -> tuple[list[Body], Scanner]:
    scanner, starts_function = Scanner(), _function_test(outline)
    bodies: list[Body] = []
    body, own = None, target
    for statement in outline.statements:
        for label in statement.labels if scanner.is_in_code else ():
            span = Span.on_line(statement.line, label.column, label.column + len(label.name))
            if starts_function(label, body):
                bodies.append(body := Body(label.name, span, [], []))
                own = _in_wave(target, sizes.get(label.name))
            if body:
                body.labels.append(PlacedLabel(label.name, span, len(body.code)))
        if body and _ends(statement, body):
            body = None
        if (reading := scanner.read(statement, own)) is None or _is_padding(statement, body):
            continue
        if body is None:
            bodies.append(body := Body("", Span.on_line(statement.line, 0, 0), [], []))
        if not scanner.is_certain:
            reading = Unreadable(0, len(statement.text), _UNCERTAIN)
        body.code.append(CodeLine(statement.line, statement.column, statement.text, reading))
    return [each for each in bodies if each.code or each.name in outline.function_names], scanner


def _function_test(outline: Outline) -> Callable[[Label, Body | None], bool]:
    """A label starts a function if it is declared to, or if no code above leads to it."""
    branches = (each.text for each in outline.statements if "branch" in each.text[:9].lower())
    destinations = {text.split()[-1] for text in branches}

    def starts_function(label: Label, body: Body | None) -> bool:
        if label.name in outline.function_names:
            return True
        is_local = label.name.startswith(".L") or label.name.isdigit()
        if body is None:
            return not is_local or label.name in destinations or f"{label.name}b" in destinations
        has_ended = bool(body.code) and ends_flow(body.code[-1].reading)
        return (
            has_ended
            and not is_local
            and label.name not in destinations
            and body.name not in outline.function_names
        )

    return starts_function


def _ends(statement: Statement, body: Body) -> bool:
    return (
        statement.text[:5] == ".size" and statement.text[5:].partition(",")[0].strip().strip('"') == body.name
    )


def _is_padding(statement: Statement, body: Body | None) -> bool:
    """Data and filler that no code runs into."""
    if statement.text[0] != "." and statement.text != "s_code_end":
        return False
    if body is None:
        return True
    is_labelled = bool(body.labels) and body.labels[-1].position == len(body.code)
    return bool(body.code) and ends_flow(body.code[-1].reading) and not is_labelled
