"""Regenerates the parse tables, after a change to a grammar or to lark: `python -m tools.tables.parsers`."""

import sys

from lark.grammar import Rule
from lark.lexer import TerminalDef

from amdgpu_ls.syntax.ir import parser as ir
from amdgpu_ls.syntax.mir import parser as mir
from tools.tables.output import update

if __name__ == "__main__":
    rows = {each.key: each.build().memo_serialize([TerminalDef, Rule]) for each in (ir.GRAMMAR, mir.GRAMMAR)}
    sys.exit(update({"parsers": rows}))
