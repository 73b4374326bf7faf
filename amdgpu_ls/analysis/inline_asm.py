"""What inline assembly holds, in IR and MIR alike: its instructions, and what its `$N` operands stand for."""

import re
from dataclasses import dataclass
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

from amdgpu_ls.isa.immediates.inline_asm import asm_operand_flag
from amdgpu_ls.isa.opcodes import UNKNOWN, Opcode, opcode_for_mnemonic
from amdgpu_ls.isa.registers import register
from amdgpu_ls.machine.decoded import DecodedInstr
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.machine.operands import Operand, OperandKind
from amdgpu_ls.machine.registers import RegUnit
from amdgpu_ls.model.ir.instruction import IrInstruction
from amdgpu_ls.model.ir.instruction import Operand as IrOperand
from amdgpu_ls.syntax.names import unquoted

_COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)|(?:;|//|^[ \t]*#)[^\n]*", re.DOTALL | re.MULTILINE)
_STATEMENT = re.compile(r"\s*(?P<labels>(?:(?:\$\{:\w+\}|[\w.$])++:\s*)*+)(?P<mnemonic>[\w.]*)(?P<rest>.*)")
_WORD = re.compile(r"(?:\[[^\]]{0,200}+\]|\([^)]{0,200}+\)|\{[^}]{0,200}+\}|[^\s,])+")
_REFERENCE = re.compile(r"(?<!\$)\$\{?(\d{1,4})")
_NUMBERED = re.compile(r"(v|s|a|acc|ttmp)(?:(\d{1,4})|\[\s*(\d{1,4})\s*(?::\s*(\d{1,4})\s*)?\])")
_DECORATED = re.compile(r"(?:[-|]|neg\(|abs\(|sext\()*(.*?)(\.[lh])?[|)]{0,8}")
_FILES = {"v": "vgpr", "s": "sgpr", "a": "agpr", "acc": "agpr", "ttmp": "ttmp"}
_OPENS_UNCERTAIN = re.compile(r"\.(?:if\w*|macro)")


class AsmInstruction(NamedTuple):
    mnemonic: str
    """In lower case. A directive keeps its dot."""
    opcode: Opcode
    """`UNKNOWN` for a directive or a macro. A VALU has its `_e64` form, whose defs lead `operands`."""
    operands: tuple[str, ...]
    """As written, and then modifiers such as `offset:4` and `vmcnt(0)`."""
    has_label: bool = False
    is_certain: bool = True
    """False inside `.if` or `.macro`, where it may never be assembled."""

    @property
    def text(self) -> str:
        return f"{self.mnemonic} {', '.join(self.operands)}".rstrip()


class Role(Enum):
    OUTPUT = auto()
    INPUT = auto()
    CLOBBER = auto()


@dataclass(frozen=True, slots=True)
class AsmOperand:
    role: Role
    constraint: str
    """In IR the code without `=`, `&`, `*` and `~`: `s`, `{v[0:1]}`, `0`. In MIR the class, or ""."""
    parts: tuple[RegUnit, ...] = ()
    """Its registers: in IR those that the constraint names, and in MIR those of `machine`."""
    tied_to: int | None = None
    """The output that shares this input's register."""
    value: IrOperand | None = None
    """In IR, the call's argument."""
    machine: tuple[Operand, ...] = ()
    """In MIR, the operands after its flag word."""


@dataclass(frozen=True, slots=True)
class Assembly:
    instructions: tuple[AsmInstruction, ...]
    operands: tuple[AsmOperand, ...]
    """`$N` is `operands[N]`."""

    def operand(self, word: str) -> AsmOperand | None:
        """What a word such as `$1`, `${1:x}` or `-$1` refers to."""
        found = _REFERENCE.search(word)
        return self.operands[int(found[1])] if found and int(found[1]) < len(self.operands) else None

    def parts(self, word: str) -> tuple[RegUnit, ...]:
        """The registers that a word of an instruction names, directly or through `$N`."""
        operand = self.operand(word)
        return operand.parts if operand else named_registers(word)

    def declares_write(self, key: str) -> bool:
        """Whether an output or a clobber covers a 32-bit part such as `$scc`."""
        written = (operand for operand in self.operands if operand.role is not Role.INPUT)
        return any(name == key for operand in written for name, _ in operand.parts)


def read_assembly(instruction: IrInstruction | MachineInstr | DecodedInstr) -> Assembly | None:
    """None for anything but inline assembly."""
    if isinstance(instruction, IrInstruction):
        if (asm := instruction.asm) is None:
            return None
        text, constraints = unquoted(f'"{asm.text}"'), unquoted(f'"{asm.constraints}"')
        return Assembly(read_instructions(text), _ir_operands(constraints, instruction.arguments))
    operands = instruction.operands
    if not (instruction.is_inline_asm and operands and operands[0].kind is OperandKind.STRING):
        return None
    return Assembly(read_instructions(operands[0].name), _mir_operands(operands[2:]))


@lru_cache(maxsize=1024)
def read_instructions(text: str) -> tuple[AsmInstruction, ...]:
    """One to a line, as `;` starts a comment in AMDGPU assembly. A dual instruction gives both halves."""
    instructions = []
    depth, has_label = 0, False
    for line in re.split(r"[\r\n]|\s::\s", _COMMENT.sub(" ", text)):
        found = _STATEMENT.match(line)
        assert found  # every part of the pattern is optional
        mnemonic, has_label = found["mnemonic"].lower(), has_label or bool(found["labels"])
        if not mnemonic or found["rest"].lstrip().startswith("="):
            continue
        depth += bool(_OPENS_UNCERTAIN.fullmatch(mnemonic)) - (mnemonic in (".endif", ".endm", ".endmacro"))
        opcode = opcode_for_mnemonic(mnemonic.replace("v_dual_", "v_")) or opcode_for_mnemonic(mnemonic)
        operands = tuple(_WORD.findall(found["rest"]))
        instructions.append(AsmInstruction(mnemonic, opcode or UNKNOWN, operands, has_label, depth <= 0))
        has_label = False
    return tuple(instructions)


def named_registers(word: str) -> tuple[RegUnit, ...]:
    """The parts of a register as assembly and constraints spell it: `v1`, `s[4:5]`, `-|v0.l|`, `vcc`."""
    bare = _DECORATED.fullmatch(word.lower())
    if not bare:
        return ()
    if found := _NUMBERED.fullmatch(bare[1]):
        first = int(found[2] or found[3])
        halves = {".l": 1, ".h": 2}.get(bare[2], 3)
        return tuple((f"${_FILES[found[1]]}{n}", halves) for n in range(first, int(found[4] or first) + 1))
    named = register(bare[1]) if bare[1].isidentifier() else None
    return named.parts if named else ()


def _ir_operands(constraints: str, arguments: tuple[IrOperand, ...]) -> tuple[AsmOperand, ...]:
    operands = []
    remaining = iter(arguments)
    for written in filter(None, map(str.strip, constraints.split(","))):
        code = written.lstrip("=~&*%!")
        role = {"=": Role.OUTPUT, "~": Role.CLOBBER}.get(written[0], Role.INPUT)
        takes_argument = written.startswith("=*") or (role is Role.INPUT and written[0] != "!")
        operands.append(
            AsmOperand(
                role,
                code,
                named_registers(code[1:-1]) if code.startswith("{") else (),
                int(code) if re.fullmatch("[0-9]{1,4}", code) else None,
                next(remaining, None) if takes_argument else None,
            )
        )
    return tuple(operands)


def _mir_operands(rest: tuple[Operand, ...]) -> tuple[AsmOperand, ...]:
    operands = []
    index = 0
    while index < len(rest) and (flag := _flag_word(rest[index])):
        kind, count, tied_to, constraint = flag
        machine = rest[index + 1 : index + 1 + count]
        role = Role.CLOBBER if kind == "clobber" else Role.OUTPUT if kind.startswith("regdef") else Role.INPUT
        parts = tuple(part for operand in machine for part in operand.registers)
        operands.append(AsmOperand(role, constraint, parts, tied_to, machine=machine))
        index += 1 + count
    return tuple(operands)


def _flag_word(operand: Operand) -> tuple[str, int, int | None, str] | None:
    """A group's kind, size, tie and class, from its number or from a newer LLVM's spelling of it."""
    if operand.kind is OperandKind.INLINE_ASM_FLAGS:
        found = re.match(r"([-\w]+)(?:\s*:\s*(\w+))?(?:.*tiedto\s*:\s*\$(\d{1,4}))?", operand.text)
        return found and (found[1], 1, int(found[3]) if found[3] else None, found[2] or "")
    if operand.kind is OperandKind.IMMEDIATE and (flag := asm_operand_flag(operand.value or 0)):
        return flag.kind, flag.operand_count, flag.tied_to, flag.constraint or ""
    return None
