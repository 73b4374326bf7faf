"""The waits and the memory instructions inside inline assembly."""

import re
from typing import NamedTuple

from amdgpu_ls.analysis.inline_asm import AsmInstruction, Assembly
from amdgpu_ls.analysis.waitcnt.operations import (
    Operation,
    Stream,
    Trait,
    counter_on,
    is_counted,
    is_generic_flat,
    noun_for,
    return_path,
    vector_counter,
)
from amdgpu_ls.isa.opcodes import UNKNOWN
from amdgpu_ls.isa.target import Target
from amdgpu_ls.isa.waits import Counter, Wait, decode_wait, is_wait, merge_waits, wait_limits
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.machine.registers import RegUnit

DRAIN_ALL: Wait = dict.fromkeys(Counter, 0)
_NAMED_COUNT = re.compile(r"(?<![a-z])([a-z]+cnt)(?:_sat)?\s*\(([^()]*)\)")
_NUMBER = re.compile(r"0x[0-9a-f]{1,8}|0|[1-9][0-9]{0,8}")
_RETURNS_OLD_VALUE = re.compile(r"glc|sc0|th:TH_ATOMIC_\w*RETURN")
_HARMLESS_DIRECTIVES = (".p2align", ".align", ".loc", ".if", ".else", ".endif", ".set", ".equ")


class Access(NamedTuple):
    word: str
    parts: tuple[RegUnit, ...]
    is_write: bool


def is_transparent(assembly: Assembly) -> bool:
    """Whether it is a straight run of known instructions, so that it can be followed one by one."""
    return all(
        each.is_certain
        and not (each.has_label or each.opcode.is_terminator or _is_opaque(each))
        and not each.mnemonic.startswith(".")
        for each in assembly.instructions
    )


def all_waits(assembly: Assembly, target: Target) -> Wait:
    """For assembly that is not followed: whatever it may wait for. A macro or a call may wait for all."""
    if any(map(_is_opaque, assembly.instructions)):
        return DRAIN_ALL
    return merge_waits(*(wait_in(each, assembly, target) for each in assembly.instructions))


def wait_in(statement: AsmInstruction, assembly: Assembly, target: Target) -> Wait:
    """A count that cannot be read is taken for zero."""
    name = statement.mnemonic.upper()
    if not is_wait(name):
        return {}
    if is_idle_wait(name, target):
        return DRAIN_ALL
    limits = wait_limits(name, target)
    if named := dict(_NAMED_COUNT.findall(" ".join(statement.operands).lower())):
        counts = {each: _number(named[each.value], assembly) or 0 for each in limits if each.value in named}
        return {counter: count for counter, count in counts.items() if count < limits[counter]}
    *before, last = statement.operands or ("",)
    number = _number(last, assembly) if before in ([], ["null"]) else None
    wait = None if number is None else decode_wait(name, number, target)
    return dict.fromkeys(limits, 0) if wait is None else wait


def is_idle_wait(opcode_name: str, target: Target) -> bool:
    """gfx12 has no use for `S_WAITCNT`'s fields, and waits for everything."""
    return opcode_name == "S_WAIT_IDLE" or (opcode_name == "S_WAITCNT" and (target.generation or 0) >= 12)


def accesses_in(statement: AsmInstruction, assembly: Assembly) -> list[Access]:
    written = _result_count(statement)
    accesses = (Access(word, assembly.parts(word), i < written) for i, word in enumerate(statement.operands))
    return [access for access in accesses if access.parts]


def operations_in(
    statement: AsmInstruction, assembly: Assembly, instruction: MachineInstr, target: Target
) -> list[Operation]:
    opcode, traits = statement.opcode, Trait.IN_ASSEMBLY
    if not is_counted(opcode):
        return []
    results = tuple(
        part for word in statement.operands[: _result_count(statement)] for part in assembly.parts(word)
    )
    counts = []
    if opcode.is_vmem:
        traits |= return_path(opcode)
        is_store = not results and "load" not in statement.mnemonic and "_inv" not in statement.mnemonic
        counts.append((vector_counter(opcode, target, is_store), Stream.VMEM))
    if opcode.is_ds or is_generic_flat(opcode):
        counts.append((counter_on(target, Counter.DS), Stream.LDS))
    if opcode.is_smrd:
        counts.append((counter_on(target, Counter.KM), Stream.UNORDERED))
    noun = f"{noun_for(opcode)} in inline assembly"
    # Through a flat pointer only one of the two counters is known to matter, and the author may know which.
    if len(counts) > 1:
        results = ()
    return [Operation(instruction, counter, stream, noun, traits, results) for counter, stream in counts]


def _result_count(statement: AsmInstruction) -> int:
    """One mnemonic stands for an atomic with and without a result, and for a load into VGPRs or LDS."""
    if "lds" in statement.operands or "_lds" in statement.mnemonic:
        return 0
    if "atomic" in statement.mnemonic and not statement.opcode.is_ds:
        return int(any(map(_RETURNS_OLD_VALUE.fullmatch, statement.operands)))
    if statement.opcode.is_vmem and "load" in statement.mnemonic:
        return 1
    return statement.opcode.def_count


def _is_opaque(statement: AsmInstruction) -> bool:
    if statement.mnemonic.startswith(("s_swappc", "s_call", "s_setpc")):
        return True
    is_known = statement.opcode is not UNKNOWN or is_wait(statement.mnemonic.upper())
    return not is_known and not statement.mnemonic.startswith(_HARMLESS_DIRECTIVES)


def _number(word: str, assembly: Assembly) -> int | None:
    word = word.strip().lower()
    if re.fullmatch(r"\$\d+|\$\{\d+(:\w)?\}", word) and (operand := assembly.operand(word)):
        value = operand.machine[0].value if operand.machine else None
        return value if value is None or value >= 0 else None
    return int(word, 0) if _NUMBER.fullmatch(word) else None
