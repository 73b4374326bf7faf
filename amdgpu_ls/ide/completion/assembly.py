"""What can be written in assembly: mnemonics, directives, labels, registers, counters and modifiers."""

import re
from functools import cache, partial

from amdgpu_ls.ide.completion.offer import Blank, Category, Offer, Place, Text, words
from amdgpu_ls.ide.cursor import Cursor
from amdgpu_ls.ide.names.symbol import code_text
from amdgpu_ls.ide.outline import symbols_of
from amdgpu_ls.ide.partial_assembly import PartialAssembly, assembly_form, partial_assembly_at
from amdgpu_ls.ide.targets import target_at
from amdgpu_ls.isa.mnemonics import Form, forms, mnemonic_names, targets_with
from amdgpu_ls.isa.opcodes import OperandType
from amdgpu_ls.isa.target import Target
from amdgpu_ls.isa.waits import wait_limits
from amdgpu_ls.memo import analysis
from amdgpu_ls.syntax.asm.controls import LISTS, names_in_call
from amdgpu_ls.syntax.asm.lines import statement_on, without_comments
from amdgpu_ls.syntax.asm.modifiers import modifiers_of
from amdgpu_ls.syntax.asm.names import symbols
from amdgpu_ls.syntax.asm.registers import looks_like_register, registers_named
from amdgpu_ls.syntax.asm.values import MisfitError
from amdgpu_ls.syntax.section import Section

_TYPED = re.compile(r"(?:\b[vsa]\[[\d:]*+|[\w.$]*+)$")
_OPEN_CALL = re.compile(r"(\w+)\(([^()]*)$")
_REGISTER = re.compile(r"\b[vsa](?:\d{1,4}\b|\[\d{1,4}:\d{1,4}\])")
_SPECIAL = ("vcc", "vcc_lo", "vcc_hi", "exec", "exec_lo", "exec_hi", "m0")
_DIRECTIVES = """.set .macro .endm .rept .endr .irp .if .ifdef .else .elseif .endif .include .text .section
    .globl .type .size .p2align .long .amdgcn_target .amdhsa_kernel .end_amdhsa_kernel .amdgpu_metadata
    .end_amdgpu_metadata"""
_DESCRIPTOR = """next_free_vgpr next_free_sgpr accum_offset group_segment_fixed_size
    private_segment_fixed_size kernarg_size wavefront_size32 user_sgpr_count user_sgpr_private_segment_buffer
    user_sgpr_dispatch_ptr user_sgpr_queue_ptr user_sgpr_kernarg_segment_ptr user_sgpr_dispatch_id
    user_sgpr_kernarg_preload_length user_sgpr_kernarg_preload_offset system_sgpr_workgroup_id_x
    system_sgpr_workgroup_id_y system_sgpr_workgroup_id_z system_vgpr_workitem_id enable_private_segment
    uses_dynamic_stack reserve_vcc float_round_mode_32 float_round_mode_16_64 float_denorm_mode_32
    float_denorm_mode_16_64 ieee_mode dx10_clamp fp16_overflow tg_split workgroup_processor_mode"""
_WAITS = {"waitcnt": ("S_WAITCNT", ""), "depctr": ("S_WAITCNT_DEPCTR", "depctr_")}


def assembly_place(cursor: Cursor, before: str) -> Place | None:
    typed = _TYPED.search(before)
    if not typed or not without_comments(f"{before}x").endswith("x"):
        return None
    start, target = typed.start(), target_at(cursor)
    lead = statement_on(before[:start], 0).text
    if not lead and typed[0].startswith("."):
        described = [f".amdhsa_{each}" for each in _DESCRIPTOR.split()]
        return Place(start, [Offer(Category.KEYWORD, [*_DIRECTIVES.split(), *described])])
    if not lead or lead.endswith("::"):
        names = [each for each in _mnemonics(target) if each.startswith("v_dual_") or not lead]
        macros = Offer(Category.FUNCTION, _symbols(cursor, "macro"))
        return Place(start, [macros, Offer(Category.OPCODE, names, partial(_form_of, target))])
    instruction = partial_assembly_at(cursor)
    offers = _operands(cursor, instruction, before[:start]) if instruction and instruction.forms else []
    end = cursor.position.column + cursor.line_text.startswith("]", cursor.position.column)
    constants = Offer(Category.VALUE, _symbols(cursor, "constant"))
    return Place(start, [*offers, constants], end if "[" in typed[0] else None)


def _operands(cursor: Cursor, instruction: PartialAssembly, lead: str) -> list[Offer]:
    target, index = instruction.target, instruction.field
    if call := _OPEN_CALL.search(lead):
        return [Offer(Category.CHOICE, names_in_call(call[1], call[2].count(","), target))]
    first = instruction.forms[0]
    if first.fields and first.fields[0].syntax in LISTS:
        return [Offer(Category.KEY, _counters(first.fields[0].syntax, target), text=_call)]
    if not lead.rstrip().endswith((",", "-", "|", instruction.mnemonic)):
        modifiers = [
            each for form in instruction.forms for each in (*form.flags, *modifiers_of(form.opcode, target))
        ]
        return [Offer(Category.KEYWORD, list(dict.fromkeys(modifiers)))]
    fitting = [form for form in instruction.forms if index < len(form.fields)]
    return [offer for form in fitting for offer in _in_field(cursor, form, index, target)]


def _in_field(cursor: Cursor, form: Form, index: int, target: Target) -> list[Offer]:
    syntax, operands = form.fields[index]
    if not operands:
        return [words(Category.KEYWORD, "vcc_lo" if syntax == "vcc" and target.wave_size == 32 else syntax)]
    if syntax in ("hwreg", "sendmsg", "gpr_idx"):
        return [Offer(Category.KEY, [syntax], text=_call)]
    if syntax == "export_target":
        return [Offer(Category.CHOICE, list(symbols("export", target)))]
    slot = form.opcode.operands[operands[0]]
    if slot.accepts is OperandType.BLOCK:
        labels = [each.name for each in symbols_of(cursor.section) if each.detail == "label"]
        return [Offer(Category.BLOCK, sorted(labels, key=lambda name: name.startswith((".Ltmp", ".Lfunc"))))]
    classes = slot.possible_classes(target)
    named = ((word, each) for word in _registers_in(cursor.section) for each in registers_named(word))
    return [
        Offer(Category.VALUE, [word for word, each in named if any(kind.contains(each) for kind in classes)])
    ]


def _counters(syntax: str, target: Target) -> list[str]:
    if syntax not in _WAITS:
        return ["instid0", "instskip", "instid1"]
    name, prefix = _WAITS[syntax]
    return [prefix + counter.value for counter in wait_limits(name, target)]


def _call(name: str) -> Text:
    return [f"{name}(", Blank("0" if "cnt" in name or "depctr" in name else ""), ")"]


def _symbols(cursor: Cursor, kind: str) -> list[str]:
    defined = (each for section in cursor.source.sections for each in symbols_of(section))
    return list(dict.fromkeys(each.name for each in defined if each.detail == kind))


@analysis
def _registers_in(section: Section) -> list[str]:
    """Those that it uses, in their order, and then the special ones."""
    used = sorted(
        filter(_exists, set(_REGISTER.findall(code_text(section)))), key=lambda word: (len(word), word)
    )
    return [*used, *_SPECIAL]


def _exists(word: str) -> bool:
    try:
        return looks_like_register(word) and bool(registers_named(word))
    except MisfitError:
        return False


@cache
def _mnemonics(target: Target) -> list[str]:
    def is_there(name: str) -> bool:
        paired = f"v_dual_mov_b32::{name}" if name.startswith("v_dual_") else name
        return bool(forms(paired, target)) or not target.processor

    return sorted(filter(is_there, mnemonic_names()), key=len)


def _form_of(target: Target, mnemonic: str) -> str:
    for each in [target] if target.processor else targets_with(mnemonic)[:1]:
        for form in forms(mnemonic, each)[:1]:
            return assembly_form(mnemonic, form, each)[0].removeprefix(mnemonic).strip()
    return ""
