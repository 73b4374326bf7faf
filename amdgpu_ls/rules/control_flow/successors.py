"""Whether a machine block's `successors:` line matches its branches."""

from collections.abc import Iterator

from amdgpu_ls.isa.opcodes import UNKNOWN
from amdgpu_ls.machine.function import MachineBlock
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.machine.operands import OperandKind
from amdgpu_ls.memo import analysis
from amdgpu_ls.passes.rewrite import Rewrite
from amdgpu_ls.readers.mir.function import MirFunction
from amdgpu_ls.rules.finding import Finding, Fix, Safety
from amdgpu_ls.syntax.mir.parser import number_in
from amdgpu_ls.text.span import Span

_CONDITIONAL = ("S_CBRANCH_SCC", "S_CBRANCH_VCC", "S_CBRANCH_EXEC")
_OTHER_WAYS_IN = {"landing-pad", "inlineasm-br-indirect-target", "ehfunclet-entry"}


def successor_faults(function: MirFunction, block: MachineBlock) -> Iterator[Finding]:
    branches = _plain_branches(block)
    if branches is None:
        return
    header, blocks = function.headers[block], function.blocks_by_name
    targets = {each.operands[0].name: each for each in reversed(branches)}
    listed = [(f"bb.{number_in(name)}", span) for name, span in header.successors or ()]
    if not blocks.keys() >= {*targets, *(name for name, _ in listed)}:
        return
    following = function.blocks[block.index + 1].name if block.index + 1 < len(function.blocks) else None
    falls_through = not branches or branches[-1].name != "S_BRANCH"
    if branches and falls_through and following is None:
        yield Finding(
            branches[-1], "when this branch is not taken, the code runs off the end of the function"
        )
    if header.successors_span is None:
        return
    allowed = {*targets, following} if falls_through and following else set(targets)
    missing = [name for name in allowed if branches and name not in dict(listed)]
    stray = list(_stray(function, listed, allowed))
    right = [name for name in dict.fromkeys([*dict(listed), *sorted(missing)]) if name in allowed]
    fix = _relisting(function, header.successors_span, right) if missing or stray else None
    for name in sorted(missing):
        branch, related = targets.get(name), [(header.successors_span, "the successors are listed here")]
        how = "branches to" if branch else "falls through to"
        message = f"this {how} `%{name}`, which is not among the block's successors"
        yield Finding(branch or branches[-1], message, related=related, fix=fix)
    if not missing:
        yield from (Finding(span, message, fix=fix) for span, message in stray)


@analysis
def possible_ends(block: MachineBlock) -> list[MachineInstr]:
    """Its terminators, and what else may leave it."""
    code = block.instructions
    return [
        each
        for each in code
        if each.opcode.is_terminator or each.opcode is UNKNOWN or each.name == "INLINEASM_BR"
    ]


def _plain_branches(block: MachineBlock) -> list[MachineInstr] | None:
    """The branches that end it. None if it may leave in another way, as through `SI_IF` or a return."""
    branches: list[MachineInstr] = []
    for instruction in possible_ends(block):
        if not instruction.is_known or instruction.name == "INLINEASM_BR":
            return None
        if instruction.is_term_variant and not branches:
            continue
        is_plain = instruction.name == "S_BRANCH" or (
            instruction.name.startswith(_CONDITIONAL) and not branches
        )
        operands = instruction.operands
        if not is_plain or instruction.bundle or not operands or operands[0].kind is not OperandKind.BLOCK:
            return None
        branches.append(instruction)
        if instruction.name == "S_BRANCH":
            break
    return branches


def _stray(
    function: MirFunction, listed: list[tuple[str, Span]], allowed: set[str]
) -> Iterator[tuple[Span, str]]:
    seen = set()
    for name, span in listed:
        if name in seen:
            yield span, f"`%{name}` is listed twice"
        elif name not in allowed and not _has_other_way_in(function, name):
            yield span, f"this block neither branches nor falls through to `%{name}`"
        seen.add(name)


def _has_other_way_in(function: MirFunction, name: str) -> bool:
    return not _OTHER_WAYS_IN.isdisjoint(function.headers[function.blocks_by_name[name]].attributes)


def _relisting(function: MirFunction, line: Span, names: list[str]) -> Fix | None:
    """Entries that stay keep their spelling and their weights."""
    written = function.lines[line.line].partition(":")[2].split(",")
    kept = {f"bb.{number_in(entry)}": entry.strip() for entry in reversed(written) if entry.strip()}
    names = [*names, *(name for name in kept if name not in names and _has_other_way_in(function, name))]
    rewrite = Rewrite()
    rewrite.replace(line, f"successors: {', '.join(kept.get(name, f'%{name}') for name in names)}".rstrip())
    return Fix("List the successors that the branches have", rewrite, Safety.GUESS)
