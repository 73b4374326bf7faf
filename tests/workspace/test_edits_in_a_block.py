"""An edit within a block has only that read again. What comes of it must equal a fresh read."""

import re
from random import Random

import pytest

from amdgpu_ls.model.ir.function import IrFunction
from amdgpu_ls.syntax.source import language_of
from amdgpu_ls.text.span import Edit, Span
from benchmarks.inputs import DIALECTS, generate
from benchmarks.inputs.writer import Shape
from tests.support.snippets import mir
from tests.workspace.test_edits import checked, state

NUMBERED = """\
; RUN: llc -mtriple=amdgcn -mcpu=gfx900 < %s
@g = addrspace(3) global i32 poison
define amdgpu_ps float @f(i32 %0, float %x) {
  %2 = add i32 %0, 1
  %3 = add i32 %2, 2 ; a comment
  add i32 %3, 3
  %5 = load i32, ptr addrspace(3) @g, align 4, !noundef !0
  %6 = call i32 asm "v_mov_b32 $0, $1", "=v,v"(i32 %5)
  %7 = icmp eq i32 %4, %6
  %8 = mul i32 %4, %4
  br i1 %7, label %9, label %13

9:
  %10 = phi i32 [ %8, %1 ], [ %11, %9 ]
    #dbg_value(i32 %10, !0, !DIExpression(), !0)
  %11 = add i32 %10, 1
  %12 = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %11)
  switch i32 %12, label %9 [
    i32 0, label %13
  ]

13:
  %y = fadd float %x, 1.0
  br label %14
  %z = fmul float %y, 2.0
  ret float %z
}
!0 = !{}
"""
HAND_WRITTEN = """\
# RUN: llc -mtriple=amdgcn -mcpu=gfx900 -run-pass=none %s -o -
---
name: f
tracksRegLiveness: true
stack:
  - { id: 0, size: 4 }
body: |
  bb.0:
    successors: %bb.1, %bb.2
    liveins: $vgpr0, $sgpr0
    %0:vgpr_32 = COPY $vgpr0
    %1:sreg_32 = COPY $sgpr0 ; a comment
    %2:vgpr_32 = V_MOV_B32_e32 %stack.0, implicit $exec
    S_CMP_EQ_U32 %1, 0, implicit-def $scc
    S_CBRANCH_SCC1 %bb.2, implicit $scc

  bb.1:
    liveins: $vgpr0
    BUNDLE implicit %0 {
      S_NOP 0, implicit %0
    }
    INLINEASM &"s_mov_b32 exec_lo, $0", 1, 9, %1
    %3:vgpr_32 = V_ADD_U32_e32 %1, %2, implicit $exec

  bb.2:
    liveins: $vgpr0
    %4:sreg_32 = S_ADD_U32 %1, 7, implicit-def $scc
    S_ENDPGM 0, implicit %4
...
"""
TEXTS = {
    "numbered": NUMBERED,
    "hand-written": HAND_WRITTEN,
    **{each.title: generate(each, Shape(1, 60, run=3)).text for each in DIALECTS},
}
TYPED = [*' ?019x%$,:;"{}#\n', "/*", "*/", "bb.1", "i64", "vreg_64", "\n...\n", "\nx:\n", "\n  bb.9:\n"]


def random_edit(random, lines):
    """Mostly a keystroke, or else a word or a line from elsewhere."""
    row, other = random.randrange(len(lines) - 1), random.choice(lines)
    column = random.randrange(len(lines[row]) + 1)
    words = [*re.finditer(r"[%$]?\w+", lines[row])]
    match random.randrange(6):
        case 0:
            return Edit(Span(row, 0, row + 1, 0), "")
        case 1:
            return Edit(Span(row, 0, row, 0), other + "\n")
        case 2 if words:
            word = random.choice(re.findall(r"[%$]?\w+", other) or ["0"])
            return Edit(Span.on_line(row, *random.choice(words).span()), word)
        case 3:
            return Edit(Span.on_line(row, column, column + 1), "")
    return Edit(Span.on_line(row, column, column), random.choice(TYPED))


def model(document):
    for section in document.source.functions():
        function = document.context(section).function
        yield section.code, function.name, function.span, function.problems
        for block in function.blocks:
            assert all(each is function.blocks[each.index] for each in block.successors + block.predecessors)
            assert all(each.block is block for each in block.instructions)
            yield block.name, block.index, block.span, block.has_parse_error
            yield [[each.index for each in edges] for edges in (block.successors, block.predecessors)]
            yield [(each.name, each.index, each.line, each.span) for each in block.instructions]
        yield names_of(function) if isinstance(function, IrFunction) else headers_of(function)


def names_of(function):
    assert all(block is function.blocks[block.index] for block in function.labels.values())
    defined = {name: each.span for name, each in (*function.values.items(), *function.labels.items())}
    return (
        defined,
        [*function.labels],
        function.mentions,
        function.redefinitions,
        function.damaged_names,
        function.unfinished_names,
    )


def headers_of(function):
    headers = [(block.index, vars(header) | {"memo": None}) for block, header in function.headers.items()]
    registers = [[each.text for each in instruction.defs] for instruction in function.instructions]
    opaque = {block.index for block in function.opaque_blocks}
    return headers, registers, opaque, function.unread_lines, function.register_classes, function.body


@pytest.mark.parametrize("name", TEXTS)
@pytest.mark.parametrize("seed", [0, *(pytest.param(each, marks=pytest.mark.slow) for each in range(1, 4))])
def test_edits_equal_a_fresh_read(name, seed):
    random, text = Random(seed), TEXTS[name]
    language = language_of("", text)
    document = checked(text, language)
    for _ in range(40):
        if document.buffer.text() != text and random.random() < 0.6:
            document.follow(document.buffer.replace_all(text))
        else:
            document.follow(document.buffer.apply(random_edit(random, document.buffer.lines)))
        document.check()
        fresh = checked(document.buffer.text(), language)
        assert state(document) == state(fresh)
        assert [*model(document)] == [*model(fresh)]


@pytest.mark.parametrize(
    ("text", "old", "new"),
    [
        (NUMBERED, "add i32 %10, 1", "add i32 %10, ?"),
        (NUMBERED, "  %11 =", "  %n = add i32 1, 2\n  %11 ="),
        (HAND_WRITTEN, "%1, %2,", "%1, %2 ?,"),
        (HAND_WRITTEN, "    INLINEASM", "    S_NOP 0\n    INLINEASM"),
    ],
)
def test_the_other_blocks_are_kept(text, old, new):
    document = checked(text, language_of("", text))
    before = [block.instructions for block in document.context(*document.source.functions()).function.blocks]
    document.follow(document.buffer.replace_all(text.replace(old, new)))
    after = document.context(*document.source.functions()).function.blocks
    assert [index for index, block in enumerate(after) if block.instructions is not before[index]] == [1]


def test_a_kept_block_gains_and_loses_a_hazard_with_the_block_above():
    text = mir(
        """
        bb.0:
          $vgpr2 = V_MOV_B32_e32 1, implicit $exec
        bb.1:
        bb.2:
          $vgpr1 = V_MOV_B32_dpp $vgpr1, $vgpr0, 273, 15, 15, 0, implicit $exec
          S_ENDPGM 0""",
        "-mcpu=gfx900 -start-after=post-RA-hazard-rec",
    )
    document = checked(text, language_of("", text))
    kept = document.context(*document.source.functions()).function.blocks[2]
    for written, codes in (("$vgpr0 =", ["hazard"]), ("$vgpr3 =", [])):
        document.follow(document.buffer.replace_all(text.replace("$vgpr2 =", written)))
        document.check()
        assert [each.code for each in document.diagnostics()] == codes
        assert document.context(*document.source.functions()).function.blocks[2] is kept


def test_an_edit_to_one_copy_of_a_function_leaves_the_other_whole():
    document = checked(NUMBERED, language_of("", NUMBERED))
    copy = NUMBERED[NUMBERED.index("define") : NUMBERED.index("!0 =")]
    twice = NUMBERED.replace(copy, copy.replace("a comment", "one") + copy.replace("a comment", "two"))
    for text in (twice, twice.replace("  %11 =", "  %n = add i32 1, 2\n  %11 =", 1)):
        document.follow(document.buffer.replace_all(text))
        document.check()
    assert [*model(document)] == [*model(checked(text, language_of("", text)))]
