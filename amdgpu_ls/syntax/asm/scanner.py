"""Follows directives down a text: what symbols are worth, and whether a line is assembled into code.

It expands nothing. What a macro, a repeat or a conditional would give is left unknown.
"""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from amdgpu_ls.isa.registers import Register
from amdgpu_ls.isa.target import Target
from amdgpu_ls.syntax.asm.expressions import NAME, evaluate
from amdgpu_ls.syntax.asm.instruction import AsmInstruction, read_instruction, read_substituted
from amdgpu_ls.syntax.asm.lines import Statement
from amdgpu_ls.syntax.asm.registers import spelling
from amdgpu_ls.syntax.asm.sources import placeholder_word
from amdgpu_ls.syntax.asm.values import MisfitError, Placeholder, Symbol
from amdgpu_ls.syntax.problem import Unreadable

Binding = Register | Placeholder | int | Symbol | None
"""What a `$N` stands for. None if that is not known."""

REFERENCE = re.compile(r"\$\$|\$\{:\w+\}|\$(\d{1,9})|\$\{(\d{1,9})(?::(\w*))?\}")
_NAMES = re.compile(rf"(?<![\w.$@]){NAME}")
# At the start of a word, a name before `:`, `(` or `[` is a modifier, a function or a register file.
_USED_NAME = re.compile(rf"(?<![\w.$@])(?!\A\w+\s*[:(\[]){NAME}")
SETS = {".set", ".equ", ".equiv"}
_EMITS = re.compile(
    r"\.(?:[248]?byte|short|hword|word|long|int|quad|octa|single|float|double|value|ascii|asciz|string|inst"
    r"|fill|zero|space|skip|org|incbin|include|[us]leb128|d[cs]b?(?:\.\w)?)"
)
_OPENS = re.compile(r"\.(?:if\w*|rept?|irpc?)")
_CLOSES = {".endif", ".endr"}
_DATA_SECTIONS = {".data", ".rodata", ".bss"}
FOR_DEBUGGERS = (".loc\t", ".loc ", ".cfi_")
_DEEPEST_DEFINITION = 50


class Unexpanded(Unreadable):
    """It may well be right, but only the assembler knows what it stands for."""


class ScannerState(NamedTuple):
    """Enough to go on from a line of code."""

    values: tuple[tuple[str, int], ...] = ()
    unsettled: frozenset[str] = frozenset()
    macros: frozenset[str] = frozenset()
    block_depth: int = 0


class Scanner:
    def __init__(self, bindings: Sequence[Binding] | None = None, state: ScannerState | None = None) -> None:
        """`bindings` is given for inline assembly."""
        state = state or ScannerState()
        self._bindings = bindings
        self._values = dict(state.values)
        self._pending: dict[str, str] = {}
        self._unsettled, self._macros = set(state.unsettled), set(state.macros)
        self._macro_depth, self._block_depth = 0, state.block_depth
        self._are_code = [True]
        self._previous_is_code = True

    def state(self, symbols: Iterable[str]) -> ScannerState:
        """With the values of these symbols alone."""
        values = ((name, self._values.get(name)) for name in sorted(symbols))
        known = tuple((name, value) for name, value in values if value is not None)
        return ScannerState(known, frozenset(self._unsettled), frozenset(self._macros), self._block_depth)

    def follow(self, statement: Statement) -> None:
        """In place of `read`, where the code is not wanted."""
        if not statement.text.startswith(FOR_DEBUGGERS) and (directive := statement.directive):
            self._follow(*directive)

    @property
    def is_certain(self) -> bool:
        """Whether a line here is assembled exactly once."""
        return not self._block_depth

    @property
    def is_in_code(self) -> bool:
        return self._are_code[-1] and not self._macro_depth

    @property
    def reads_lines_alone(self) -> bool:
        """Whether nothing above changes what an instruction here means."""
        return not (self._values or self._macros or self._block_depth) and self._are_code[-1]

    def read(self, statement: Statement, target: Target) -> AsmInstruction | Unreadable | None:
        """None if it puts nothing in the code. Statements must come in order."""
        text = statement.text
        if text.startswith(FOR_DEBUGGERS):
            return None
        if directive := statement.directive:
            self._follow(*directive)
            if not (self.is_in_code and (_EMITS.fullmatch(directive[0]) or directive[0] in self._macros)):
                return None
            return Unexpanded(0, len(text), f"what `{directive[0]}` puts in the code is not read")
        if not (text and self.is_in_code):
            return None
        if self._macros and (name := text.split()[0]).lower() in self._macros:
            return Unexpanded(0, len(name), f"the macro `{name}` is not expanded")
        has_references = self._bindings is not None and "$" in text
        if has_references or (self._values and not self._values.keys().isdisjoint(_names_in(text))):
            return read_substituted(text, target, self._substituted)
        return read_instruction(text, target)

    def value_of(self, expression: str) -> int | None:
        """With the symbols that are set so far."""
        return self._resolve(expression, {}, 0)

    def _resolve(self, expression: str, settled: dict[str, int | None], depth: int) -> int | None:
        def known(name: re.Match[str]) -> str:
            if name[0] in self._pending and name[0] not in settled and depth < _DEEPEST_DEFINITION:
                settled[name[0]] = None  # for a symbol that depends on itself
                settled[name[0]] = self._resolve(self._pending[name[0]], settled, depth + 1)
            value = self._values.get(name[0], settled.get(name[0]))
            return name[0] if value is None else f"({value})"

        try:
            value = evaluate(_NAMES.sub(known, expression))
        except MisfitError:
            return None
        return value if isinstance(value, int) else None

    def _follow(self, name: str, rest: str) -> None:
        if name == ".macro":
            self._macros.update(rest.lower().replace(",", " ").split()[:1])
            self._macro_depth += 1
        elif self._macro_depth:
            self._macro_depth -= name in (".endm", ".endmacro")
            if name in SETS:  # any use of the macro may change it
                self._forget(rest.partition(",")[0].strip())
        elif name in SETS:
            self._set(*map(str.strip, rest.partition(",")[::2]))
        elif _OPENS.fullmatch(name) or name in _CLOSES:
            self._block_depth = max(0, self._block_depth + (-1 if name in _CLOSES else 1))
        else:
            self._change_section(name, rest)

    def _set(self, symbol: str, expression: str) -> None:
        expression = self._with_references(expression)
        value = self.value_of(expression)
        self._values.pop(symbol, None)
        self._pending.pop(symbol, None)
        if not self.is_certain or symbol in self._unsettled:
            return
        if value is None:
            self._pending[symbol] = expression
        else:
            self._values[symbol] = value

    def _forget(self, symbol: str) -> None:
        self._unsettled.add(symbol)
        self._values.pop(symbol, None)
        self._pending.pop(symbol, None)

    def _change_section(self, name: str, rest: str) -> None:
        was_code = self._are_code[-1]
        if name in (".section", ".pushsection"):
            section, _, flags = (part.strip().strip('"') for part in rest.partition(","))
            is_code = section.startswith(".text") or bool(re.match(r"[a-zA-Z?]*x|.*#execinstr", flags))
            self._are_code[len(self._are_code) - (name == ".section") :] = [is_code]
        elif name == ".text" or name in _DATA_SECTIONS:
            self._are_code[-1] = name == ".text"
        elif name == ".previous":
            self._are_code[-1] = self._previous_is_code
        elif name == ".popsection" and len(self._are_code) > 1:
            self._are_code.pop()
        else:
            return
        self._previous_is_code = was_code

    def _substituted(self, word: str) -> str:
        word = self._with_references(word)
        return _USED_NAME.sub(lambda name: str(self._values.get(name[0], name[0])), word)

    def _with_references(self, text: str) -> str:
        return text if self._bindings is None else REFERENCE.sub(self._bound, text)

    def _bound(self, reference: re.Match[str]) -> str:
        """What LLVM prints in its place."""
        if not (number := reference[1] or reference[2]):
            return "$" if reference[0] == "$$" else "0"
        bindings = self._bindings or ()
        match bindings[int(number)] if int(number) < len(bindings) else None:
            case int(value):
                return str(-value if reference[3] == "n" else value)
            case Placeholder() as placeholder:
                return placeholder_word(placeholder)
            case Symbol(text):
                return text
            case Register() as named if written := spelling(named):
                return written
        return f"${number}"


@lru_cache(maxsize=1 << 16)
def _names_in(text: str) -> Sequence[str]:
    return tuple(_NAMES.findall(text))
