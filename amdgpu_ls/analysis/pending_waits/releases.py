"""What a release must wait for, and which barriers follow a release fence.

Late MIR shows no fences, so that evidence comes from the IR function that llc's output embeds.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import reduce
from operator import and_
from typing import NamedTuple

from amdgpu_ls.analysis.control_flow import instructions_before
from amdgpu_ls.analysis.pending_waits.operations import FLAT_SPACE, LDS_SPACE, Trait, is_shared
from amdgpu_ls.memo import remembered
from amdgpu_ls.model.ir.function import read_ir_function
from amdgpu_ls.model.ir.instruction import IrInstruction
from amdgpu_ls.model.mir.function import MirBlock
from amdgpu_ls.model.mir.instruction import MirInstruction
from amdgpu_ls.model.module import Module
from amdgpu_ls.model.subject import MirSubject
from amdgpu_ls.syntax.names import unquoted
from amdgpu_ls.syntax.section import Kind, Section

RELEASING = ("release", "acq_rel", "seq_cst")
ACQUIRING = ("acquire", "acq_rel", "seq_cst")
_WIDE_SCOPES = ("", "agent", "cluster")
_IR_BARRIER = re.compile(r"llvm\.amdgcn\.s\.barrier(\.signal(\.\w+)?)?")
_IR_ORDERING_ONLY = re.compile(
    r"llvm\.(dbg\.|assume|amdgcn\.(s\.wait|s\.setprio|s\.nop|sched\.|wave\.barrier|iglp|work(item|group)\.id))"
)
_IR_MEMORY = ("load", "store", "atomicrmw", "cmpxchg", "call", "invoke", "callbr")
_IR_RELEASE = re.compile(r" (?:release|acq_rel|seq_cst)\b")
_MMRA = re.compile(r"!mmra\s+(![0-9]+)")
_SPACE_TAG = re.compile(r'!"amdgpu-(?:synchronize-)?as"\s*,\s*!"(\w+)"')


class Release(NamedTuple):
    scope: str
    """As IR spells it, with any `one-as`."""
    spaces: frozenset[str] = frozenset()
    """Those that it is limited to, of `global` and `local`. Empty for all."""


class _Fence(NamedTuple):
    scope: str
    annotation: str


def is_barrier(opcode_name: str) -> bool:
    return opcode_name == "S_BARRIER" or opcode_name.startswith("S_BARRIER_SIGNAL")


def released_by(release: Release, subject: MirSubject) -> Trait:
    """The kinds of operation that must have finished."""
    target, scope = subject.target, release.scope.removesuffix("one-as").removesuffix("-")
    if scope not in _WIDE_SCOPES and (scope != "workgroup" or _fits_one_wave(subject)):
        return Trait.NONE
    # Waves that run on one compute unit share a cache, and see each other's global accesses in order.
    spans_units = target.has("tgsplit") or ((target.generation or 0) >= 10 and not target.has("cumode"))
    traits = Trait.NONE
    if (scope in _WIDE_SCOPES or spans_units) and release.spaces != {"local"}:
        traits |= Trait.GLOBAL | Trait.WRITE_BACK
    # LDS is in order for all waves, so it needs a wait only to be ordered with something else.
    if scope == release.scope and release.spaces != {"global"}:
        traits |= Trait.LDS | Trait.FILLS_LDS
    return traits


def release_of(instruction: MirInstruction) -> Release | None:
    """Of a store or an atomic, from its memory operand."""
    if len(instruction.memory) != 1:
        return None
    (access,) = instruction.memory
    if not access.stores or access.ordering not in RELEASING:
        return None
    if access.address_space in (FLAT_SPACE, 1):
        return Release(access.scope)
    # Nothing outside the workgroup can see LDS, and `one-as` orders it with nothing else.
    if access.address_space == LDS_SPACE and access.scope in (*_WIDE_SCOPES, "workgroup"):
        return Release("workgroup")
    return None


@remembered
def fenced_barriers(subject: MirSubject) -> Mapping[MirInstruction, Trait]:
    """What the fence above each barrier releases. A barrier that cannot be traced gets what all share."""
    function = subject.function
    in_ir = {
        block: [_union(released_by(release, subject) for release in releases) for releases in barriers]
        for block, barriers in subject.module.ask(_releases_at_barriers, function.name).items()
    }
    if not in_ir:
        return {}
    shared = reduce(and_, (traits for barriers in in_ir.values() for traits in barriers))
    in_mir = defaultdict(list)
    for instruction in function.instructions:
        if is_barrier(instruction.name):
            in_mir[_ir_block_of(subject, instruction.block)].append(instruction)
    found: dict[MirInstruction, Trait] = {}
    for block, barriers in in_mir.items():
        is_traced = len(in_ir.get(block, ())) == len(barriers)
        found.update(zip(barriers, in_ir[block] if is_traced else [shared] * len(barriers), strict=True))
    return found


def is_idle_write_back(subject: MirSubject, write_back: MirInstruction) -> bool:
    """Whether llc wrote it for a release, as it does for all, with no write in sight for it to publish."""
    return subject.module.ask(_has_release, subject.function.name) and not any(
        map(_may_leave_writes, instructions_before(write_back))
    )


def _may_leave_writes(instruction: MirInstruction) -> bool:
    """A release also passes on the writes of the waves that this one has synchronised with."""
    opcode = instruction.opcode
    if opcode.is_vmem:
        return (opcode.may_store and is_shared(instruction)) or any(
            access.ordering for access in instruction.memory
        )
    is_opaque = opcode.is_call or instruction.is_inline_asm or not instruction.is_known
    return is_opaque or is_barrier(instruction.name) or any(each.ordering for each in instruction.memory)


def _ir_section(module: Module, name: str) -> Section | None:
    site = module.site("@" + name)
    return site.section if site and site.section.kind is Kind.IR_FUNCTION else None


def _has_release(module: Module, name: str) -> bool:
    section = _ir_section(module, name)
    return section is not None and any(map(_IR_RELEASE.search, section.code.lines))


def _union(traits: Iterable[Trait]) -> Trait:
    return reduce(Trait.__or__, traits, Trait.NONE)


def _fits_one_wave(subject: MirSubject) -> bool:
    largest = re.fullmatch(r"\d+,\s*(\d{1,5})", subject.attributes.get("amdgpu-flat-work-group-size", ""))
    return bool(largest and int(largest[1]) <= (subject.target.wave_size or 64))


def _ir_block_of(subject: MirSubject, block: MirBlock) -> str:
    header = subject.function.headers[block]
    mentioned = (name.removeprefix("%ir-block.") for name, _ in header.mentions)
    return header.ir_name or unquoted(next(mentioned, ""))


def _releases_at_barriers(module: Module, name: str) -> dict[str, list[list[Release]]]:
    if (section := _ir_section(module, name)) is None:
        return {}
    return {
        block: [[Release(f.scope, _spaces_in(module, f.annotation)) for f in fences] for fences in barriers]
        for block, barriers in _fences_at_barriers(section).items()
    }


@remembered
def _fences_at_barriers(section: Section) -> dict[str, list[list[_Fence]]]:
    """For each barrier of each block, the release fences above it with no memory access between."""
    if not any("fence" in line for line in section.code.lines):
        return {}
    function = read_ir_function(section.code.lines)
    found: dict[str, list[list[_Fence]]] = {}
    for block in function.blocks if not function.problems else ():
        fences: list[_Fence] = []
        for instruction in block.instructions:
            if instruction.opcode == "fence" and instruction.ordering in RELEASING:
                annotation = _MMRA.search(instruction.text)
                fences.append(_Fence(instruction.syncscope, annotation[1] if annotation else ""))
            elif _IR_BARRIER.fullmatch(instruction.callee_name):
                found.setdefault(block.name, []).append(list(fences))
            elif _may_access_memory(instruction):
                fences = []
    return found


def _may_access_memory(instruction: IrInstruction) -> bool:
    return instruction.opcode in _IR_MEMORY and not _IR_ORDERING_ONLY.match(instruction.callee_name)


def _spaces_in(module: Module, annotation: str) -> frozenset[str]:
    """An `!mmra` node is one tag, or a list of tags."""

    def text_of(symbol: str) -> str:
        declaration = module.declaration(symbol) if symbol else None
        return declaration.text.partition("=")[2] if declaration else ""

    node = text_of(annotation)
    tags = [node, *map(text_of, re.findall(r"![0-9]+", node))]
    return frozenset(space for tag in tags for space in _SPACE_TAG.findall(tag)) & {"global", "local"}
