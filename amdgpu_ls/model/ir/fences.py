"""The release fences that late MIR no longer shows, read from the IR function that llc's output embeds.

The public functions are queries for `ModuleView.ask`.
"""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from amdgpu_ls.memo import analysis
from amdgpu_ls.model.ir.function import IrBlock
from amdgpu_ls.model.ir.instruction import IrInstruction
from amdgpu_ls.model.ir.reader import read_ir_function
from amdgpu_ls.model.module import Module
from amdgpu_ls.syntax.section import Kind, Section

RELEASING = ("release", "acq_rel", "seq_cst")
_BARRIER = re.compile(r"llvm\.amdgcn\.s\.barrier(\.signal(\.\w+)?)?")
_MEMORY_OPCODES = ("load", "store", "atomicrmw", "cmpxchg", "call", "invoke", "callbr")
_TOUCHES_NO_MEMORY = re.compile(
    r"llvm\.(dbg\.|assume|amdgcn\.(s\.wait|s\.setprio|s\.nop|sched\.|wave\.barrier|iglp|work(item|group)\.id))"
)
_MMRA = re.compile(r"!mmra\s+(![0-9]+)")
_SPACE_TAG = re.compile(r'!"amdgpu-(?:synchronize-)?as"\s*,\s*!"(\w+)"')


class Release(NamedTuple):
    scope: str
    """As IR spells it, with any `one-as`."""
    spaces: frozenset[str] = frozenset()
    """Those that it is limited to, of `global` and `local`. Empty for all."""


class Fences(NamedTuple):
    """For each instruction that signals to other waves, the fences above it with no memory access between."""

    at_barriers: Mapping[str, Sequence[Sequence[Release]]]
    """By the name of their block, in order."""
    at_atomics: Mapping[str, Sequence[Sequence[Release]]]
    """By the name of the pointer that they write through."""


class _Signal(NamedTuple):
    instruction: IrInstruction
    fences: tuple[IrInstruction, ...]


def fences_in(module: Module, function_name: str) -> Fences:
    at_barriers: dict[str, list[list[Release]]] = {}
    at_atomics: dict[str, list[list[Release]]] = {}
    section = _ir_section(module, function_name)
    for instruction, fences in _signals(section) if section else ():
        releases = [Release(fence.syncscope, spaces_of(fence, module)) for fence in fences]
        if pointer := instruction.pointer:
            at_atomics.setdefault(pointer.name, []).append(releases)
        else:
            at_barriers.setdefault(instruction.block.name, []).append(releases)
    return Fences(at_barriers, at_atomics)


def _ir_section(module: Module, name: str) -> Section | None:
    site = module.site("@" + name)
    return site.section if site and site.section.kind is Kind.IR_FUNCTION else None


@analysis
def _signals(section: Section) -> list[_Signal]:
    if not any("fence" in line for line in section.code.lines):
        return []
    function = read_ir_function(section.code.lines)
    signals = []
    at_end: dict[IrBlock, tuple[IrInstruction, ...]] = {}
    for block in function.blocks if not function.problems else ():
        fences = at_end.get(block.predecessors[0], ()) if len(block.predecessors) == 1 else ()
        for instruction in block.instructions:
            if instruction.opcode == "fence":
                fences += (instruction,) if instruction.ordering in RELEASING else ()
            elif _BARRIER.fullmatch(instruction.callee_name):
                signals.append(_Signal(instruction, fences))
            elif instruction.opcode in _MEMORY_OPCODES and not _TOUCHES_NO_MEMORY.match(
                instruction.callee_name
            ):
                if instruction.ordering and instruction.opcode != "load":
                    signals.append(_Signal(instruction, fences))
                fences = ()
        at_end[block] = fences
    return signals


def spaces_of(fence: IrInstruction, module: Module) -> frozenset[str]:
    """Its `!mmra` node is one tag, or a list of tags."""

    def text_of(symbol: str) -> str:
        declaration = module.declaration(symbol)
        return declaration.text.partition("=")[2] if declaration else ""

    annotation = _MMRA.search(fence.text)
    node = text_of(annotation[1]) if annotation else ""
    tags = [node, *map(text_of, re.findall(r"![0-9]+", node))]
    return frozenset(space for tag in tags for space in _SPACE_TAG.findall(tag)) & {"global", "local"}
