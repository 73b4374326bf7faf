"""A function's control-flow graph as plain data, and as DOT."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import Any, NamedTuple

from amdgpu_ls.analysis.wqm import lane_modes
from amdgpu_ls.blocks import Block
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.machine.operands import OperandKind
from amdgpu_ls.model.context import AnyContext
from amdgpu_ls.model.ir.instruction import IrInstruction
from amdgpu_ls.syntax.section import Section

_COLOURS = {"exact": "#d4edd4", "wqm": "#ffe9a8", "strict-wqm": "#f3cdf0", "strict-wwm": "#c5e8f5"}
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
_MOST_LINES = 24
_WIDEST_LINE = 90


class Run(NamedTuple):
    mode: str
    """Empty on targets that have no lane modes."""
    code: list[str]


class Node(NamedTuple):
    name: str
    line: int
    end_line: int
    """Both are lines of the file."""
    runs: list[Run]


class Edge(NamedTuple):
    source: int
    target: int
    label: str


class Graph(NamedTuple):
    function: str
    nodes: list[Node]
    edges: list[Edge]


def graph_of(section: Section, context: AnyContext) -> Graph:
    blocks: list[Block[Any]] = context.function.blocks
    edges = [
        Edge(block.index, successor.index, labels.get(successor.name, ""))
        for block in blocks
        for labels in [_edge_labels(block)]
        for successor in block.successors
    ]
    return Graph(context.function.name, [_node(section, context, block) for block in blocks], edges)


def _node(section: Section, context: AnyContext, block: Block[Any]) -> Node:
    def mode_of(instruction: Any) -> str:
        return lane_modes(context).runs_in(instruction).label if context.target.is_amdgcn else ""

    lines = context.function.lines
    runs = [
        Run(mode, [lines[each.line][each.span.column :] for each in instructions])
        for mode, instructions in groupby(block.instructions, mode_of)
    ]
    last = block.instructions[-1].span if block.instructions else block.span
    return Node(block.name, section.file_line(block.span.line), section.file_line(last.end_line), runs)


def _edge_labels(block: Block[Any]) -> dict[str, str]:
    last = block.instructions[-1] if block.instructions else None
    if isinstance(last, IrInstruction):
        words = {"br": ("true", "false"), "switch": ("default",)}.get(last.opcode, ())
        names = [target.name for target in last.targets]
        return dict(zip(names, words, strict=False)) if len(set(names)) > 1 else {}
    return {
        operand.name: each.name.removeprefix("S_CBRANCH_").lower()
        for each in block.instructions
        if isinstance(each, MachineInstr) and each.name.startswith("S_CBRANCH_")
        for operand in each.operands
        if operand.kind is OperandKind.BLOCK
    }


def as_dot(graph: Graph) -> str:
    """Each block is a table with one coloured row for each run of a lane mode."""
    lines = [
        "digraph {",
        f"  label=<{_text(graph.function) or ' '}>; labelloc=t;",
        '  graph [fontname="monospace"]; edge [fontname="monospace", fontsize=10];',
        '  node [shape=plain, fontname="monospace", fontsize=10];',
        *(f"  b{index} [label=<{''.join(_table(node))}>];" for index, node in enumerate(graph.nodes)),
        *(f"  b{s} -> b{t}{f' [label=<{_text(label)}>]' if label else ''};" for s, t, label in graph.edges),
    ]
    return "\n".join([*lines, "}\n"])


def _table(node: Node) -> Iterator[str]:
    yield '<table border="0" cellborder="1" cellspacing="0" cellpadding="4">'
    yield f'\n    <tr><td colspan="2"><b>{_text(node.name) or " "}</b> (line {node.line + 1})</td></tr>'
    for mode, code in node.runs:
        hidden = len(code) - _MOST_LINES
        shown = [*code[: _MOST_LINES - 2], f"… {hidden + 1} more", code[-1]] if hidden > 0 else code
        cell = f'td bgcolor="{_COLOURS.get(mode, "white")}"'
        listing = "".join(f'{_text(line)}<br align="left"/>' for line in shown)
        yield f'\n    <tr><{cell}>{mode}</td><{cell} align="left">{listing}</td></tr>'
    yield "</table>"


def _text(text: str) -> str:
    """Graphviz reads markup, entities and backslash escapes in a label."""
    text = _UNPRINTABLE.sub(" ", text if len(text) <= _WIDEST_LINE else text[: _WIDEST_LINE - 1] + "…")
    return re.sub(r'[&<>"\[\]]', lambda found: f"&#{ord(found[0])};", text).replace("\\", "\\\\")
