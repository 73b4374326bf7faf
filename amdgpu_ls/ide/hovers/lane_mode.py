"""The lane mode that an instruction needs and runs in, with the lines that explain it."""

from collections.abc import Callable
from typing import Any

from amdgpu_ls.analysis.wqm import LaneModes, lane_modes
from amdgpu_ls.analysis.wqm.modes import Mode, Role
from amdgpu_ls.analysis.wqm.needs import Why
from amdgpu_ls.blocks import Instruction
from amdgpu_ls.ide.cursor import Cursor
from amdgpu_ls.ide.hovers import Topic
from amdgpu_ls.ide.lanes import modes_in_use
from amdgpu_ls.ide.prose import LineLink, Paragraph, Piece, Strong

Linker = Callable[[Instruction], LineLink]

_LONGEST_CHAIN = 6
_MEANINGS = {
    Mode.EXACT: "only live lanes are on",
    Mode.WQM: "helper lanes fill up each quad",
    Mode.STRICT_WQM: "each quad with an active lane is fully on",
    Mode.STRICT_WWM: "all lanes are on",
}
# Each completes both "it ..." and "line 7, which ...".
_ROLES = {
    Role.DERIVATIVES: "takes derivatives across each quad",
    Role.WQM: "asks for its value in helper lanes too",
    Role.SOFT_WQM: "takes WQM where the function has any",
    Role.STRICT_WQM: "asks for its operand in whole quads",
    Role.STRICT_WWM: "asks for its operand in all lanes",
    Role.SET_INACTIVE: "gives the inactive lanes a value",
    Role.QUAD_LOAD: "loads one value across the four lanes of each quad",
    Role.OUTPUT: "sets an output that helper lanes must have too",
    Role.EXACT: "has an effect that helper lanes must not have",
    Role.BLEND_EXPORT: "exports whole quads of data for dual-source blending, from live lanes only",
    Role.RETURN: "hands the shader's results to the epilog",
}
_FIRST_LINKS = {
    Why.FEEDS: "its result feeds ",
    Why.PRECEDES: "helper lanes must come through it to reach ",
    Why.SHARES_SUCCESSOR: "the edges into a block must agree on the mode, and another path leads to ",
    Why.FOLLOWS_FUNCTION: "it takes WQM where the function has any, and that comes from ",
}


def describe(cursor: Cursor) -> list[Paragraph]:
    context, instruction = cursor.context, cursor.instruction
    if context is None or instruction is None or not context.target.is_amdgcn:
        return []

    def link(other: Instruction) -> LineLink:
        return LineLink(cursor.section.file_line(other.line))

    modes = lane_modes(context)
    if not modes.changes_mode and not modes.need(instruction) and instruction not in modes.code.roles:
        return [["Needs no lane mode; runs in ", Strong(modes.runs_in(instruction).phrase), "."]]
    return [[*_need(modes, instruction, link), " ", *_running(modes, instruction, link)]]


def _need(modes: LaneModes[Any], instruction: Instruction, link: Linker) -> list[Piece]:
    need, role = modes.need(instruction), modes.code.roles.get(instruction)
    if need is None:
        if role in (Role.DERIVATIVES, Role.STRICT_WQM, Role.STRICT_WWM):
            mode = Mode.WQM if role is Role.DERIVATIVES else Mode[role.name]
            return [
                f"Needs no lane mode itself, but it {_ROLES[role]}, so what feeds it needs {mode.phrase}."
            ]
        return ["Needs no particular lane mode."]
    start: list[Piece] = ["Needs ", Strong(need.mode.phrase), ": "]
    chain = [cause for _, cause in modes.needs.chain(instruction)]
    if not chain:
        return [*start, f"it {_ROLES[role]}." if role in _ROLES else "it feeds itself."]
    links: list[Piece] = [link(cause) for cause in chain]
    if len(links) > _LONGEST_CHAIN:
        links[_LONGEST_CHAIN - 2 : -1] = [f"{len(links) - _LONGEST_CHAIN + 1} more"]
    steps = [piece for each in links for piece in (" → ", each)][1:]
    origin = modes.code.roles.get(chain[-1])
    return [*start, _FIRST_LINKS[need.why], *steps, f", which {_ROLES[origin]}." if origin in _ROLES else "."]


def _running(modes: LaneModes[Any], instruction: Instruction, link: Linker) -> list[Piece]:
    mode, need, cause = modes.runs_in(instruction), modes.need(instruction), modes.switched_by(instruction)
    verb = "is expected to run" if modes.is_predicted else "runs"
    follows_exec = modes.code.follows_exec(instruction)
    if need and need.mode is mode:
        since: list[Piece] = [" since ", link(cause)] if cause and not modes.is_predicted else []
        return [f"It {verb} in that mode", *since, f": {_MEANINGS[mode]}."]
    opening = "But it" if need and follows_exec and not mode.satisfies(need.mode) else "It"
    said: list[Piece] = [f"{opening} {verb} in ", Strong(mode.phrase)]
    if cause and cause is not instruction:
        said += [" for the sake of " if modes.is_predicted else " since ", link(cause)]
    elif not modes.changes_mode:
        said.append(", like the whole function")
    elif mode is Mode.EXACT and instruction.block.index == 0:
        said.append(", in which a function starts")
    said.append(f": {_MEANINGS[mode]}")
    return [*said, ", and does the same whichever lanes are on." if need and not follows_exec else "."]


def _has_modes(cursor: Cursor) -> bool:
    return bool(cursor.context and modes_in_use(cursor.context))


TOPIC = Topic(30, describe, leads=_has_modes)
