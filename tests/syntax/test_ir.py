"""What the parser reads, and what a fault costs."""

import random
import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from amdgpu_ls.model.ir.globals import read_ir_globals
from amdgpu_ls.model.ir.reader import read_ir_function
from amdgpu_ls.syntax.section import Language
from amdgpu_ls.syntax.source import Source
from tests.support.commands import llvm_tool
from tests.support.snippets import alarms, check, check_fix

EVERYTHING = Path(__file__).with_name("every_construct.ll").read_text("utf-8")
PLAIN = """\
%pair = type { i32, float }
@lds = addrspace(3) global [4 x i32] poison, align 4
declare i32 @helper(i32 noundef) #0
define amdgpu_ps i32 @main(i32 inreg %x, ptr addrspace(1) %p) #0 {
entry:
  %sum = add nsw i32 %x, 1 ; a "quote
  %text = call i32 asm sideeffect "v_mov_b32 $0, $1 ; text", "=v,s"(i32 %sum)
  %old = atomicrmw add ptr addrspace(1) %p, i32 %text syncscope("agent") monotonic, align 4, !note !0
  %small = icmp ult i32 %old, 4
  br i1 %small, label %then, label %done
then:
  %pick = shufflevector <2 x i32> <i32 1, i32 2>, <2 x i32> poison, <2 x i32> zeroinitializer
  %0 = call i32 @helper(i32 %sum) ; a comment
  br label %done
done:
  %result = phi i32 [ %0, %then ], [ %old, %entry ]
  ret i32 %result
}
attributes #0 = { nounwind "target-cpu"="gfx900" }
!0 = !{}
"""


def models(text):
    for section in Source(text, Language.IR).sections:
        yield (read_ir_function if section.is_function else read_ir_globals)(section.code.lines)


def names_in(text):
    return [(each.kind, each.name, each.is_definition) for model in models(text) for each in model.mentions]


def test_every_construct_is_read():
    check(EVERYTHING)


@pytest.mark.llvm
@pytest.mark.parametrize("text", [EVERYTHING, PLAIN], ids=["everything", "plain"])
def test_llvm_reads_the_samples_too(text):
    assert llvm_tool("llvm-as", "--disable-output", text=text).returncode == 0


@pytest.mark.parametrize(
    "statement",
    [
        "%r = fadd float f0x3FB8AA3B, -inf",
        "%r = fadd float +qnan, -snan(0x1)",
        "%r = fadd float +nan(0x3), 0x1.8p+3",
        "%r = add brandnew i32 1, 2",
        "%r = load atomic elementwise <2 x i32>, ptr null monotonic, align 8",
        "%r = atomicrmw newoperation ptr null, i32 1 seq_cst",
        "call void @f(ptr newattribute(a: b(1), 2) null) otherattribute",
        "%r = bitcast i8 1 to b8",
        "store i1 icmp eq (ptr @f, ptr null), ptr getelementptr ([2 x i8], ptr @f, i32 0, inrange i32 1)",
        "fence seq_cst, !new !DINewNode(newField: DW_NEW_thing, other: 1)",
    ],
)
def test_spellings_of_other_versions(statement):
    check(f"define void @f() {{\n  {statement}\n  ret void\n}}\n")


def test_mentions_are_where_their_names_are():
    for section, model in zip(Source(EVERYTHING, Language.IR).sections, models(EVERYTHING), strict=True):
        for mention in model.mentions:
            line, column, _, end = mention.span
            spelling = section.code.lines[line][column:end].replace('"', "").replace("\\20", " ")
            assert spelling.removeprefix(mention.kind.sigil) == mention.name.strip('"').replace("\\20", " ")


@pytest.mark.parametrize("seed", range(20))
def test_line_breaks_are_only_spaces(seed):
    chance = random.Random(seed)
    head, body, tail = re.split(r"(?<=#0 \{\n)|(?=\nattributes)", re.sub(r" ; a .*", "", PLAIN))
    body = re.sub(
        r'"[^"]*"|\s+', lambda found: chance.choice("\n  ") if found[0].isspace() else found[0], body
    )
    check(head + body + tail)
    assert names_in(head + body + tail) == names_in(PLAIN)


def test_a_half_typed_line_costs_one_error_on_that_line():
    lines = PLAIN.split("\n")
    for number in range(4, lines.index("}")):
        for length in range(len(lines[number].partition(" ; a ")[0])):
            if lines[number][:length].strip():
                found = alarms("\n".join([*lines[:number], lines[number][:length], *lines[number + 1 :]]))
                assert [each.span.line for each in found] in ([], [number]), lines[number][:length]


@pytest.mark.parametrize(
    ("statement", "culprit", "message"),
    [
        ("%r = add i32 1,", "1,", "ends too early; expected a value"),
        ("%r = add i32 1 2", "2", "expected `,`"),
        ("%r = add int 1, 2", "int", "unknown word `int`"),
        ("%r = atomicrmw ad ptr null, i32 1 seq_cst", "ad", "did you mean `add`"),
        ("%r = icmp oeq i32 1, 2", "oeq", "needs one of its predicates"),
        ("%r = select i1 true, i32 1", "1", "takes 3 operands, not 2"),
        ("%r = store i32 1, ptr null", "%r", "no result to name"),
        ("%r = load i32, ptr null acquire", "acquire", "only `load atomic`"),
        ('call void asm "s_nop 0', '"', "string is never closed"),
        ("%r = fadd <2 x float> <float 1.0, float 2.0], poison", "]", "expected `>`"),
    ],
)
def test_messages_point_at_the_token(statement, culprit, message):
    (found,) = check(f'define void @f() {{\n{statement} ; expect: syntax\n  ret void ; a "b"\n}}\n')
    assert statement[found.span.column : found.span.end_column] == culprit
    assert message in found.message


def test_a_misspelt_attribute_is_caught_and_mended():
    check_fix("declare void @f() nounwnd ; expect: syntax\n", "declare void @f() nounwind\n")


@pytest.mark.parametrize(
    "text",
    [
        "define void @f( { ; expect: syntax\n  store i32 %x, ptr null\n  ret void\n}",
        "defin void @f() { ; expect: syntax\n  %x = add i32 1, 2\n  %y = add i32 1, 2\n  ret void\n}",
        "define void @f() {\n  ret void ; expect: syntax\ndefine void @g() {\n  ret void\n}",
        "define i32 @f() {\n  %x add i32 1, 2 ; expect: syntax\n  ret i32 %x\n}",
        "define void @f() {\n  %5 = add i32 1, 2\n  %3 = add i32 1, 2 ; expect: syntax\n  ret void\n}",
        "define void @f(i32 %x) {\n  %x = add i64 1, 2 ; expect: syntax\n  ret void\n}",
        "@g = global i32 0\ndefine void @g() { ; expect: syntax\n  ret void\n}",
        "!0 = !{}\n!named = !{}\n!named = !{}\n!0 = !{} ; expect: syntax",
        "declare void @g()\ndefine v ; expect: syntax\n  call void @g()\n  ret void\n}",
        "@g = global i32 ; expect: syntax\n@h = global ptr @g",
        "define void @f() { call void @g() ret void } define void @g() { ret void } @h = global ptr @g",
    ],
)
def test_recovery_and_redefinitions(text):
    check(text + "\n")


def test_deep_nesting_needs_no_recursion():
    check(f"@deep = global {'[1 x ' * 1000}i8{']' * 1000} zeroinitializer\n!0 = {'!{' * 1000}{'}' * 1000}\n")


@settings(max_examples=60)
@given(st.randoms(use_true_random=False))
def test_damage_never_raises(chance):
    pieces = re.findall(r"\w+|\W", PLAIN)
    spare = re.findall(r"\w+|\W", EVERYTHING)
    for _ in range(6):
        at = chance.randrange(len(pieces))
        pieces[at : at + chance.randrange(3)] = chance.sample(spare, chance.randrange(3))
    assert all(found.code != "internal-error" for found in alarms("".join(pieces)))
