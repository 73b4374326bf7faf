"""Every opcode that AMDGPU MIR can hold, with its operands and properties."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum
from functools import cache
from typing import Any, NamedTuple

from amdgpu_ls.isa.processors import hardware_modes
from amdgpu_ls.isa.registers import RegisterClass, register_class
from amdgpu_ls.isa.table import Table
from amdgpu_ls.isa.target import Target
from amdgpu_ls.isa.versions import ALL_VERSIONS, TABLES_VERSION, Versions, spanned

_OPCODES = Table("opcodes")
_SHAPES = Table("opcode-shapes")
_SLOTS = Table("opcode-slots")
_OTHER_OPCODES = Table("other-opcodes")
_OTHER_LAYOUTS = Table("other-opcode-layouts")
_OTHER_SHAPES = Table("other-opcode-shapes")
_OTHER_SLOTS = Table("other-opcode-slots")
_NEWEST_PASSES = Table("other-passes")


class OperandType(Enum):
    REGISTER = "register"
    REGISTER_OR_IMMEDIATE = "source"
    IMMEDIATE = "immediate"  # anything but a register: also frame indices, globals and symbols
    BLOCK = "block"
    ANYTHING = "any"


@dataclass(frozen=True, slots=True, eq=False)
class OperandInfo:
    """The place of one explicit operand."""

    name: str  # "" where LLVM's tables give none
    accepts: OperandType
    inline_only: bool  # an immediate here must be an inline constant, not a literal
    value_type: str  # how the instruction reads it: "i32", "f16", "v2bf16"...; "" for other than sources
    tied_to: int | None  # the def that shares this use's register
    is_early_clobber: bool
    _classes: Sequence[str | None]  # by hardware mode, or one for all modes
    _is_by_mode: bool = True  # another LLVM has other modes, so its slots list every class that they may have

    @property
    def float_bits(self) -> int | None:
        """The width of the floats that a source holds."""
        return int(self.value_type[-2:]) if "f" in self.value_type else None

    def register_class(self, target: Target) -> RegisterClass | None:
        """None if there is no class, or if it depends on what the target leaves open."""
        classes = self.possible_classes(target)
        return classes[0] if len(classes) == 1 else None

    def possible_classes(self, target: Target) -> Sequence[RegisterClass]:
        """The class on each processor that the target may be."""
        return _possible_classes(self, target.hardware_mode, target.wave_size)


@dataclass(slots=True, eq=False, repr=False)
class Opcode:
    """One shared object per name and layout of operands: never change it."""

    name: str
    operands: tuple[OperandInfo, ...]  # explicit ones, defs first
    def_count: int
    implicit_defs: tuple[str, ...]
    implicit_uses: tuple[str, ...]
    vopd_components: tuple[str, ...]  # the X and Y opcodes of a dual instruction
    _indices: Mapping[str, int]
    _passes: Mapping[str, int]
    _place: int | None = None  # among `layouts(name)`, for another LLVM's

    # Control flow and effects.
    is_terminator: bool = False
    is_branch: bool = False
    is_indirect_branch: bool = False
    is_barrier: bool = False  # never falls through
    is_return: bool = False
    is_call: bool = False
    is_meta: bool = False
    is_pseudo: bool = False
    is_encoded_twin: bool = False  # one generation's encoding of another opcode, such as `_gfx10` or `_vi`
    is_variadic: bool = False
    is_generic: bool = False
    is_convergent: bool = False
    is_compare: bool = False
    is_commutable: bool = False
    is_move_immediate: bool = False
    is_never_uniform: bool = False
    has_side_effects: bool = False
    may_load: bool = False
    may_store: bool = False
    tied_source_not_read: bool = False

    # Arithmetic.
    is_salu: bool = False
    is_sop1: bool = False
    is_sop2: bool = False
    is_sopc: bool = False
    is_sopk: bool = False
    is_sopp: bool = False
    is_valu: bool = False
    is_vop1: bool = False
    is_vop2: bool = False
    is_vopc: bool = False  # unset on `_e64` compares
    is_vop3: bool = False
    is_vop3p: bool = False
    is_vopd: bool = False
    is_vintrp: bool = False
    is_vinterp: bool = False
    is_sdwa: bool = False
    is_dpp: bool = False
    is_trans: bool = False
    is_packed: bool = False
    has_vop3_op_sel: bool = False
    is_dot: bool = False
    is_mai: bool = False  # MFMA, and also the moves to and from AGPRs
    is_dgemm: bool = False
    is_gfx940_xdl: bool = False
    is_wmma: bool = False
    is_swmmac: bool = False
    is_xdl_wmma: bool = False

    # Memory.
    is_vmem: bool = False  # buffer, image, flat, global or scratch
    is_mubuf: bool = False
    is_mtbuf: bool = False
    is_d16_buffer: bool = False
    is_buffer_invalidate: bool = False
    is_smrd: bool = False
    is_buffer_smrd: bool = False
    is_scalar_store: bool = False
    is_image: bool = False
    is_mimg: bool = False
    is_vimage: bool = False
    is_vsample: bool = False
    has_sampler: bool = False
    is_gather4: bool = False
    is_msaa: bool = False
    is_bvh: bool = False
    has_point_sample_accel: bool = False
    is_flat: bool = False  # also global and scratch
    is_flat_global: bool = False
    is_flat_scratch: bool = False
    is_ds: bool = False
    is_gws: bool = False
    is_ldsdir: bool = False
    is_exp: bool = False
    is_spill: bool = False
    is_atomic_no_ret: bool = False
    is_atomic_ret: bool = False
    is_fp_atomic: bool = False

    # Counters and lane modes.
    uses_vm_cnt: bool = False
    uses_exp_cnt: bool = False
    uses_lgkm_cnt: bool = False
    uses_async_cnt: bool = False
    uses_tensor_cnt: bool = False
    is_wqm: bool = False
    disables_wqm: bool = False

    def index_of(self, operand_name: str) -> int | None:
        return self._indices.get(operand_name)

    def passes(self, target: Target) -> int | None:
        """A matrix instruction's pass count. None where it depends on operands, as for `F8F6F4` forms."""
        is_newer = target.llvm_version > TABLES_VERSION or not self._passes
        return (_newest_passes(self.name) if is_newer else self._passes).get(target.cpu or "")

    def __repr__(self) -> str:
        return f"Opcode({self.name})"

    def __reduce__(self) -> str | tuple[object, ...]:
        return "UNKNOWN" if self is UNKNOWN else (_layout_at, (self.name, self._place))


# Stands in for an opcode that the tables lack. It has no operands and no traits.
UNKNOWN = Opcode("", (), 0, (), (), (), {}, {})


class Layout(NamedTuple):
    opcode: Opcode
    versions: Versions


@cache
def opcode(name: str) -> Opcode | None:
    """As LLVM 22 has it, or else as the newest LLVM that has it. See also `machine.layout`."""
    return opcode_in_tables(name) or next((each.opcode for each in layouts(name)), None)


@cache
def opcode_in_tables(name: str) -> Opcode | None:
    if (number := _OPCODES.get(name)) is None:
        return None
    shape = _SHAPES.get(number)
    return _opcode(name, shape, tuple(map(_slot, shape.get("slots", ()))))


@cache
def layouts(name: str) -> tuple[Layout, ...]:
    """Each list of operands that an opcode has had: that of LLVM 22, and then the newest first."""
    own = opcode_in_tables(name)
    if (number := _OTHER_OPCODES.get(name)) is None:
        return (Layout(own, ALL_VERSIONS),) if own else ()
    rows = sorted(_OTHER_LAYOUTS.get(number), key=lambda row: (row[1] is not None, -row[0][-1]))
    return tuple(
        Layout(own if own and shape is None else _other_opcode(name, shape, place), spanned(versions))
        for place, (versions, shape) in enumerate(rows)
    )


def _other_opcode(name: str, number: int, place: int) -> Opcode:
    shape = _OTHER_SHAPES.get(number)
    other = _opcode(name, shape, tuple(map(_other_slot, shape.get("slots", ()))))
    layout = ("operands", "def_count", "implicit_defs", "implicit_uses", "_indices")
    return replace(
        opcode_in_tables(name) or other, _place=place, **{key: getattr(other, key) for key in layout}
    )


def _layout_at(name: str, place: int | None) -> Opcode | None:
    return opcode(name) if place is None else layouts(name)[place].opcode


def _opcode(name: str, shape: Mapping[str, Any], slots: tuple[OperandInfo, ...]) -> Opcode:
    return Opcode(
        name,
        slots,
        shape.get("defs", 0),
        tuple(shape.get("implicit_defs", ())),
        tuple(shape.get("implicit_uses", ())),
        tuple(shape.get("components", ())),
        {slot.name: index for index, slot in enumerate(slots) if slot.name},
        shape.get("passes", {}),
        None,
        **dict.fromkeys(shape.get("traits", ()), True),
    )


@cache
def _newest_passes(name: str) -> Mapping[str, int]:
    return _NEWEST_PASSES.get(name) or {}


def opcode_names() -> Sequence[str]:
    """All names, sorted."""
    return _OPCODES.keys


@cache
def mir_opcode_names() -> Sequence[str]:
    """The names that the code generator uses, sorted: all but the encoded twins."""
    twins = {int(number) for number, shape in _SHAPES.items() if "is_encoded_twin" in shape.get("traits", ())}
    return tuple(name for name, number in _OPCODES.items() if number not in twins)


@cache
def _slot(number: int) -> OperandInfo:
    return _operand_info(_SLOTS.get(number), is_by_mode=True)


@cache
def _other_slot(number: int) -> OperandInfo:
    return _operand_info(_OTHER_SLOTS.get(number), is_by_mode=False)


def _operand_info(row: Sequence[Any], is_by_mode: bool) -> OperandInfo:
    name, kind, value_type, tied_to, early, classes = row
    accepts = OperandType(kind.removeprefix("inline-"))
    inline_only = kind.startswith("inline-")
    return OperandInfo(name, accepts, inline_only, value_type, tied_to, early, tuple(classes), is_by_mode)


@cache
def _possible_classes(slot: OperandInfo, mode: int | None, wave_size: int | None) -> Sequence[RegisterClass]:
    names = slot._classes
    if len(names) > 1 and slot._is_by_mode:
        names = [names[each] for each in (hardware_modes(wave_size) if mode is None else [mode])]
    return tuple(found for name in dict.fromkeys(names) if name and (found := register_class(name)))
