"""Reads one instruction of assembly as the opcode and operands that MIR has for it. It never raises."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

from amdgpu_ls.isa.mnemonics import Form, forms, mnemonic_names, targets_with
from amdgpu_ls.isa.opcodes import Opcode, OperandType, opcode
from amdgpu_ls.isa.target import Target
from amdgpu_ls.isa.waits import decode_wait, symbolic_wait
from amdgpu_ls.syntax.asm.controls import LISTS
from amdgpu_ls.syntax.asm.matcher import Matcher, Misfit, matchers
from amdgpu_ls.syntax.asm.modifiers import is_modifier
from amdgpu_ls.syntax.asm.values import Value
from amdgpu_ls.syntax.asm.words import item_columns, word_columns, words_of
from amdgpu_ls.syntax.nearest import nearest
from amdgpu_ls.syntax.problem import Unreadable
from amdgpu_ls.text.span import Columns
from amdgpu_ls.text.wording import did_you_mean

LONGEST_INSTRUCTION = 2000
RETURN_TO_EPILOG = "return to a shader part epilog"
"""It stands for llc's comment, in the same columns, where a shader runs on into its next part."""
_SHORTEST_FIRST = ("_e32", "_e64", "_sdwa", "_dpp", "_e64_dpp")
_NAMES_COUNTER = re.compile(r"cnt(?:_sat)?\s*\(")


@dataclass(slots=True, eq=False)
class AsmInstruction:
    """Equal text shares one object: never change it. Its implicit operands are those of its opcode."""

    text: str
    opcode: Opcode
    operands: tuple[Value, ...]
    """One for each of the opcode's."""
    _matcher: Matcher
    _words: Sequence[str]

    def operand(self, name: str) -> Value:
        """None if the opcode has no such operand."""
        index = self.opcode.index_of(name)
        return None if index is None else self.operands[index]

    def columns(self) -> list[Columns | None]:
        """Where each operand is in the text. None for a default; a tied operand is where its twin is."""
        if not self._words:
            return []
        matcher, spans = self._matcher, word_columns(self.text)
        columns: list[Columns | None] = [None] * len(self.operands)
        if matcher.fields and matcher.fields[0].syntax in LISTS:
            return [(spans[1][0], spans[-1][1])]
        fields = iter(matcher.fields)
        for position, (word, (start, end)) in enumerate(zip(self._words, spans, strict=True)):
            if not position or self._words[position - 1] == "::":
                continue
            if is_modifier(word) and not _takes_label(self.opcode):
                for setting in matcher.settings(word):
                    earlier = columns[setting.operand]
                    columns[setting.operand] = (earlier[0] if earlier else start, end)
                continue
            field = next(fields)
            parts = item_columns(self.text[start:end]) if field.syntax == "list" else []
            for count, index in enumerate(field.operands):
                columns[index] = (start + parts[count][0], start + parts[count][1]) if parts else (start, end)
        for index, source in matcher.copies:
            columns[index] = columns[source]
        return columns


class _Mnemonic(NamedTuple):
    by_count: Mapping[int, Sequence[Matcher]]
    takes_list: bool
    takes_label: bool


@lru_cache(maxsize=1 << 16)
def read_instruction(text: str, target: Target) -> AsmInstruction | Unreadable:
    """`text` has no label and no comment. With no processor known, the first that takes it is believed."""
    return _read_on(text, words_of(text), target) if len(text) <= LONGEST_INSTRUCTION else _too_long(text)


def read_substituted(
    text: str, target: Target, substitute: Callable[[str], str]
) -> AsmInstruction | Unreadable:
    """Each word is rewritten first, to fill in `$0` or a symbol's value. Columns are those of `text`."""
    if len(text) > LONGEST_INSTRUCTION:
        return _too_long(text)
    words = words_of(text)
    rewritten = list(map(substitute, words))
    return (
        read_instruction(text, target) if rewritten == words else _read_rewritten(text, (*rewritten,), target)
    )


@lru_cache(maxsize=1 << 16)
def _read_rewritten(text: str, words: tuple[str, ...], target: Target) -> AsmInstruction | Unreadable:
    return _read_on(text, list(words), target)


def _too_long(text: str) -> Unreadable:
    return Unreadable(0, len(text), f"this is longer than the limit of {LONGEST_INSTRUCTION:,} characters")


def _read_on(text: str, words: list[str], target: Target) -> AsmInstruction | Unreadable:
    if not words:
        return Unreadable(0, len(text), "expected an instruction")
    if text == RETURN_TO_EPILOG and (pseudo := opcode("SI_RETURN_TO_EPILOG")):
        return AsmInstruction(
            text, pseudo, (), Matcher(Form(pseudo, "_e32", (), frozenset()), (), target), ()
        )
    mnemonic, rest = _split(words)
    if target.processor:
        return _read(text, words, mnemonic, rest, target)
    problems = []
    for each in targets_with(mnemonic):
        if target.wave_size in (None, each.wave_size):
            found = _read(text, words, mnemonic, rest, each)
            if isinstance(found, AsmInstruction):
                return _for_any_processor(found, each, target)
            problems.append(found)
    return max(problems, key=lambda problem: problem.start, default=None) or _unknown(text, mnemonic, target)


def _split(words: list[str]) -> tuple[str, list[str]]:
    """The mnemonic, and the other words. A dual instruction's mnemonic names both halves."""
    mnemonic, rest = words[0].lower(), words[1:]
    if "::" in rest and rest[-1] != "::":
        mnemonic += "::" + rest.pop(rest.index("::") + 1).lower()
    return mnemonic, rest


def _with_registers_respelt(words: list[str], by_count: Mapping[int, Sequence[Matcher]]) -> list[str]:
    """`a16` and `scc` are registers, but modifiers after the operands of an image or a memory access."""
    count = min(by_count)
    instruction = by_count[count][0].opcode
    spellings = {"a16": "a[16]", "scc": "src_scc"}
    is_also_modifier = {"a16": instruction.is_image, "scc": instruction.is_vmem}
    return [
        word if position > count and is_also_modifier.get(word) else spellings.get(word, word)
        for position, word in enumerate(words)
    ]


def _for_any_processor(found: AsmInstruction, believed: Target, target: Target) -> AsmInstruction:
    """S_WAITCNT's bits differ between generations, so counters that were named stay named."""
    bits = found.operands[0] if found.opcode.name == "S_WAITCNT" else None
    if not isinstance(bits, int) or not _NAMES_COUNTER.search(found.text):
        return found
    wait = decode_wait("S_WAITCNT", bits, believed) or {}
    return replace(found, operands=(symbolic_wait("S_WAITCNT", wait, target),))


def _read(
    text: str, words: list[str], mnemonic: str, rest: list[str], target: Target
) -> AsmInstruction | Unreadable:
    by_count, takes_list, takes_label = _mnemonic(mnemonic, target)
    if not by_count:
        return _unknown(text, mnemonic, target)
    if ("a16" in rest or "scc" in rest) and not takes_label:
        words = _with_registers_respelt(words, by_count)
        rest = _split(words)[1]
    modifiers = () if takes_label or takes_list else tuple(filter(is_modifier, rest))
    if modifiers:
        rest = [word for word in rest if word not in modifiers]
    elif takes_list and rest:
        rest = [" ".join(rest)]
    best = None
    for matcher in by_count.get(len(rest), ()):
        try:
            values = matcher.match(rest, modifiers)
        except Misfit as misfit:
            if best is None or misfit.progress > best[0]:
                best = misfit.progress, misfit.word, misfit.message
        else:
            meant = matcher.opcode
            if meant.is_ds and ("gds" in modifiers or (target.generation or 0) < 9):
                meant = _with_m0(meant)
            return AsmInstruction(text, meant, tuple(values), matcher, words)
    counts = " or ".join(map(str, sorted(by_count)))
    progress, word, message = best or (0, None, f"`{words[0]}` takes {counts} operands, not {len(rest)}")
    return Unreadable(*_columns_of(text, words, word, rest[:progress]), message)


def _columns_of(text: str, words: list[str], word: str | None, before: list[str]) -> Columns:
    """Of the word where a form stopped fitting, or else of all the operands."""
    spans = word_columns(text)
    places = [span for each, span in zip(words[1:], spans[1:], strict=False) if each == word]
    if places:
        return places[min(before.count(word or ""), len(places) - 1)]
    return spans[min(1, len(spans) - 1)][0], spans[-1][1]


def _with_m0(instruction: Opcode) -> Opcode:
    """An access to LDS reads m0 before GFX9, and one to GDS always does."""
    return opcode(instruction.name.removesuffix("_gfx9")) or instruction


def _takes_label(instruction: Opcode) -> bool:
    """A label may be called `done` or `clamp`."""
    return any(slot.accepts is OperandType.BLOCK for slot in instruction.operands)


@lru_cache(maxsize=8192)
def _mnemonic(mnemonic: str, target: Target) -> _Mnemonic:
    every = [matcher for form in forms(mnemonic, target) for matcher in matchers(form, target)]
    # These fit as well as their twins, as both 16-bit forms do where only scalars and constants are written.
    others = "_fake16" if target.has("real-true16") else "_t16"
    others += "|_P1_F32$" if target.has("ldsbankcount16") else "|_16bank"
    every.sort(
        key=lambda each: (
            _SHORTEST_FIRST.index(each.form.encoding),
            bool(re.search(others, each.opcode.name)),
        )
    )
    by_count: dict[int, list[Matcher]] = {}
    for matcher in every:
        by_count.setdefault(len(matcher.fields), []).append(matcher)
    takes_list = any(field.syntax in LISTS for matcher in every[:1] for field in matcher.fields)
    return _Mnemonic(by_count, takes_list, any(_takes_label(matcher.opcode) for matcher in every[:1]))


def _unknown(text: str, mnemonic: str, target: Target) -> Unreadable:
    return Unreadable(*word_columns(text)[0], _why_unknown(mnemonic[:80], target))


@lru_cache(maxsize=1024)
def _why_unknown(mnemonic: str, target: Target) -> str:
    shown = mnemonic.replace("::", " :: ")
    if others := targets_with(mnemonic):
        is_other_size = not target.processor or any(each.processor == target.processor for each in others)
        return f"there is no `{shown}` " + (
            f"in wave{target.wave_size}" if is_other_size else f"on {target.cpu}"
        )
    if "::" in mnemonic:
        return f"`{shown}` is not a pair that can be issued together"
    if mnemonic.startswith("v_dual_") and mnemonic in mnemonic_names():
        return f"`{shown}` needs `::` and a second instruction"
    return f"`{shown}` is not an instruction{did_you_mean(nearest(mnemonic, mnemonic_names()))}"
