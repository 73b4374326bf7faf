import pytest

from amdgpu_ls.isa.table import Table
from amdgpu_ls.syntax.grammar import Grammar
from amdgpu_ls.syntax.ir import parser as ir
from amdgpu_ls.syntax.mir import parser as mir


@pytest.mark.parametrize("grammar", [ir.GRAMMAR, mir.GRAMMAR], ids=["ir", "mir"])
def test_the_parse_tables_are_of_the_grammar_as_it_stands(grammar):
    made_from = [key.partition(" lark ")[0] for key in Table("parsers").keys]
    assert grammar.key.partition(" lark ")[0] in made_from, "run `python -m tools.tables.parsers`"


def test_a_grammar_with_no_tables_is_built():
    built = Grammar(mir.GRAMMAR.file, {**mir.GRAMMAR.options, "debug": False})
    assert built.key not in Table("parsers").keys
    trees = [each.parser(None).parse("killed %1.sub0:vreg_64", "operand") for each in (built, mir.GRAMMAR)]
    assert trees[0] == trees[1]
