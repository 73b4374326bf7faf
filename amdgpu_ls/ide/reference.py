"""The tables' entries in words, for hover, completion and signature help."""

from collections.abc import Sequence

from amdgpu_ls.ide.prose import Listing, Paragraph, Piece, Quoted, Strong, Table
from amdgpu_ls.isa.immediates import parameter_names
from amdgpu_ls.isa.intrinsics import Intrinsic
from amdgpu_ls.isa.opcodes import Opcode, OperandInfo, OperandType
from amdgpu_ls.isa.registers import Bank, Register, RegisterClass, SubRegister
from amdgpu_ls.isa.target import Target
from amdgpu_ls.text.wording import counted

_ENCODINGS = """salu valu sop1 sop2 sopc sopk sopp vop1 vop2 vopc vop3 vop3p vopd vintrp vinterp sdwa dpp
    trans mai wmma smrd mubuf mtbuf mimg vimage vsample flat ds gws ldsdir exp"""
_OPCODE_TRAITS = {
    **{f"is_{encoding}": encoding.upper() for encoding in _ENCODINGS.split()},
    "is_generic": "generic",
    "is_terminator": "terminator",
    "is_branch": "branch",
    "is_call": "call",
    "is_return": "return",
    "may_load": "loads",
    "may_store": "stores",
    "has_side_effects": "has side effects",
    "is_convergent": "convergent",
    "is_commutable": "commutable",
    "is_meta": "emits no code",
}
_INTRINSIC_TRAITS = {
    "is_convergent": "convergent",
    "reads_memory": "reads memory",
    "writes_memory": "writes memory",
    "only_inaccessible_memory": "only memory that the program cannot reach",
    "has_side_effects": "has side effects",
    "never_returns": "never returns",
    "is_source_of_divergence": "its result can differ between lanes",
    "is_always_uniform": "its result is the same in all lanes",
}
_SPECIAL_REGISTERS = {
    "exec": "The lanes that are on, one bit each.",
    "vcc": "The vector condition code: a lane mask that compares and carries write.",
    "scc": "The scalar condition code: one bit, which most scalar arithmetic overwrites.",
    "m0": "An extra operand of LDS, message, interpolation and relative move instructions.",
    "mode": "The rounding and denormal modes of float instructions.",
    "flat_scr": "The base of the wave's scratch memory.",
    "sgpr_null": "Reads as zero, and drops what is written to it.",
}


def slot_name(opcode: Opcode, number: int) -> str:
    """The tables leave the operands of some pseudo instructions unnamed."""
    is_result = number < opcode.def_count
    return opcode.operands[number].name or (f"dst{number}" if is_result else f"op{number - opcode.def_count}")


def slot_takes(slot: OperandInfo, target: Target) -> str:
    classes = " or ".join(each.name for each in slot.possible_classes(target)) or "a register"
    if slot.accepts is OperandType.REGISTER_OR_IMMEDIATE:
        constant = "an inline constant" if slot.inline_only else "an immediate"
        return f"{classes} or {constant}" + (f", read as {slot.value_type}" if slot.value_type else "")
    words = {
        OperandType.REGISTER: classes,
        OperandType.IMMEDIATE: "an immediate",
        OperandType.BLOCK: "a block",
    }
    return words.get(slot.accepts, "any operand")


def implicit_operands(opcode: Opcode) -> list[str]:
    """In the order in which llc prints them."""
    defs = [f"implicit-def ${name}" for name in opcode.implicit_defs]
    return defs + [f"implicit ${name}" for name in opcode.implicit_uses]


def opcode_form(opcode: Opcode) -> tuple[str, list[tuple[int, int]]]:
    """The instruction with its operands' names in their places, and the columns of each explicit one."""
    names = [slot_name(opcode, number) for number in range(len(opcode.operands))]
    results, sources = names[: opcode.def_count], names[opcode.def_count :]
    sources += ["..."] * opcode.is_variadic
    head = f"{', '.join(results)} = {opcode.name} " if results else f"{opcode.name} "
    text = head + ", ".join(sources + implicit_operands(opcode))
    return text.rstrip(), list_columns(results, 0) + list_columns(sources, len(head))


def list_columns(items: list[str], start: int) -> list[tuple[int, int]]:
    """Where each item stands in a text that lists them, with commas, from that column."""
    columns = []
    for item in items:
        columns.append((start, start + len(item)))
        start += len(item) + len(", ")
    return columns


def describe_opcode(opcode: Opcode, target: Target) -> list[Paragraph]:
    paragraphs: list[Paragraph] = [Listing(opcode_form(opcode)[0], "llvm-mir")]
    if traits := [words for trait, words in _OPCODE_TRAITS.items() if getattr(opcode, trait)]:
        paragraphs.append([" · ".join(traits)])
    rows: list[list[Piece]] = [
        [Quoted(slot_name(opcode, number)), slot_takes(slot, target) + _constraints(opcode, slot)]
        for number, slot in enumerate(opcode.operands)
        if slot.accepts is not OperandType.IMMEDIATE  # the rest are flags and offsets, which can be a dozen
    ]
    return [*paragraphs, Table([["Operand", "Takes"], *rows])] if rows else paragraphs


def _constraints(opcode: Opcode, slot: OperandInfo) -> str:
    if slot.tied_to is not None:
        return f"; tied to {slot_name(opcode, slot.tied_to)}"
    return "; early-clobber" if slot.is_early_clobber else ""


def spelt_parameters(intrinsic: Intrinsic, types: Sequence[str]) -> list[str]:
    """With `immarg` and their names. The types are the table's, or those of a declaration."""
    spelt = [text + " immarg" * (index in intrinsic.immediate_args) for index, text in enumerate(types)]
    names = parameter_names(intrinsic)
    if len(names) != len(spelt):
        return spelt
    return [f"{text} %{name}" for text, name in zip(spelt, names, strict=True)]


def intrinsic_signature(intrinsic: Intrinsic) -> str:
    parameters = spelt_parameters(intrinsic, intrinsic.parameters) + ["..."] * intrinsic.is_variadic
    return f"{intrinsic.result} @{intrinsic.name}({', '.join(parameters)})"


def describe_intrinsic(intrinsic: Intrinsic) -> list[Paragraph]:
    traits = [words for trait, words in _INTRINSIC_TRAITS.items() if getattr(intrinsic, trait)]
    return [Listing(intrinsic_signature(intrinsic), "llvm"), [" · ".join(["intrinsic", *traits])]]


def describe_register(register: Register) -> list[Paragraph]:
    bank = "special" if register.bank is Bank.SPECIAL else register.bank.value
    line: list[Piece] = [Strong(f"${register.name}"), f": {bank} register, {counted(register.bits, 'bit')}"]
    if len(register.parts) > 1:
        line += [", from ", Quoted(register.parts[0][0]), " to ", Quoted(register.parts[-1][0])]
    purpose = _SPECIAL_REGISTERS.get(register.name.removesuffix("_lo").removesuffix("_hi"))
    return [line, [purpose]] if purpose else [line]


def describe_class(register_class: RegisterClass) -> list[Paragraph]:
    line: list[Piece] = [Strong(register_class.name), f": register class, {class_summary(register_class)}"]
    if members := register_class.members():
        line += [f"; {len(members)} registers, such as ", Quoted(f"${members[0].name}")]
    return [line if register_class.allocatable else [*line, "; no virtual register can have it"]]


def class_summary(register_class: RegisterClass) -> str:
    banks = " or ".join(bank.value for bank in Bank if bank in register_class.banks)
    return ", ".join(filter(None, (counted(register_class.bits, "bit"), banks)))


def subregister_summary(index: SubRegister) -> str:
    return f"bits {index.offset} to {index.offset + index.bits - 1}"
