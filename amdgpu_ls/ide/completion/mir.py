"""Completion in the body of a machine function."""

import re
from functools import cache

from amdgpu_ls.ide.completion import registers
from amdgpu_ls.ide.completion.offer import (
    Blank,
    Category,
    Offer,
    Place,
    Text,
    intrinsics,
    module_symbols,
    word_end,
    words,
)
from amdgpu_ls.ide.cursor import Cursor
from amdgpu_ls.ide.names.quoting import ir_spelling
from amdgpu_ls.ide.names.search import ir_function
from amdgpu_ls.ide.navigation import ir_model
from amdgpu_ls.ide.partial_instruction import PartialInstruction, Piece, partial
from amdgpu_ls.ide.reference import implicit_operands, opcode_form, slot_name
from amdgpu_ls.ide.targets import target_at
from amdgpu_ls.isa.immediates import default_value, is_flag
from amdgpu_ls.isa.opcodes import OperandInfo, OperandType, mir_opcode_names, opcode
from amdgpu_ls.isa.registers import register_mask_names, target_flag_names
from amdgpu_ls.readers.mir.function import MirFunction
from amdgpu_ls.syntax.comments import strip_mir_line
from amdgpu_ls.syntax.ir.keywords import ORDERINGS
from amdgpu_ls.syntax.mir.statement import INSTRUCTION_FLAGS

_WORD = re.compile(r"(?<![-\w$.%@])[%@]?[-\w$.]*$")
_CLASS_PLACE = re.compile(r"%[-\w$.]+:\s*$")
_SUBREGISTER = re.compile(r"(%(?!(?:bb|ir|ir-block|stack|fixed-stack|subreg)\.)[-\w$]+)\.\w*")
_VARIANT = re.compile(r"_(?:dpp|sdwa)")
_REGISTER_FLAGS = "killed undef dead renamable early-clobber internal"
_MEMORY_WORDS = (
    "load store from into on volatile non-temporal dereferenceable invariant syncscope align addrspace"
)


def mir_place(cursor: Cursor, before: str) -> Place | None:
    function = cursor.function
    word = _WORD.search(before)
    if (
        not isinstance(function, MirFunction)
        or not word
        or strip_mir_line(before) != before
        or before.count('"') % 2
    ):
        return None
    if register := _SUBREGISTER.fullmatch(word[0]):
        offers = [registers.subregisters(function.register_classes.get(register[1], ""))]
        return Place(word.start() + register.end(1) + 1, offers if registers.has_tables(cursor) else [])
    line, end = cursor.line_text, word_end(cursor, word.start())
    if register := _SUBREGISTER.fullmatch(line, word.start(), end):
        end = max(register.end(1), cursor.position.column)
    elif line[word.start() : end + 1] in ("successors:", "liveins:"):
        end += 1
    return Place(word.start(), _Line(cursor, function, before[: word.start()], word[0]).offers(), end)


class _Line:
    def __init__(self, cursor: Cursor, function: MirFunction, lead: str, word: str) -> None:
        self.cursor, self.function, self.lead, self.word = cursor, function, lead, word
        self.instruction: PartialInstruction = partial(strip_mir_line(cursor.line_text))
        self.is_at_end = not cursor.line_text[word_end(cursor, len(lead)) :].partition(";")[0].strip()

    def offers(self) -> list[Offer]:
        lead, word, cursor = self.lead.lstrip(), self.word, self.cursor
        piece = self.instruction.piece_at(cursor.position.column)
        if lead.startswith("successors"):
            return [self._blocks()] if lead.endswith((" ", ",")) else []
        if lead.startswith("liveins"):
            return registers.physical_registers(cursor, ()) if lead.endswith((" ", ",")) else []
        if lead.endswith("intrinsic("):
            return [intrinsics()]
        if word.startswith("@"):
            return [module_symbols(cursor, "@", Category.FUNCTION)]
        if _CLASS_PLACE.search(lead):
            return registers.classes(cursor, self._wanted(piece))
        if "::" in lead or lead.startswith("bb."):
            return self._outside_operands()
        if "target-flags(" in lead.rpartition(")")[2]:
            return [Offer(Category.KEYWORD, target_flag_names())]
        if lead.endswith(("(", "=", ":")) or re.match(r"-?[0-9]|bb\.", word):
            return []
        if self.instruction.is_on_name(cursor.position.column) and not word.startswith(("%", "$")):
            return self._opcodes(is_first=not lead)
        return self._operands(piece)

    def _opcodes(self, is_first: bool) -> list[Offer]:
        known = sorted(name for name in self.function.opcodes - {self.word} if not _VARIANT.search(name))
        names = [known, _opcodes_by_length()] if registers.has_tables(self.cursor) else [known]
        text = _with_operands if self.is_at_end and registers.has_tables(self.cursor) else None
        headings = [words(Category.KEYWORD, f"successors: liveins: {_REGISTER_FLAGS}")] if is_first else []
        flags = [Offer(Category.KEYWORD, INSTRUCTION_FLAGS)] if self.word.islower() else []
        return [*headings, *flags, *(Offer(Category.OPCODE, each, _form, text) for each in names)]

    def _operands(self, piece: Piece | None) -> list[Offer]:
        slot, wanted = self._slot(piece), self._wanted(piece)
        accepts = slot.accepts if slot else OperandType.ANYTHING
        if accepts is OperandType.BLOCK or self._wants_block(piece):
            return [self._blocks()]
        if self.word.startswith("%subreg") or self._wants_index(piece):
            return [registers.subregisters("", "%subreg.")]
        offers = self._missing_implicit(piece) if slot is None else []
        if accepts is not OperandType.IMMEDIATE:
            offers.append(registers.virtual_registers(self.function, wanted, len(self.cursor.code_above)))
            offers += registers.physical_registers(self.cursor, wanted)
        if self.word.startswith("%") and not (piece and piece in self.instruction.results):
            offers += [self._stack_objects(), *([self._blocks()] if accepts is OperandType.ANYTHING else [])]
        if self.word[:1].isalpha():
            offers.append(words(Category.KEYWORD, f"implicit implicit-def {_REGISTER_FLAGS} target-flags"))
            offers.append(Offer(Category.KEYWORD, register_mask_names()))
        return offers

    def _outside_operands(self) -> list[Offer]:
        """In a memory operand, or among a label's attributes."""
        if self.word.startswith("%"):
            return [self._stack_objects(), self._ir_names(is_block="::" not in self.lead)]
        if "::" in self.lead and self.word[:1].isalpha():
            return [words(Category.KEYWORD, _MEMORY_WORDS), words(Category.KEYWORD, ORDERINGS)]
        return []

    def _slot(self, piece: Piece | None) -> OperandInfo | None:
        return self.instruction.slot_of(piece) if piece and registers.has_tables(self.cursor) else None

    def _wanted(self, piece: Piece | None) -> registers.Wanted:
        slot = self._slot(piece)
        return slot.possible_classes(target_at(self.cursor)) if slot else ()

    def _wants_block(self, piece: Piece | None) -> bool:
        is_phi = self.instruction.name in ("PHI", "G_PHI")
        return self.word.startswith("%bb.") or bool(
            is_phi and piece and piece.number and piece.number % 2 == 0
        )

    def _wants_index(self, piece: Piece | None) -> bool:
        name, number = self.instruction.name, piece.number if piece else 0
        if name == "REG_SEQUENCE":
            return number > 0 and number % 2 == 0
        return number == {"INSERT_SUBREG": 3, "SUBREG_TO_REG": 3, "EXTRACT_SUBREG": 2}.get(name)

    def _missing_implicit(self, piece: Piece | None) -> list[Offer]:
        """All that the opcode needs and the line lacks, as one item."""
        known = self.instruction.opcode
        if not known or not piece or piece.text != self.word or not registers.has_tables(self.cursor):
            return []
        written = [each.text.removesuffix("_lo").split() for each in self.instruction.operands]
        present = {f"{parts[0]} {parts[-1]}" for parts in written if parts}
        missing = [each for each in implicit_operands(known) if each not in present]
        return (
            [Offer(Category.CHOICE, [", ".join(missing)], lambda _: "implicit operands")] if missing else []
        )

    def _blocks(self) -> Offer:
        names = {
            f"%{block.name}": self.function.headers[block].ir_name
            for block in self.function.blocks
            if block.name
        }
        return Offer(Category.BLOCK, list(names), names.__getitem__)

    def _stack_objects(self) -> Offer:
        sizes = {
            f"{prefix}.{entry.text_of('id')}": entry.text_of("size")
            for key, prefix in (("stack", "%stack"), ("fixedStack", "%fixed-stack"))
            for entry in self.function.items(key)
        }
        return Offer(Category.VALUE, list(sizes), lambda name: sizes[name] and f"{sizes[name]} bytes")

    def _ir_names(self, is_block: bool) -> Offer:
        if (home := ir_function(self.cursor, self.function.name)) is None:
            return Offer(Category.VALUE, [])
        function = ir_model(self.cursor, home)
        if is_block:
            return Offer(Category.BLOCK, [f"%ir-block.{ir_spelling(name)}" for name in function.labels])
        pointers = (name for name, value in function.values.items() if "ptr" in value.type or not value.type)
        return Offer(Category.VALUE, [f"%ir.{ir_spelling(name)}" for name in pointers])


@cache
def _opcodes_by_length() -> list[str]:
    """A base form is shorter than its many variants, but for the DPP and SDWA ones."""
    return sorted(mir_opcode_names(), key=lambda name: (bool(_VARIANT.search(name)), len(name)))


def _form(name: str) -> str:
    return opcode_form(known)[0] if (known := opcode(name)) else ""


def _with_operands(name: str) -> Text:
    """Flags and offsets start at their defaults, and the implicit operands are all there."""
    if (known := opcode(name)) is None:
        return [name]
    operands: list[str | Blank] = [
        Blank(str(default_value(slot.name, known) or 0) if is_flag(slot) else slot_name(known, number))
        for number, slot in enumerate(known.operands)
        if number >= known.def_count
    ]
    text: list[str | Blank] = [name]
    for index, operand in enumerate([*operands, *implicit_operands(known)]):
        text += [", " if index else " ", operand]
    return text
