"""The steps of an inline assembly statement."""

import re
from collections.abc import Iterator

from amdgpu_ls.analysis.hazards import kinds
from amdgpu_ls.analysis.hazards.registers import SCALARS, VCC, Registers, registers_of
from amdgpu_ls.analysis.hazards.step import SELECTS_RESULT_HALF, Step, implied, unreadable
from amdgpu_ls.analysis.inline_asm import AsmInstruction, Assembly, Role
from amdgpu_ls.isa.opcodes import UNKNOWN, Opcode
from amdgpu_ls.isa.target import Target
from amdgpu_ls.isa.waits import Counter, Wait, decode_wait, is_wait

_NAME = "inline assembly"
_DPP_CONTROL = re.compile(r"quad_perm|row_(?!mask)|wave_|dpp8")
_SETTING = re.compile(r"(\w+):(\w+)")
_COUNT = re.compile(r"(?<![a-z_])(?:depctr_)?([a-z_]+)\((\d{1,3})\)")
_HARDWARE_REGISTER = re.compile(r"hwreg\(\s*(?:HW_REG_)?(\w+)")
_HARDWARE_REGISTERS = {"MODE": 1, "STATUS": 2, "TRAPSTS": 3}
_SELECTIONS = {"BYTE_0": 0, "BYTE_1": 1, "BYTE_2": 2, "BYTE_3": 3, "WORD_0": 4, "WORD_1": 5, "DWORD": 6}
_SETTING_NAMES = {"wait_vdst": "waitvdst", "wait_va_vdst": "waitvdst", "wait_vm_vsrc": "waitvsrc"}
_BUFFER_OPERANDS = ("vdata", "vaddr", "srsrc", "soffset")
_COUNTERS = {counter.value: counter for counter in Counter}


def assembly_steps(assembly: Assembly, target: Target) -> tuple[Step, ...]:
    """Its instructions, between two steps that hold the declared operands which none of them touches."""
    body = [_step(assembly, instruction, target) for instruction in assembly.instructions]
    inputs, outputs = (
        registers_of(
            part for each in assembly.operands if (each.role is Role.INPUT) is wanted for part in each.parts
        )
        for wanted in (True, False)
    )
    for step in body:
        inputs &= ~step.reads
        outputs &= ~step.writes
    start = Step(_NAME, UNKNOWN, target, kinds.ASM_START, 0, inputs, outputs, inputs, outputs)
    end = Step(_NAME, UNKNOWN, target, kinds.ASM_END, 0, results=outputs, writes=outputs)
    return (start, *body, end)


def _step(assembly: Assembly, instruction: AsmInstruction, target: Target) -> Step:
    opcode, words = instruction.opcode, instruction.operands
    # Branches inside the text are not followed, so nothing is known past one.
    if opcode is UNKNOWN or opcode.is_terminator or opcode.is_call or not instruction.is_certain:
        return unreadable(target)
    step = Step(instruction.mnemonic, opcode, target, kinds.kinds_of(opcode))
    step.numbers = dict(_settings(words))
    if any(map(_DPP_CONTROL.match, words)):
        step.kinds |= kinds.DPP
    if "dst_sel" in step.numbers:
        step.kinds |= kinds.SDWA
    if "lds" in step.numbers:
        step.kinds |= kinds.LOAD_INTO_LDS
    if _selects_high_result(opcode, words):
        step.numbers = {**step.numbers, "op_sel": 0, "src0_modifiers": SELECTS_RESULT_HALF}
    _add_registers(step, [registers_of(assembly.parts(word)) for word in words])
    if opcode.name == "S_NOP":
        count = _integer(assembly, words[0]) if words else None
        if count is None or count < 0:
            return unreadable(target)
        step.states = count + 1
    elif is_wait(opcode.name):
        if (wait := _wait(assembly, instruction, target)) is None:
            return unreadable(target)
        step.wait = wait
    return step


def _selects_high_result(opcode: Opcode, words: tuple[str, ...]) -> bool:
    """`op_sel` has an entry for each source, and then one for the result."""
    sources = sum(opcode.index_of(f"src{number}") is not None for number in range(3))
    selections = (re.findall("[01]", word) for word in words if word.startswith("op_sel:"))
    return not opcode.is_vop3p and any(each[sources:] == ["1"] for each in selections)


def _add_registers(step: Step, written: list[Registers]) -> None:
    opcode, wave_size = step.opcode, step.target.wave_size
    step.writes = implied(opcode.implicit_defs, wave_size)
    step.reads = implied(opcode.implicit_uses, wave_size)
    names, results = _operand_names(opcode, written)
    if step.kinds & kinds.LOAD_INTO_LDS:
        results = 0
    step.operands = {name: each for name, each in zip(names, written, strict=False) if each}
    for index, registers in enumerate(written):
        if index < results:
            step.results |= registers
        else:
            step.sources |= registers
    for slot in opcode.operands:
        if slot.name == "src2" and slot.tied_to is not None:
            step.operands = {**step.operands, "src2": step.results}
            step.sources |= step.results
    step.reads |= step.sources
    step.writes |= step.results
    if step.kinds & kinds.PERMLANE and results == 2:  # a swap reads both its results
        step.sources = step.reads = step.reads | step.results


def _operand_names(opcode: Opcode, written: list[Registers]) -> tuple[list[str], int]:
    """The names of the operands in the order that assembly has them, and how many are results."""
    if opcode.is_mubuf or opcode.is_mtbuf:
        return list(_BUFFER_OPERANDS), int(not opcode.may_store)
    slots = [
        slot for slot in opcode.operands if slot.tied_to is None and not slot.name.endswith("_modifiers")
    ]
    names, results = [slot.name for slot in slots], opcode.def_count
    if opcode.is_valu and "vcc" in opcode.implicit_defs and any(each & VCC for each in written[results:][:1]):
        return [*names[:results], "sdst", *names[results:]], results + 1
    if opcode.is_valu and "sdst" in names[:results]:
        place = names.index("sdst")
        is_left_out = len(written) == 2 if opcode.is_compare else not sum(written[place:][:1]) & SCALARS
        if is_left_out:
            return [*names[:place], *names[place + 1 :]], results - 1
    return names, results


def _settings(words: tuple[str, ...]) -> Iterator[tuple[str, int]]:
    """Modifiers such as `offset:4`, under the names and values that MIR has for them."""
    for word in words:
        if found := _SETTING.fullmatch(word):
            value = _SELECTIONS.get(found[2], _literal(found[2]))
            if value is not None:
                yield _SETTING_NAMES.get(found[1], found[1]), value
        elif found := _HARDWARE_REGISTER.match(word):
            if number := _HARDWARE_REGISTERS.get(found[1]) or _literal(found[1]):
                yield "simm16", number
        elif word in ("gds", "lds"):
            yield word, 1


def _wait(assembly: Assembly, instruction: AsmInstruction, target: Target) -> Wait | None:
    if counts := _COUNT.findall(" ".join(instruction.operands)):
        return {_COUNTERS[name]: int(count) for name, count in counts if name in _COUNTERS}
    operand = _integer(assembly, instruction.operands[-1]) if instruction.operands else None
    return None if operand is None else decode_wait(instruction.opcode.name, operand, target)


def _integer(assembly: Assembly, word: str) -> int | None:
    operand = assembly.operand(word)
    return operand.machine[0].value if operand and operand.machine else _literal(word)


def _literal(word: str) -> int | None:
    try:
        return int(word, 0)
    except ValueError:
        return None
