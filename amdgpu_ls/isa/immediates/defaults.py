"""The value that an operand has when the assembly leaves it out."""

from amdgpu_ls.isa.opcodes import Opcode, OperandInfo, OperandType

_ALL_FOUR, _DWORD, _OP_SEL_HI = 15, 6, 8
_DEFAULTS: dict[str, int | None] = {
    **dict.fromkeys(("row_mask", "bank_mask"), _ALL_FOUR),
    **dict.fromkeys(("dst_sel", "src0_sel", "src1_sel"), _DWORD),
    # For these, 0 is one choice among others.
    **dict.fromkeys(("", "simm16", "imm", "immX", "src0", "src1", "vaddr", "addr", "sdata", "callee")),
    **dict.fromkeys(("attr", "attrchan", "tgt", "en", "dmask", "dim", "format", "dpp_ctrl", "dpp8")),
    **dict.fromkeys(("bitop3", "mask", "size", "round", "predicate", "param")),
    **dict.fromkeys(("waitvdst", "waitvsrc", "waitexp")),
}


def default_value(operand_name: str, opcode: Opcode | None = None) -> int | None:
    """Of an immediate operand, or of an intrinsic's argument. None where there is always a choice to make."""
    if opcode and opcode.is_packed and operand_name.endswith("_modifiers") and "_MIX" not in opcode.name:
        return _OP_SEL_HI
    if opcode and opcode.name == "S_ENDPGM":
        return 0
    return _DEFAULTS.get(operand_name, 0)


def is_flag(slot: OperandInfo) -> bool:
    """It takes only a number. The tables leave the kind of `swz` open."""
    return slot.accepts is OperandType.IMMEDIATE or slot.name == "swz"
