"""A function together with everything that its analysis may depend on."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Generic, NamedTuple, TypeGuard, TypeVar

from amdgpu_ls.blocks import Function
from amdgpu_ls.isa import families
from amdgpu_ls.isa.target import Target, make_target
from amdgpu_ls.isa.versions import ALL_VERSIONS, NEWER_VERSIONS, TABLES_VERSION, Versions, clamped, closest
from amdgpu_ls.machine.function import MachineFunction
from amdgpu_ls.memo import analysis
from amdgpu_ls.model.assembly_target import possible_targets
from amdgpu_ls.model.configuration import Configuration, target_for
from amdgpu_ls.model.ir.function import IrFunction
from amdgpu_ls.model.ir.reader import read_ir_function
from amdgpu_ls.model.llvm_version import (
    TG_SPLIT_ATTRIBUTE,
    in_version,
    module_features,
    narrowed,
    shown_by_fields,
    shown_by_target,
)
from amdgpu_ls.model.module import Module, ModuleView
from amdgpu_ls.model.stage import Stage, infer_stage
from amdgpu_ls.model.stage_evidence import evidence_of, traces_in
from amdgpu_ls.readers.assembly.body import AsmText
from amdgpu_ls.readers.assembly.function import AsmFunction
from amdgpu_ls.readers.assembly.reader import read_assembly_function
from amdgpu_ls.readers.mir.function import MirFunction
from amdgpu_ls.readers.mir.reader import read_mir_function
from amdgpu_ls.syntax.asm.sections import AsmSection
from amdgpu_ls.syntax.dump.sections import DumpSection
from amdgpu_ls.syntax.section import Kind, Section

_AMDGPU_SPELLING = re.compile(
    r"\bamdgpu_[a-z]|@llvm\.amdgcn\.|\$(exec|[sv]gpr\d)|\b[sv](gpr|reg)_\d|\bS_ENDPGM"
)
_FIRST_POSITION_EXPORT = 12

KERNELS = frozenset({"amdgpu_kernel", "spir_kernel"})
SHADERS = frozenset(f"amdgpu_{stage}" for stage in ("vs", "ls", "hs", "es", "gs", "ps", "cs"))
"""The calling conventions of what the hardware starts."""

F = TypeVar("F", bound=IrFunction | MachineFunction, covariant=True)


@dataclass(eq=False, repr=False, frozen=True)
class FunctionContext(Generic[F]):
    """What analyses, rules and passes take. Facts about it are kept in `memo`, through `@analysis`."""

    function: F
    target: Target
    stage: Stage
    configuration: Configuration
    module: ModuleView
    """Records what is read of the rest of the file, so that results are redone only if that changes."""
    calling_convention: str
    attributes: Mapping[str, str]
    written_for: Versions = ALL_VERSIONS
    """The LLVMs that it may be for, by what it shows. `target.llvm_version` is the likeliest of them."""
    rival_stage: Stage | None = None
    """Where nothing declares the stage, another one at which llc would print the very same code."""
    memo: dict[object, Any] = field(default_factory=dict)


IrContext = FunctionContext[IrFunction]
MachineContext = FunctionContext[MachineFunction]
MirContext = FunctionContext[MirFunction]
"""For what also reads MIR's own fields, or writes MIR."""
AsmContext = FunctionContext[AsmFunction]
AnyContext = IrContext | MachineContext


def is_machine(context: AnyContext) -> TypeGuard[MachineContext]:
    return isinstance(context.function, MachineFunction)


def is_mir(context: AnyContext) -> TypeGuard[MirContext]:
    return isinstance(context.function, MirFunction)


def is_assembly(context: AnyContext) -> TypeGuard[AsmContext]:
    return isinstance(context.function, AsmFunction)


def is_hand_written(context: AnyContext) -> bool:
    """Assembly that shows no sign of LLVM's printer. It is held to the hardware, and not to LLVM's habits."""
    return is_assembly(context) and not context.function.surroundings.file.is_from_llc


def is_ir(context: AnyContext) -> TypeGuard[IrContext]:
    return isinstance(context.function, IrFunction)


def acceptable_versions(context: AnyContext) -> Versions:
    """Those whose names and operand lists are no fault in it.

    What only an older LLVM took is likelier a slip, unless there is a sign that the code is that old.
    """
    function = context.function
    may_be_old = TABLES_VERSION not in context.written_for or (
        isinstance(function, MachineFunction) and function.is_from_llc
    )
    return (
        NEWER_VERSIONS
        | {TABLES_VERSION, context.target.llvm_version}
        | (context.written_for if may_be_old else set())
    )


def is_entry_point(context: MachineContext) -> bool:
    """A kernel or a shader, which the hardware starts. In assembly, whatever shows no caller."""
    if is_assembly(context):
        return context.function.is_entry_function is not False
    return bool(context.function.is_entry_function) or context.calling_convention in KERNELS | SHADERS


class FunctionText(NamedTuple):
    name: str
    lines: tuple[str, ...]
    """Its code, without comments."""
    is_ir: bool = False
    is_dump: bool = False
    is_from_llc: bool | None = None
    """None if only its form can tell."""
    printed_by: int | None = None
    """The version of the LLVM that has just compiled it."""
    assembly: AsmText | None = None

    @classmethod
    def of(cls, section: Section) -> "FunctionText":
        is_ir, is_dump = section.kind is Kind.IR_FUNCTION, isinstance(section, DumpSection)
        assembly = AsmText.of(section) if isinstance(section, AsmSection) else None
        return cls(section.name, section.code.lines, is_ir, is_dump, assembly=assembly)

    def read(self, target: Target, earlier: Function[Any] | None = None) -> IrFunction | MirFunction:
        """`earlier` is this function for another target, or before an edit, which may leave it spent."""
        if self.is_ir:
            return read_ir_function(self.lines, earlier if isinstance(earlier, IrFunction) else None)
        known = earlier if isinstance(earlier, MirFunction) and earlier.target is target else None
        return read_mir_function(
            self.lines, target, is_dump=self.is_dump, is_from_llc=self.is_from_llc, earlier=known
        )


def context_of(
    text: FunctionText, configuration: Configuration, module: Module, earlier: Function[Any] | None = None
) -> AnyContext:
    view = ModuleView(module)
    if text.assembly:
        return _assembly_context(text, text.assembly, configuration, view, earlier)
    attributes = view.ask(Module.function_attributes, text.name)
    convention = view.ask(Module.calling_convention, text.name)
    target, versions = _target_and_versions(text, configuration, attributes, view)
    function = text.read(target, earlier)
    if isinstance(function, IrFunction):
        return FunctionContext(
            function, target, Stage.IR, configuration, view, convention, attributes, versions
        )
    is_virtual = any(operand.is_virtual for operand in function.operands)
    known, rival = configuration.stage, None
    if not is_virtual and not configuration.declares_stage:
        known, rival = _stages_shown(function, view)
    stage = infer_stage(function.opcodes, is_virtual, enters_wqm(function), known)
    return FunctionContext(
        function, target, stage, configuration, view, convention, attributes, versions, rival
    )


def _assembly_context(
    text: FunctionText,
    assembly: AsmText,
    configuration: Configuration,
    view: ModuleView,
    earlier: Function[Any] | None,
) -> AsmContext:
    signs = view.ask(Module.target_signs)
    targets = possible_targets(text.name, assembly.surroundings, signs, configuration.target)
    versions = ALL_VERSIONS
    if text.printed_by:
        versions = frozenset({clamped(text.printed_by)})
        targets = [make_target(each.arch, each.cpu, each.mattr, text.printed_by) for each in targets]
    known = earlier if isinstance(earlier, AsmFunction) else None
    function = read_assembly_function(text.name, text.lines, assembly, targets, known)
    convention = _convention_shown(function)
    return FunctionContext(
        function, function.target, Stage.FINAL, configuration, view, convention, {}, versions
    )


def _convention_shown(function: AsmFunction) -> str:
    if function.kernel:
        return "amdgpu_kernel"
    if function.is_entry_function is False:
        return "ccc"
    return "amdgpu_ps" if _is_pixel_shader(function) else ""


def _is_pixel_shader(function: AsmFunction) -> bool:
    """PAL's metadata names only the last function of each stage."""
    if function.info.unnamed_user_sgprs is not None:  # COMPUTE_PGM_RSRC2 is set for it
        return False
    stages = dict(function.surroundings.file.entry_points)
    if function.name in stages.values() or len(stages) == 1:
        return stages.get("ps") == function.name or [*stages] == ["ps"]
    exports = (each.decoded.immediate("tgt") or 0 for each in function.instructions if each.opcode.is_exp)
    return (
        function.info.ps_input_addr is not None
        or enters_wqm(function)
        or families.INTERPOLATION.is_among(function.opcodes)
        or any(each < _FIRST_POSITION_EXPORT for each in exports)
    )


def _target_and_versions(
    text: FunctionText, configuration: Configuration, attributes: Mapping[str, str], view: ModuleView
) -> tuple[Target, Versions]:
    target = target_for(configuration, attributes)
    if not target.arch and _AMDGPU_SPELLING.search("\n".join(text.lines)):
        target = make_target("amdgcn", target.cpu, target.mattr)
    if text.printed_by:
        versions, kept = frozenset({clamped(text.printed_by)}), configuration.target.mattr
    else:
        fields = None if text.is_ir or text.is_dump else shown_by_fields(text.lines)
        versions = narrowed(fields, shown_by_target(target, configuration.has_newer_triple))
        kept = configuration.overrides.mattr or ""
    moved = [view.ask(module_features), "+tgsplit" * (TG_SPLIT_ATTRIBUTE in attributes)]
    version = closest(versions, configuration.llvm_version)
    return in_version(target, version, versions, ",".join(filter(None, moved)), kept), versions


def _stages_shown(function: MirFunction, view: ModuleView) -> tuple[Stage | None, Stage | None]:
    """The one to take, and its rival. Code that llc made is as far as the rest of its file."""
    whole = view.ask(Module.stage_evidence) if function.is_from_llc else None
    if whole and whole.is_past_waits:
        evidence = whole
    else:
        evidence = evidence_of(traces_in(function.lines), view.ask(Module.wait_requests, function.name))
    if evidence.is_past_waits:
        return Stage.FINAL, None if evidence.is_padded else Stage.WAITS_INSERTED
    return None, Stage.FINAL if whole and not whole.is_early else None


@analysis
def enters_wqm(function: MachineFunction) -> bool:
    return not function.opcodes.isdisjoint(("S_WQM_B32", "S_WQM_B64")) and any(
        instruction.name.startswith("S_WQM_") and any(d.name.startswith("$exec") for d in instruction.defs)
        for instruction in function.instructions
    )
