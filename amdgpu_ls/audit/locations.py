"""Gives each IR instruction its own line as a debug location, which LLVM carries into machine code.

The audited code is compiled without them. A second compile with them only says where its faults come from.
"""

import re
from collections.abc import Iterator, Mapping

from amdgpu_ls.analysis.changes.matching import Matching
from amdgpu_ls.llvm.inputs.excerpt import Excerpt
from amdgpu_ls.llvm.inputs.snapshot import Part, header
from amdgpu_ls.machine.function import MachineFunction
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.model.ir.reader import read_ir_function

# A column that tells our locations from those of the file's own debug info.
_MARK = 32767
_PRINTED = re.compile(rf":(\d+):{_MARK}\b")
_NODE = re.compile(r"^[ \t]*(?:- ')?(!\d+) = (?:distinct )?(!DILocation\(.*)", re.MULTILINE)
_FIELDS = re.compile(rf"line: (\d+), column: {_MARK}\b|inlinedAt: (!\d+)")
_OWN = re.compile(r"!dbg\s+(!\d+|!DILocation\([^()]*\))")
_PLACE_OF_LOCATION = re.compile(r"debug-location (!\d+|!DILocation\(.*\))")


def located(excerpt: Excerpt, *, in_assembly: bool = False) -> Excerpt:
    """With `in_assembly`, llc also prints them as `.loc`."""
    kind = "LineTablesOnly" if in_assembly else "NoDebug"
    file = excerpt.first_free_node
    unit = file + 1
    nodes = [
        f'!{file} = !DIFile(filename: "line", directory: "")',
        f"!{unit} = distinct !DICompileUnit(language: DW_LANG_C, file: !{file}, emissionKind: {kind})",
        f"!llvm.dbg.cu = !{{!{unit}}}",
    ]
    if '"Debug Info Version"' not in excerpt.text:
        nodes += [
            f'!{unit + 1} = !{{i32 2, !"Debug Info Version", i32 3}}',
            f"!llvm.module.flags = !{{!{unit + 1}}}",
        ]
    changed: dict[int, str] = {}
    for scope, name in enumerate(sorted(excerpt.functions), unit + 2):
        nodes.append(
            f"!{scope} = distinct !DISubprogram(file: !{file}, unit: !{unit}, "
            "type: !DISubroutineType(types: !{}), spFlags: DISPFlagDefinition)"
        )
        changed.update(_with_locations(excerpt, excerpt.snapshot.functions[name][0], f"!{scope}"))
    return excerpt.with_lines(changed).with_appended(nodes)


def _with_locations(excerpt: Excerpt, part: Part, scope: str) -> Iterator[tuple[int, str]]:
    """A function with debug info keeps its scope, so that its variables stay valid."""
    lines, heading = [excerpt.lines[row] for row in part.code_by_line()], header(part.section)
    own_scope = _OWN.search(heading)
    scope = own_scope[1] if own_scope else scope
    for instruction in reversed(read_ir_function(tuple(lines)).instructions):
        first, start, last, end = instruction.span
        if instruction.callee_name.startswith("llvm.dbg.") or lines[first].startswith("#dbg_", start):
            continue
        location = f"!dbg !DILocation(line: {part.file_line(first) + 1}, column: {_MARK}, scope: {scope})"
        start = start if first == last else 0
        text, count = _OWN.subn(location, lines[last][start:end])
        lines[last] = f"{lines[last][:start]}{text}{'' if count else ', ' + location}{lines[last][end:]}"
    if not own_scope:
        row, column = heading.count("\n"), len(heading.rpartition("\n")[2])
        lines[row] = f"{lines[row][:column]} !dbg {scope} {lines[row][column:]}"
    return ((part.file_line(index), line) for index, line in enumerate(lines))


def counterparts(function: MachineFunction, twin: MachineFunction) -> Mapping[MachineInstr, MachineInstr]:
    """Each instruction's in the compile with locations, which seldom changes the code."""
    if [each.name for each in function.instructions] == [each.name for each in twin.instructions]:
        return dict(zip(function.instructions, twin.instructions, strict=True))
    return Matching(function, twin).later


def _lines_named_in(text: str) -> list[int]:
    """The file's lines in a dump's comment or in an error. Inlined code has its call's line after its own."""
    return [int(line) - 1 for line in _PRINTED.findall(text)]


def own_line(part: Part, text: str) -> int | None:
    """The first location in LLVM's text that lies in this function."""
    start, count = part.start, len(part.section.lines)
    return next((line for line in _lines_named_in(text) if start <= line < start + count), None)


class LocationTable:
    """MIR refers to its locations by number."""

    def __init__(self, mir: str) -> None:
        self._nodes: dict[str, str] = dict(_NODE.findall(mir)) if "!DILocation" in mir else {}

    def comment_for(self, instruction: str) -> str:
        """As a dump would have it."""
        place = _PLACE_OF_LOCATION.search(instruction)
        chain, comment = [place[1]] if place else [], ""
        for node in chain:
            for line, call in _FIELDS.findall(self._nodes.get(node, node)):
                comment += f":{line}:{_MARK} " if line else ""
                chain += [call] if call and call not in chain else []
        return comment
