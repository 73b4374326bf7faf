"""The control operands of scalar instructions."""

import re

from amdgpu_ls.isa.immediates.bits import field, named, set_bits
from amdgpu_ls.isa.target import Target

_DEPENDENCIES = (
    "NO_DEP",
    *(f"VALU_DEP_{n}" for n in (1, 2, 3, 4)),
    *(f"TRANS32_DEP_{n}" for n in (1, 2, 3)),
    "FMA_ACCUM_CYCLE_1",
    *(f"SALU_CYCLE_{n}" for n in (1, 2, 3)),
)
_SKIPS = ("SAME", "NEXT", *(f"SKIP_{n}" for n in (1, 2, 3, 4)))
# Each field's name in assembly, its offset and width, and its values.
DELAY_FIELDS = (
    ("instid0", 0, 4, _DEPENDENCIES),
    ("instskip", 4, 3, _SKIPS),
    ("instid1", 7, 4, _DEPENDENCIES),
)
_SCHEDULING_CLASSES = (
    *("ALU", "VALU", "SALU", "MFMA"),
    *(f"{memory}{way}" for memory in ("VMEM", "DS") for way in ("", "_READ", "_WRITE")),
    "TRANS",
)
_SYMBOLIC_DELAY = re.compile(r"\.id0_(\w+?)(?:_skip_(\w+?)_id1_(\w+))?")
_MESSAGES_WITH_OPERATION = {"MSG_GS", "MSG_GS_DONE", "MSG_SYSMSG"}


def delay_alu(value: int, _target: Target) -> str | None:
    parts = []
    for label, offset, width, names in DELAY_FIELDS:
        if number := field(value, offset, width):
            if (name := named(number, names)) is None:
                return None
            parts.append(f"{label}({name})")
    return " | ".join(parts) or None


def parse_delay_alu(text: str) -> int | None:
    """The value of an S_DELAY_ALU operand such as `.id0_VALU_DEP_1_skip_NEXT_id1_SALU_CYCLE_1`."""
    if not (match := _SYMBOLIC_DELAY.fullmatch(text)):
        return None
    value = 0
    for name, (_, offset, _, names) in zip(match.groups("NONE"), DELAY_FIELDS, strict=True):
        if name in names:
            value |= names.index(name) << offset
        elif name != "NONE":
            return None
    return value


def hardware_register_field(value: int) -> tuple[int, int, int]:
    """The register's number, and the field's offset and width."""
    return field(value, 0, 6), field(value, 6, 5), field(value, 11, 5) + 1


def hardware_register(value: int, target: Target) -> str:
    number, offset, width = hardware_register_field(value)
    name = (target.processor and target.processor.symbol("hwreg", number)) or number
    return f"hwreg({name})" if (offset, width) == (0, 32) else f"hwreg({name}, {offset}, {width})"


def message(value: int, target: Target) -> str | None:
    if (chip := target.processor) is None:
        return None
    if chip.generation >= 11:
        name = chip.symbol("message", field(value, 0, 8))
        return f"sendmsg({name})" if name and name not in _MESSAGES_WITH_OPERATION else None
    number, operation, stream = field(value, 0, 4), field(value, 4, 3), field(value, 8, 2)
    name = chip.symbol("message", number)
    if name not in _MESSAGES_WITH_OPERATION:
        return f"sendmsg({name})" if name and not operation and not stream else None
    action = chip.symbol("operation", number * 8 + operation)
    if action is None or (name, action) == ("MSG_GS", "GS_OP_NOP"):
        return None
    if name != "MSG_SYSMSG" and action != "GS_OP_NOP":
        return f"sendmsg({name}, {action}, {stream})"
    return None if stream else f"sendmsg({name}, {action})"


def index_mode(value: int, _target: Target) -> str | None:
    operands = ",".join(set_bits(value, ("SRC0", "SRC1", "SRC2", "DST")))
    return f"gpr_idx({operands})" if 0 <= value < 16 else None


def wait_states(value: int, _target: Target) -> str | None:
    if value < 0:
        return None
    return f"{value + 1} wait states" if value else "1 wait state"


def scheduling_classes(value: int, _target: Target) -> str:
    """The mask of a scheduling barrier."""
    return " | ".join(set_bits(value, _SCHEDULING_CLASSES)) or "none"
