"""What analyses can ask of a function and of its module."""

import pytest

from amdgpu_ls.model.ir.reader import read_ir_function
from amdgpu_ls.model.module import Module, ModuleView, header_of
from amdgpu_ls.syntax.section import Language
from amdgpu_ls.syntax.source import Source
from tests.syntax.test_ir import EVERYTHING, PLAIN


def sections(text):
    return Source(text, Language.IR).sections


def function(text, name):
    return read_ir_function(next(each for each in sections(text) if each.name == name).code.lines)


@pytest.mark.parametrize(
    ("name", "type_"),
    [
        ("slot", "ptr addrspace(5)"),
        ("b", "{ i32, i1 }"),
        ("e", "i1"),
        ("f", "%pair"),
        ("g", "<2 x float>"),
        ("j", "<4 x i1>"),
        ("n", "<2 x ptr>"),
        ("r", "ptr"),
        ("w", "i32"),
    ],
)
def test_result_types(name, type_):
    assert function(EVERYTHING, "values").definition(name).type == type_


def test_unnamed_values_and_blocks_are_numbered():
    assert list(function(EVERYTHING, "spread").values) == ["0", "pointers", "2", '"3"', "3", "9", "last"]
    edges = {
        block.name: [each.name for each in block.successors]
        for block in function(EVERYTHING, "branches").blocks
    }
    assert edges["0"] == ["first", "second", "-odd.$name"]
    assert edges["7"] == ["8"]


def test_a_quoted_name_is_no_number_however_it_is_escaped():
    text = 'define void @f() {\n  %"\\C2\\B2" = add i8 1, 1\n  %"\\37" = add i8 1, 1\n  %1 = add i8 1, 1\n}'
    read = function(text, "f")
    assert (set(read.values), read.problems) == ({'"\u00b2"', '"7"', "1"}, [])


def test_instructions():
    main = function(PLAIN, "main")
    assert (main.calling_convention, list(main.attributes)) == ("amdgpu_ps", ["#0"])
    assert "inreg" in main.definition("x").attributes
    assert [operand.integer for operand in main.definition("sum").operands] == [None, 1]
    assert [user.name for user in main.users("sum")] == ["text", "0"]
    assert main.definition("text").asm == ("v_mov_b32 $0, $1 ; text", "=v,s", True)
    old = main.definition("old")
    assert (old.flags, old.address_space, old.ordering, old.syncscope) == (("add",), 1, "monotonic", "agent")
    assert [(value.name, label.name) for value, label in main.definition("result").incoming] == [
        ("0", "then"),
        ("old", "entry"),
    ]


def test_statements_of_one_shape_keep_their_own_names_numbers_and_types():
    body = """define void @f() {
%a = extractvalue { i8, float } %s, 0
%longer = extractvalue { i8, float } %t, 1
%b = insertvalue %A %s, i32 7, 0
%c = insertvalue %Other %other, i32 -1234, 0
}"""
    read = function(body, "f")
    assert [each.type for each in read.instructions] == ["i8", "float", "%A", "%Other"]
    other, number = read.definition("c").operands
    assert (other.name, number.integer) == ("other", -1234)
    assert read.lines[4][number.span.column : number.span.end_column] == "-1234"


def test_module_facts():
    module = Module(sections(EVERYTHING))
    assert module.triple == "amdgcn-amd-amdhsa"
    assert module.calling_convention("spread") == "amdgpu_gfx"
    assert module.function_attributes("spread")["target-cpu"] == "gfx900"
    assert module.declaration("@ranged").signature.parameters == ("ptr", "ptr", "float", "ptr")
    assert module.declaration("@variable").type == "ptr addrspace(1)"
    assert module.declaration("%pair").type == "{ i32, float }"
    assert module.declaration("@absent") is None
    assert module.locals_of("unwinds") == ({"caught"}, {"0", "pad", "done"})
    section, span = module.site("@quoted global")
    assert section.code.lines[span.line][span.column : span.end_column] == '@"quoted global"'


def test_a_view_is_stale_only_when_what_it_read_changes():
    view = ModuleView(Module(sections(PLAIN)))
    view.ask(Module.function_attributes, "main")
    assert Module(sections("\n\n" + PLAIN.replace("[4 x", "[8 x"))).still_answers(view.reads)
    assert not Module(sections(PLAIN.replace("gfx900", "gfx1100"))).still_answers(view.reads)


def test_a_header_ignores_the_body():
    header, same, other = (header_of(sections(PLAIN.replace(old, ""))[1]) for old in ("", " nsw", " inreg"))
    assert header == same != other
