"""Has llvm-mc expand macros, repeats and conditions, and keeps where each line of the result comes from.

Above each line goes an `.ident` with its number, which llvm-mc repeats wherever it assembles that line.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from amdgpu_ls.isa.target import Target
from amdgpu_ls.llvm.assembler.includes import MOST_LINES, REFUSAL, SourceLine, guards
from amdgpu_ls.llvm.assembler.tools import UnavailableError, run_tool
from amdgpu_ls.llvm.programs.failures import failure_of, one_line
from amdgpu_ls.llvm.programs.process import Cancellation, Ending
from amdgpu_ls.llvm.programs.toolchain import Llvm
from amdgpu_ls.syntax.asm.expressions import NAME
from amdgpu_ls.syntax.asm.lines import statement_on
from amdgpu_ls.syntax.asm.listing import HEADING, with_address

_BLOCKS = (
    ".amdhsa_kernel",
    ".amd_kernel_code_t",
    ".amdgpu_metadata",
    ".amdgpu_pal_metadata",
    ".amd_amdgpu_hsa_m",
)
_SILENT = re.compile(
    r"\.(?:set|equ|equiv|if\w*|else\w*|endif|macro|endm|endmacro|endr)\b|[\w.$\\]+\s*=", re.I
)
_MARK = re.compile(r'\t\.ident\t"@(\d+)"')
_ENCODING = re.compile(r"\s*; encoding: \[(.*)\]")
_SETTING = re.compile(rf"\s*(?:\.set\s+({NAME})\s*,|({NAME})\s*=)")
_ALIGNMENT = re.compile(r"\s*\.p2alignl?\s+(\d{1,2})\b")
_DATA = {".byte": 1, ".short": 2, ".long": 4, ".quad": 8}
_UNSIZED = (".fill", ".zero", ".space", ".org", ".asci", ".section", ".text", ".amd_kernel_code_t")
_FAR = 1 << 20
_REPORT = re.compile(r"^<(stdin|instantiation)>:(\d+):\d+: (error|warning|note): (.*)\n(.*)", re.MULTILINE)
_LACKS_SYMBOL = re.compile(r"expected absolute expression|\.err(?:or)? (?:directive|encountered)")


class Origin(NamedTuple):
    written: SourceLine
    """The line that it is made from, which may be in a macro."""
    used_at: SourceLine
    """The same line, or the one outside all macros that uses the macro."""


class AssemblerError(NamedTuple):
    at: SourceLine
    message: str
    statement: str
    """As the assembler saw it."""

    @property
    def is_of_instruction(self) -> bool:
        """Directives come and go with LLVM's versions, and the code is whole without one."""
        return (
            not self.statement.startswith(".")
            and "directive" not in self.message
            and "metadata" not in self.message.lower()
        )


class Expansion(NamedTuple):
    lines: list[str]
    """As a listing, so that a branch by a number of words can be followed."""
    origins: list[Origin]
    errors: list[AssemblerError]


def expand(llvm: Llvm, source: Sequence[SourceLine], target: Target, cancellation: Cancellation) -> Expansion:
    """Raises `UnavailableError` if the file needs more than is here, such as a symbol from its build."""
    prelude, body = list(guards(source)), list(_marked(source))
    flags = ["-triple=amdgcn-amd-amdhsa", f"-mcpu={target.cpu}", f"-mattr={target.mattr}", "-show-encoding"]
    text = "\n".join([*prelude, *(line for line, _ in body), ""])
    outcome = run_tool(llvm, "llvm-mc", flags, text, cancellation)
    errors = list(_errors(outcome.stderr, [*[source[0]] * len(prelude), *(each for _, each in body)]))
    if outcome.ending is not Ending.EXITED or not (outcome.ok or errors):
        raise UnavailableError(failure_of(llvm, outcome).message)
    if outcome.stdout.count("\n") > 2 * MOST_LINES:
        raise UnavailableError(f"it expands past the limit of {MOST_LINES:,} lines")
    _refuse_if_incomplete(errors)
    lines, origins = zip(*_listed(outcome.stdout.split("\n"), source), strict=True)
    return Expansion(list(lines), list(origins), errors)


def _marked(source: Sequence[SourceLine]) -> Iterator[tuple[str, SourceLine]]:
    """The target comes from the options, as another LLVM may have spelt it."""
    in_block = False
    for number, each in enumerate(source):
        statement = statement_on(each.text, 0)
        text = statement.text
        if text.startswith(".amdgcn_target"):
            yield each.text[: statement.column], each
            continue
        if not in_block and (statement.labels or (text and not _SILENT.match(text))):
            yield f'.ident "@{number}"', each
        if in_block or text or statement.labels:
            yield each.text, each
        in_block = text.startswith(_BLOCKS) or (in_block and not text.startswith(".end_amd"))


def _errors(stderr: str, inputs: Sequence[SourceLine]) -> Iterator[AssemblerError]:
    """One in a macro is followed by a note for each use around it, the outermost last."""
    error: AssemblerError | None = None
    for place, line, kind, message, statement in _REPORT.findall(stderr):
        if kind != "note":
            yield from [error] if error else ()
            text = statement_on(statement, 0).text
            error = AssemblerError(inputs[0], one_line(message), one_line(text)) if kind == "error" else None
        if error and place == "stdin":
            error = error._replace(at=inputs[min(int(line), len(inputs)) - 1])
    yield from [error] if error else ()


def _refuse_if_incomplete(errors: Sequence[AssemblerError]) -> None:
    """What follows such an error is only its echo."""
    for error in errors:
        place = f"on line {error.at.main_line + 1}"
        if error.message.startswith(REFUSAL):
            raise UnavailableError(f"{place}, {error.message.removeprefix(REFUSAL)}")
        if _LACKS_SYMBOL.match(error.message) or error.statement.lower().startswith((".err", ".if", ".rep")):
            raise UnavailableError(
                f"llvm-mc stops {place}, at `{error.statement[:60]}`: {error.message}; "
                "if the build defines symbols, give them defaults with `.ifndef`"
            )


def _listed(output: Sequence[str], source: Sequence[SourceLine]) -> Iterator[tuple[str, Origin]]:
    in_macro, origin, address = _in_macros(source), Origin(source[0], source[0]), 0
    yield HEADING, origin
    named = {
        name
        for line in output
        if not _is_about_symbol(line)
        for name in re.findall(NAME, line.partition(";")[0])
    }
    for line in output:
        if (mark := _MARK.fullmatch(line)) and int(mark[1]) < len(source):
            written = source[int(mark[1])]
            origin = Origin(written, origin.used_at if in_macro[int(mark[1])] else written)
        elif encoding := _ENCODING.search(line):
            yield with_address(line[: encoding.start()], address), origin
            address += encoding[1].count(",") + 1
        elif (setting := _SETTING.match(line)) and line[0] != "\t":
            yield from [(line, origin)] * ((setting[1] or setting[2]) in named)
        elif line.strip() and not line.lstrip().startswith((";", ".no_dead_strip")):
            word = line.split()[0]
            yield with_address(line, address) if word in _DATA else line, origin
            address += _DATA.get(word, _FAR * word.startswith(_UNSIZED))
            if alignment := _ALIGNMENT.match(line):
                address += -address % (1 << min(int(alignment[1]), 20))


def _is_about_symbol(line: str) -> bool:
    return line.startswith((".set ", "\t.no_dead_strip", "\t.ident")) or (" = " in line and line[0] != "\t")


def _in_macros(source: Sequence[SourceLine]) -> list[bool]:
    depth, inside = 0, []
    for each in source:
        word = (
            each.text.split(None, 1)[0].lower()
            if ".m" in each.text.lower() or ".e" in each.text.lower()
            else ""
        )
        depth = max(0, depth + (word == ".macro") - (word in (".endm", ".endmacro")))
        inside.append(depth > 0)
    return inside
