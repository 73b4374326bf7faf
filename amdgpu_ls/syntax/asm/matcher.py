"""Fits an instruction's words to one form of its mnemonic."""

import re
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import TypeAlias

from amdgpu_ls.isa import families
from amdgpu_ls.isa.mnemonics import Field, Form
from amdgpu_ls.isa.opcodes import OperandInfo, OperandType
from amdgpu_ls.isa.registers import Register, register
from amdgpu_ls.isa.target import Target
from amdgpu_ls.syntax.asm.controls import CONTROLS, SIXTEEN_BITS, attribute
from amdgpu_ls.syntax.asm.expressions import evaluate, integer, signed
from amdgpu_ls.syntax.asm.modifiers import Setting, default, read_modifier
from amdgpu_ls.syntax.asm.sources import OP_SEL, OP_SEL_HI, SEXT, folded, read_source, source_value
from amdgpu_ls.syntax.asm.values import MisfitError, Placeholder, Symbol, Value
from amdgpu_ls.syntax.asm.words import items

_Given: TypeAlias = tuple[int, Value, bool]
"""An operand, its value, and whether that is to be added to the source modifiers that it has."""

_MOST_REMEMBERED = 4096
_OLD_VALUES = ("old", "vdst_in")  # of the result, also where LLVM leaves them untied
_MICROCODE = re.compile(r"UC_VERSION_(\w+)")
_MICROCODE_VERSIONS = {
    "GFX7": 0,
    "GFX10": 4,
    "GFX11": 6,
    "GFX12": 9,
    "W64_BIT": 1 << 13,
    "W32_BIT": 1 << 14,
    "MDP_BIT": 1 << 15,
}


class Misfit(Exception):  # noqa: N818
    """Why a form does not fit. The form that got furthest has the most helpful reason."""

    def __init__(self, progress: int, word: str | None, message: str) -> None:
        self.progress, self.word, self.message = progress, word, message


class Matcher:
    """A form on one target. Lines seldom repeat but their words do, so it remembers what each word gave."""

    def __init__(self, form: Form, fields: Sequence[Field], target: Target) -> None:
        self.form, self.fields, self.opcode, self._target = form, fields, form.opcode, target
        slots = self.opcode.operands
        written = {index for field in fields for index in field.operands}
        ties = [(use, slot.tied_to) for use, slot in enumerate(slots) if slot.tied_to is not None]
        ties += [
            (use, 0) for use, slot in enumerate(slots) if slot.name in _OLD_VALUES and slot.tied_to is None
        ]
        self._equal = [tie for tie in ties if written.issuperset(tie)]
        self.copies = [
            (a, b) for tie in ties for a, b in (tie, tie[::-1]) if a not in written and b in written
        ]
        """Each operand that is not written, and the one that it is tied to."""
        self._vcc = "vcc_lo" if target.wave_size == 32 else "vcc"
        self._defaults: list[Value] = [
            register(self._vcc) if slot.name == "sdst" else default(self.opcode, slot.name) for slot in slots
        ]
        self._readings: list[dict[str, tuple[_Given, ...]]] = [{} for _ in fields]
        self._starts: dict[tuple[str, ...], list[Value]] = {}
        self._has_halves = any(_is_half(slot, target) for slot in slots)

    def match(self, words: Sequence[str], modifiers: tuple[str, ...]) -> list[Value]:
        """There is a word for each field."""
        readings: list[_Given] = []
        for position, (known, word) in enumerate(zip(self._readings, words, strict=True)):
            if (reading := known.get(word)) is None:
                reading = self._learn(position, word)
            readings += reading
        if (start := self._starts.get(modifiers)) is None:
            start = self._start(modifiers)
        values = start.copy()
        for index, value, is_modifier in readings:
            values[index] = _bits(value) | _bits(values[index]) if is_modifier else value
        for use, result in self._equal:
            if values[use] != values[result]:
                raise Misfit(len(words), None, "the result and the accumulator must be the same register")
        for index, source in self.copies:
            values[index] = values[source]
        if self._has_halves:
            self._settle_halves(values)
        if self.opcode.is_exp:
            self._enable_exports(values)
        return values

    def settings(self, modifier: str) -> list[Setting]:
        if modifier in self.form.flags:
            return []
        settings = read_modifier(modifier, self.opcode, self._target)
        if any(setting.operand in field.operands for setting in settings for field in self.form.fields):
            raise MisfitError("an operand already gives this")
        return settings

    def _learn(self, position: int, word: str) -> tuple[_Given, ...]:
        try:
            reading = _read_field(self.form, self.fields[position], word, self._target)
        except MisfitError as error:
            raise Misfit(position, word, str(error)) from None
        if len(self._readings[position]) < _MOST_REMEMBERED:
            self._readings[position][word] = reading
        return reading

    def _start(self, modifiers: tuple[str, ...]) -> list[Value]:
        """The operands, but for those that the fields give."""
        values, progress = self._defaults.copy(), len(self.fields)
        taken: dict[int, int] = {}
        for count, word in enumerate(modifiers):
            try:
                for index, bits, mask in self.settings(word):
                    if taken.get(index, 0) & mask:
                        raise MisfitError("an earlier modifier already sets this")
                    taken[index] = taken.get(index, 0) | mask
                    values[index] = _bits(values[index]) & ~mask | bits
            except MisfitError as error:
                is_near = self.form.flags.issubset(modifiers)
                raise Misfit(progress + is_near * (count + 1), word, str(error)) from None
        if missing := self._missing(modifiers, values, taken):
            raise Misfit(progress, None, f"with these operands, this instruction needs {missing}")
        if len(self._starts) < _MOST_REMEMBERED:
            self._starts[modifiers] = values
        return values

    def _missing(
        self, modifiers: Sequence[str], values: Sequence[Value], taken: dict[int, int]
    ) -> str | None:
        if flags := self.form.flags.difference(modifiers):
            return " and ".join(f"`{flag}`" for flag in sorted(flags))
        for name, what in (("dpp_ctrl", "a DPP control"), ("dpp8", "`dpp8`"), ("dim", "`dim`")):
            if (index := self.opcode.index_of(name)) is not None and index not in taken:
                return what
        policy = self.opcode.index_of("cpol")
        if policy is None or not (self.opcode.is_atomic_ret or self.opcode.is_atomic_no_ret):
            return None
        if bool(_bits(values[policy]) & 1) == self.opcode.is_atomic_ret:
            return None
        target = self._target
        bit = "th:TH_ATOMIC_RETURN" if (target.generation or 0) >= 12 else "glc"
        bit = "sc0" if target.has("gfx940-insts") and not self.opcode.is_smrd else bit
        return f"`{bit}`" if self.opcode.is_atomic_ret else f"a result for `{bit}`"

    def _settle_halves(self, values: list[Value]) -> None:
        """In MIR, `v0.h` says it all. The disassembler says it again with `op_sel`."""
        for index, slot in enumerate(self.opcode.operands):
            half, is_result = values[index], slot.name == "vdst"
            holder = self.opcode.index_of("src0_modifiers" if is_result else f"{slot.name}_modifiers")
            if holder is None or not isinstance(half, Register | Placeholder) or self.opcode.is_vop3p:
                continue
            if (half.like if isinstance(half, Placeholder) else half).bits == 16:
                bit = OP_SEL_HI if is_result else OP_SEL
                if _bits(values[holder]) & bit and isinstance(half, Register) and half.parts[0][1] == 1:
                    raise Misfit(
                        1 << 8, None, "`op_sel` asks for the high half of an operand that ends in `.l`"
                    )
                values[holder] = _bits(values[holder]) & ~bit

    def _enable_exports(self, values: list[Value]) -> None:
        """A compressed export writes each of its two sources twice."""
        enabled, compressed = self.opcode.index_of("en") or 0, self.opcode.index_of("compr") or 0
        places = [field.operands[0] for field in self.fields[1:]]
        sources = [values[index] for index in places]
        values[enabled] = sum(1 << n for n, source in enumerate(sources) if source is not None)
        if values[compressed]:
            pairs = [sources[0] or sources[1], sources[2] or sources[3], None, None]
            for index, source in zip(places, pairs, strict=True):
                values[index] = source


@cache
def matchers(form: Form, target: Target) -> Sequence[Matcher]:
    """The form in full, and then with what may be left out: `vcc`, or a last number that is 0."""
    choices = [form.fields]
    if form.opcode.is_valu and any(field.syntax == "vcc" for field in form.fields):
        choices.append(tuple(field for field in form.fields if field.syntax != "vcc"))
    is_optional = form.opcode.is_smrd or form.opcode.name == "S_ENDPGM"
    if is_optional and form.fields and form.fields[-1].syntax == "number":
        choices.append(form.fields[:-1])
    return [Matcher(form, fields, target) for fields in choices]


def _bits(value: Value) -> int:
    assert isinstance(value, int)  # only immediates are asked for
    return value


@lru_cache(maxsize=4096)
def _is_half(slot: OperandInfo, target: Target) -> bool:
    return any(each.bits == 16 for each in slot.possible_classes(target))


def _read_field(form: Form, field: Field, word: str, target: Target) -> tuple[_Given, ...]:
    values: Sequence[Value]
    match field.syntax:
        case "source":
            return _read_source(form, field.operands[0], word, target)
        case "export":
            return (
                ((field.operands[0], None, False),)
                if word == "off"
                else _read_source(form, field.operands[0], word, target)
            )
        case "list":
            listed = items(word) if word[:1] + word[-1:] == "[]" else []
            if len(listed) != len(field.operands):
                raise MisfitError("the address has too many or too few registers for this instruction")
            pairs = zip(field.operands, listed, strict=True)
            return tuple(part for index, item in pairs for part in _read_source(form, index, item, target))
        case "number":
            values = [_read_number(form, form.opcode.operands[field.operands[0]], word, target)]
        case "attribute":
            values = attribute(word, target)
        case syntax if syntax in CONTROLS:
            values = [CONTROLS[syntax](word, target)]
        case literal:
            wanted = "vcc_lo" if literal == "vcc" and target.wave_size == 32 else literal
            if word != wanted:
                raise MisfitError(f"expected `{wanted}`")
            values = []
    return tuple((index, value, False) for index, value in zip(field.operands, values, strict=True))


def _read_source(form: Form, index: int, word: str, target: Target) -> tuple[_Given, ...]:
    instruction, source = form.opcode, read_source(word)
    slot = instruction.operands[index]
    value = source_value(source, instruction, slot, target)
    if not source.modifiers:
        return ((index, value, False),)
    holder = instruction.index_of(f"{slot.name}_modifiers")
    if holder is None or (form.encoding == "_dpp" and instruction.index_of("dpp8") is not None):
        return ((index, folded(value, source.modifiers, slot), False),)
    if instruction.index_of("neg_lo") is not None:
        raise MisfitError("a packed instruction takes `neg_lo` and `neg_hi`, and no modifier on an operand")
    is_integer = instruction.is_sdwa and slot.name == "src1" and instruction.name in families.INTEGER_SRC1
    is_float = slot.float_bits and not is_integer
    if source.modifiers & SEXT and (is_float or (slot.name == "src0" and not instruction.is_sdwa)):
        raise MisfitError("this operand takes no `sext`")
    return (index, value, False), (holder, source.modifiers, True)


def _read_number(form: Form, slot: OperandInfo, word: str, target: Target) -> Value:
    instruction = form.opcode
    if slot.accepts is OperandType.BLOCK:
        label = evaluate(word)
        return label if isinstance(label, Symbol) else signed(integer(word, SIXTEEN_BITS), 16)
    if slot.value_type or slot.name == "imm":
        source = read_source(word)
        if source.number is None or source.modifiers:
            raise MisfitError("expected a constant")
        return source_value(source, instruction, slot, target)
    if instruction.name == "S_VERSION":
        word = _MICROCODE.sub(lambda name: str(_MICROCODE_VERSIONS.get(name[1], name[0])), word)
    if slot.name == "simm16":
        if (
            instruction.is_sopp
            and not instruction.is_branch
            and (number := integer(word)) not in SIXTEEN_BITS
        ):
            return signed(number, 16)  # llvm-mc cuts it short, and llc prints a negative one in 32 bits
        number = integer(word, SIXTEEN_BITS)
        if instruction.is_sopk:
            return signed(number, 16) if instruction.name.endswith("_I32") else number & 0xFFFF
        return number
    # Past 8 bits, GFX7 has an opcode that takes a literal.
    is_short = instruction.is_smrd and (target.generation or 0) < 8 and not instruction.name.endswith("_ci")
    return integer(word, range(256) if is_short else range(-(1 << 31), 1 << 32))
