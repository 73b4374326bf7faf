import pytest
from lsprotocol import types

from amdgpu_ls.ide.completion.fields import KEYS
from tests.ide.requests import open_at_mark, text_in
from tests.ide.samples import IR, MIR
from tests.support.snippets import mir
from tools.corpus import run


async def completions(editor, text):
    file, position = open_at_mark(editor, text)
    return file, await editor.client.text_document_completion_async(types.CompletionParams(file.id, position))


def in_body(line):
    return MIR.replace("S_ENDPGM 0", line)


def in_fields(lines):
    return MIR.replace("tracksRegLiveness: true", lines)


def in_function(line):
    return IR.replace("ret i32 %next", line, 1)


@pytest.mark.parametrize(
    ("text", "first", "offered", "absent"),
    [
        (in_body("S_ENDP‸"), "S_ENDPGM", [], ["S_NOP", "S_ENDPGM_vi"]),
        (in_body("%9:vgpr_32 = v_fma_f3‸"), "V_FMA_F32_e64", [], []),
        (in_body("%9:vgpr_32 = nofpexcept vaddf32‸"), "V_ADD_F32_e64", ["V_ADD_F32_e32"], []),
        (in_body("%9:vgpr_32 = V_MUL_F32‸"), "V_MUL_F32_e32", ["V_MUL_F32_dpp"], []),
        (in_body("succ‸"), "successors:", [], []),
        (in_body("%9:sreg_32 = S_MOV_B32 %‸"), "%2", [], ["%0", "%sum", "%1.sub0", "%9"]),
        (in_body("%9:vgpr_32 = V_ADD_U32_e32 0, %‸"), "%sum", ["%0", "%1.sub1"], ["%2", "%1"]),
        (
            in_body("$sgpr4_sgpr5 = S_MOV_B64 $‸"),
            "$sgpr0_sgpr1",
            ["$exec", "$sgpr6_sgpr7"],
            ["$sgpr0", "$vgpr0_vgpr1"],
        ),
        (in_body("$‸ = V_MOV_B32_e32 0"), "$vgpr0", ["$vgpr1"], ["$sgpr3"]),
        (in_body("%9:‸ = S_MOV_B64 0"), "sreg_64", ["sgpr_64"], ["vreg_64", "sreg_32"]),
        (in_body("%9:sg‸"), "sgpr", ["sgpr_32", "sgpr_128"], ["vgpr_32"]),
        (in_body("S_NOP 0, implicit %1.‸"), "sub0", ["sub1"], ["sub2"]),
        (in_body("%9:vreg_64 = REG_SEQUENCE %0, ‸"), "%subreg.sub0", [], ["%0"]),
        (in_body("S_BRANCH ‸"), "%bb.0", ["%bb.2"], ["%0"]),
        (in_body("%9:vgpr_32 = PHI %0, %‸"), "%bb.0", [], ["%0"]),
        (in_body("%9:vgpr_32 = V_MOV_B32_e32 %st‸"), "%stack.0", [], []),
        (in_body("%9 = V_ADDC_U32_e32 0, %0, implicit $exec, ‸"), "implicit-def $vcc, implicit $vcc", [], []),
        (in_body("%9:_(s32) = G_INTRINSIC intrinsic(@llvm.amdgcn.wq‸"), "@llvm.amdgcn.wqm", [], []),
        (in_body("S_NOP 0 :: (load (s32) from %ir.o‸"), "%ir.out", [], []),
        (in_body("S_NOP 0, @‸"), "@lds", ["@main"], []),
        (in_fields("tracks‸"), "tracksRegLiveness", [], []),
        (in_fields("‸"), "machineFunctionInfo", [], ["name", "registers"]),
        (in_fields("legalized: ‸"), "true", ["false"], []),
        (in_fields("machineFunctionInfo:\n  isE‸"), "isEntryFunction", [], []),
        (in_fields("machineFunctionInfo:\n  mode:\n    ieee: true\n    dx‸"), "dx10-clamp", [], []),
        (in_fields("machineFunctionInfo:\n  argumentInfo:\n    workItemIDX: { ‸"), "reg", ["mask"], ["mode"]),
        (MIR.replace("id: 2, class: sreg_32", "id: 2, cl‸"), "class", [], []),
        (MIR.replace("class: sreg_32", "class: sreg_3‸"), "sreg_32", [], []),
        (MIR.replace("-run-pass=none", "-run-pass=si-wqm,si-insert-w‸"), "si-insert-waitcnts", [], []),
        (MIR.replace("-mcpu=gfx900", "-mcpu=gfx94‸"), "gfx942", [], ["gfx900"]),
        ("; RUN: llc -stop-after ‸\n", "amdgpu-remove-incompatible-functions", ["greedy"], []),
        (in_function("%x = fa‸"), "fadd", [], ["false"]),
        (in_function("%x = add i32 %‸"), "%next", ["%count", "%done"], ["%loop", "%5"]),
        (in_function("br i1 %‸"), "%done", [], []),
        (in_function("br label %‸"), "%entry", ["%loop"], ["%next"]),
        (in_function("%x = phi i32 [ 0, %‸"), "%entry", [], ["%next"]),
        (in_function("%x = icmp u‸"), "uge", ["ult"], ["une", "undef"]),
        (in_function("%x = load fl‸"), "float", [], []),
        (in_function("call void @‸"), "@sum", ["@table"], []),
        (in_function("call void @llvm.amdgcn.ballo‸"), "@llvm.amdgcn.ballot", [], []),
        (in_function('fence syncscope("wo‸'), "workgroup", [], []),
        (in_function("call void @sum() #‸"), "#0", [], []),
        (IR + "@more = global %‸", "%pair", [], ["%count"]),
        (IR + '@"\\01raw" = global i8 0\n@more = global ptr @raw‸', '@"\\01raw"', [], []),
        (IR + "define amdgpu_k‸", "amdgpu_kernel", [], []),
    ],
    ids=lambda value: (
        next((line.strip() for line in value.split("\n") if "‸" in line), "")
        if isinstance(value, str)
        else ""
    ),
)
async def test_completion_knows_its_place(editor, text, first, offered, absent):
    _, found = await completions(editor, text)
    labels = [item.label for item in sorted(found.items, key=lambda item: item.sort_text)]
    assert labels[:1] == [first]
    assert set(offered) <= set(labels)
    assert not set(absent) & set(labels)


@pytest.mark.parametrize(
    "text",
    [
        in_body("S_NOP 1‸"),
        in_body("; %‸"),
        in_body("bb.3:‸"),
        in_body("%9 =‸"),
        in_function("; %‸"),
        IR + '@s = global c"a‸',
    ],
    ids=["number", "comment", "label", "equals", "IR comment", "string"],
)
async def test_nothing_is_offered_where_nothing_fits(editor, text):
    assert not (await completions(editor, text))[1].items


async def test_an_opcode_comes_with_its_operands_unless_they_are_there(editor):
    file, found = await completions(editor, mir("%0:sreg_32 = S_AND_B3‸"))
    assert text_in(file, found.items[0].text_edit.range) == "S_AND_B3"
    assert found.items[0].text_edit.new_text == "S_AND_B32 ${1:src0}, ${2:src1}, implicit-def \\$scc"
    _, found = await completions(editor, mir("%0:sreg_32 = S_AND_B3‸ 1, 2"))
    assert found.items[0].text_edit.new_text == "S_AND_B32"


@pytest.mark.parametrize(
    ("text", "replaced"),
    [
        (in_body("%9:sreg_32 = S_AN‸D_B32 1, 2"), "S_AND_B32"),
        (in_body("S_NOP 0, implicit %s‸um, 1"), "%sum"),
        (in_body("S_NOP 0, implicit %‸1.sub0"), "%1"),
        (in_body("S_NOP 0, implicit %1.s‸ub0"), "sub0"),
        (in_body("S_BRANCH %b‸b.1.body"), "%bb.1.body"),
        (in_body("succ‸essors: %bb.1"), "successors:"),
        (in_function("%x = add i32 %n‸ext, 1"), "%next"),
        (in_fields("tracks‸RegLiveness: true"), "tracksRegLiveness"),
        (MIR.replace("gfx900", "gfx9‸00"), "gfx900"),
    ],
    ids=lambda value: "" if "\n" in value else None,
)
async def test_an_item_replaces_the_word_under_the_cursor(editor, text, replaced):
    file, found = await completions(editor, text)
    assert text_in(file, found.items[0].text_edit.range) == replaced


async def test_flags_start_at_their_defaults(editor):
    _, found = await completions(editor, mir("%0:vgpr_32 = V_MOV_B32_dp‸"))
    assert "${3:0}, ${4:15}, ${5:15}, ${6:0}" in found.items[0].text_edit.new_text


async def test_an_editor_without_snippets_gets_plain_text(plain_editor):
    _, found = await completions(plain_editor, mir("S_CMP_EQ_U3‸"))
    assert found.items[0].text_edit.new_text == "S_CMP_EQ_U32 src0, src1, implicit-def $scc"


async def test_a_long_list_is_cut_and_says_so(editor):
    _, found = await completions(editor, mir("V_‸"))
    assert (len(found.items), found.is_incomplete) == (150, True)


@pytest.mark.llvm
@pytest.mark.parametrize("parent", ["machineFunctionInfo", "frameInfo"])
def test_each_yaml_key_that_llc_prints_is_offered(parent):
    llc = ["llc-22", "-x", "mir", "-mtriple=amdgcn", "-mcpu=gfx900", "-run-pass=none", "-o", "-"]
    printed = run(llc, "name: f\nbody: |\n  bb.0:\n").output.partition(f"\n{parent}:")[2].split("\n")[1:]
    keys = []
    for line in printed:
        if not line.startswith(" "):
            break
        keys += [line.split(":")[0].strip()] * (line[2] != " ")
    assert len(keys) > 10
    assert set(keys) <= set(KEYS[parent].split())
