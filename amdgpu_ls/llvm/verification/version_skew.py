"""Tells a fault in the file from what another LLVM than the chosen one has, by the tables of each."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from amdgpu_ls.analysis.operands.operand_slots import is_outside_its_class
from amdgpu_ls.isa.intrinsics import intrinsic, newest_signature
from amdgpu_ls.isa.opcodes import layouts
from amdgpu_ls.isa.versions import (
    KNOWN_VERSIONS,
    NEWER_VERSIONS,
    TABLES_VERSION,
    NameKind,
    Versions,
    clamped,
    surely_has,
    versions_with,
)
from amdgpu_ls.llvm.inputs.other_versions import has_newer_spellings
from amdgpu_ls.llvm.inputs.snapshot import Part, Snapshot, mentions, mentions_in
from amdgpu_ls.llvm.programs.toolchain import Llvm
from amdgpu_ls.llvm.verification.llvm_errors import Origin
from amdgpu_ls.llvm.verification.ruling import Objection
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.machine.operands import OperandKind
from amdgpu_ls.model.configuration import Configuration
from amdgpu_ls.model.context import FunctionText, context_of, is_mir
from amdgpu_ls.model.llvm_version import narrowed, shown_by_fields, shown_by_target
from amdgpu_ls.rules.operand import is_taken_by
from amdgpu_ls.syntax.section import Kind

_WORD = re.compile(r"[#!]?[A-Za-z_]\w*:?")
_METADATA_WORD = re.compile(r"\w+:|!DI\w+|DW_\w+|DI\w*Flag\w+")
# What LLVM 24 reads and LLVM 22 does not, though it has no new keyword.
_NEWER_FORMS = re.compile(
    r"""(?<![-\w.%@$!])b\d+\b | \b[su]itofp(?:\s+(?:nnan|ninf|nsz|arcp|contract|afn|reassoc|fast))+\b
        | \bdead_on_return\( | \bmodule\s+asm\s*\( | ^\s*"[^"]*"$""",
    re.VERBOSE,
)
_MACHINE_NAMES: dict[NameKind, re.Pattern[str]] = {
    "register": re.compile(r"\$(\w+)"),
    "class": re.compile(r"(?::|class: )(\w+)"),
    "mask": re.compile(r"\b(csr_\w+)"),
}
_PRINTED_KEY = "exposesReturnsTwice"


class _Code(NamedTuple):
    """By the file's lines. IR has no instructions here."""

    lines: dict[int, str]
    instructions: dict[int, MachineInstr]
    register_classes: dict[str, str]


@dataclass
class Skew:
    """Between a file and an LLVM. Nothing is worked out until that LLVM refuses something."""

    llvm: Llvm
    snapshot: Snapshot
    configuration: Configuration
    _read: dict[Part, _Code] = field(default_factory=dict)

    @cached_property
    def written_for(self) -> Versions:
        """The LLVMs that the file may be for, by what it shows."""
        code = [part.section for part in self.snapshot.parts]
        fields = (shown_by_fields(each.code.lines) for each in code if each.kind is Kind.MIR_FUNCTION)
        is_newer = any(has_newer_spellings("\n".join(each.code.lines)) for each in code)
        by_target = shown_by_target(self.configuration.target, self.configuration.has_newer_triple)
        return narrowed(*dict.fromkeys(fields), NEWER_VERSIONS if is_newer else None, by_target)

    @cached_property
    def rivals(self) -> Versions:
        """The others whose acceptance would clear the file. With no sign of its age, only newer ones do."""
        is_dated = self.is_certain or any(
            line.startswith(_PRINTED_KEY) for part in self.snapshot.parts for line in part.section.code.lines
        )
        return frozenset(
            each for each in self.written_for if each > self._own or (is_dated and each < self._own)
        )

    @property
    def is_certain(self) -> bool:
        """The file is not for this LLVM."""
        return self._own not in self.written_for

    def status(self, detail: str) -> str:
        age = "new" if self.is_certain and max(self.written_for) < self._own else "old"
        return (
            f"some code is not checked by LLVM: {self.llvm.name} is too {age} for this file; "
            f"choose the file's own LLVM with --llvm, or the setting `llvm`\n{detail}"
        )

    def lacked_intrinsic(self, parts: Sequence[Part]) -> str | None:
        """One that came later. LLVM takes it for a plain function, so its silence means nothing."""
        names = (name for part in parts for name in sorted(mentions(part.section).names))
        return next((name for name in names if self._lacks_intrinsic(name)), None)

    def explains(self, objection: Objection, parts: Sequence[Part]) -> bool:
        """Whether what it objects to is in a rival, and absent or different in this LLVM."""
        if not self.rivals:
            return False
        if objection.is_placed:
            numbers = [span.line for span in (objection.span, *objection.related)]
        else:
            numbers = [number for part in parts for number in part.code_by_line()]
        return any(self._is_foreign(number, objection) for number in numbers)

    @property
    def _own(self) -> int:
        return clamped(self.llvm.major)

    def _only_rivals_have(self, versions: Versions | None) -> bool:
        return versions is not None and not surely_has(self._own, versions) and bool(versions & self.rivals)

    def _lacks_intrinsic(self, name: str) -> bool:
        known = intrinsic(name)
        if known and known is newest_signature(known.name):
            return self._own <= TABLES_VERSION
        versions = known and versions_with("intrinsic", known.name)
        return bool(versions and self._own < min(versions))

    def _is_foreign(self, number: int, objection: Objection) -> bool:
        part = self.snapshot.part_at(number)
        line = self._code(part).lines.get(number, "")
        if any(map(self._has_changed, mentions_in(line).names)):
            return True
        if part.section.kind is Kind.MIR_FUNCTION:
            instruction = self._code(part).instructions.get(number)
            # The grammar has every LLVM's spellings, and the rules judge the names and operands in them.
            if instruction and self.is_certain and objection.origin is Origin.PARSER and objection.is_placed:
                return True
            return any(self._foreign_names(line)) or bool(
                instruction and self._is_written_otherwise(instruction, part, objection)
            )
        if objection.origin is not Origin.PARSER or not objection.is_placed:
            return False
        column = objection.span.column
        if any(form.start() <= column < form.end() for form in _NEWER_FORMS.finditer(line)):
            return self._only_rivals_have(NEWER_VERSIONS)
        word = _WORD.match(line, column)
        return bool(word and self._is_foreign_word(word[0]))

    def _has_changed(self, name: str) -> bool:
        """Of an intrinsic. The signatures in older LLVMs are not known, so any may have."""
        known = intrinsic(name)
        if known is None or self._own >= max(self.rivals):
            return False
        return self._own < TABLES_VERSION or newest_signature(known.name) is not None

    def _is_foreign_word(self, word: str) -> bool:
        versions = versions_with("keyword", word.strip("#:"))
        # Older LLVMs also refuse known words in new places, such as `trunc nuw`, and no table lists metadata.
        is_older = self._own < TABLES_VERSION
        if (is_older and versions) or ((is_older or self.is_certain) and _METADATA_WORD.fullmatch(word)):
            return True
        return self._only_rivals_have(versions)

    def _foreign_names(self, line: str) -> Iterator[str]:
        for kind, pattern in _MACHINE_NAMES.items():
            yield from (
                name for name in pattern.findall(line) if self._only_rivals_have(versions_with(kind, name))
            )

    def _is_written_otherwise(self, instruction: MachineInstr, part: Part, objection: Objection) -> bool:
        kinds = {operand.kind for operand in instruction.operands}
        if instruction.is_inline_asm:  # each LLVM numbers the register classes in its flags anew
            return self.is_certain
        if instruction.name.startswith("G_INTRINSIC") and self._predates_convergent_calls(instruction):
            return True
        if OperandKind.SYMBOLIC in kinds and self._own < TABLES_VERSION:
            return True
        classes = self._code(part).register_classes
        if self.is_certain and self._is_in_other_classes(instruction, classes, objection):
            return is_taken_by(instruction, classes, self.rivals)
        if not any(self._only_rivals_have(each.versions) for each in layouts(instruction.name)):
            return False
        is_lacked = self._own not in KNOWN_VERSIONS or not is_taken_by(
            instruction, classes, frozenset({self._own})
        )
        return is_lacked and is_taken_by(instruction, classes, self.rivals)

    def _predates_convergent_calls(self, call: MachineInstr) -> bool:
        """Those have had opcodes of their own only since LLVM 18."""
        callee = intrinsic(call.intrinsic_name)
        since = min(min(each.versions) for each in layouts("G_INTRINSIC_CONVERGENT"))
        is_plain = bool(callee and callee.is_convergent) and "CONVERGENT" not in call.name
        return is_plain and min(self.rivals) < since <= self._own

    def _is_in_other_classes(
        self, instruction: MachineInstr, classes: dict[str, str], objection: Objection
    ) -> bool:
        """Banks and widths seldom change, but the subclass that an operand must be in often does."""
        own = (each.opcode for each in layouts(instruction.name) if self._own in each.versions)
        target = instruction.decoded.target
        return any(
            is_outside_its_class(operand, classes.get(operand.name, ""), slot, target)
            for opcode in own
            for operand, slot in zip(instruction.explicit, opcode.operands, strict=False)
            if objection.names_operand or not operand.subregister
        )

    def _code(self, part: Part) -> _Code:
        if part not in self._read:
            code = self._read[part] = _Code(part.code_by_line(), {}, {})
            if part.section.kind is Kind.MIR_FUNCTION:
                context = context_of(FunctionText.of(part.section), self.configuration, self.snapshot.module)
                assert is_mir(context)
                code.instructions.update(
                    {part.file_line(each.line): each for each in context.function.instructions}
                )
                code.register_classes.update(context.function.register_classes)
        return self._read[part]
