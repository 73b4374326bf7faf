import re

import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcException

from tests.ide.requests import definitions, rename, text_in
from tests.ide.samples import IR, MIR
from tests.support.commands import llc
from tests.support.snippets import mir
from tools.corpus import run

UNNAMED = "define <2 x i8> @f({ i8, i8 }, <2 x i8> range(i8 0, 4)) {\n  ret <2 x i8> %1\n}\n"
SUMMARY = '@g = global i8 0\n^0 = gv: (name: "g")\n'

# The file, the place, the new name, and how the file changes.
RENAMES = [
    (IR, "%count", "%limit", {"%count": "%limit"}),
    (IR, "%count", "it's 1", {"%count": '%"it\\27s 1"'}),
    (IR, "%count", '"7"', {"%count": '%"7"'}),
    (IR, "%count", "2nd", {"%count": '%"2nd"'}),
    (IR, '%"größe', "base", {'%"größe 𝛼"': "%base"}),
    (IR, "loop:", "a b", {"loop:": '"a b":', "%loop": '%"a b"'}),
    (IR, "%pair = load", "both", {"%pair = load": "%both = load", "%pair, 1": "%both, 1"}),
    (
        IR,
        "%pair = type",
        "T",
        {"%pair = type": "%T = type", "%pair z": "%T z", "d %pair": "d %T", "e %pair": "e %T"},
    ),
    (IR, "@sum(", "@total", {"@sum": "@total"}),
    (IR, "@table =", "data", {"@table": "@data", ", comdat": ", comdat($table)"}),
    (IR, "$table =", "group", {"$table": "$group", ", comdat": ", comdat($group)"}),
    (IR, "!0 =", "!12", {"!0": "!12"}),
    (IR, "%5 =", "joined", {"%5": "%joined"}),
    (IR, "4:", "tail", {"4:": "tail:", "%4": "%tail", "%5": "%4"}),
    (IR, "[ ‸%3", "got", {"%3": "%got", "  call": "  %got = call", "4:": "3:", "%4": "%3", "%5": "%4"}),
    (
        IR,
        "%2 ]",
        "top",
        {"%2": "%top", "  call": "top:\n  call", "%3": "%2", "4:": "3:", "%4": "%3", "%5": "%4"},
    ),
    (
        IR,
        "%0, ptr",
        "n",
        {
            "%0": "%n",
            "noundef": "noundef %n",
            "%1": "%0",
            "%2": "%1",
            "%3": "%2",
            "4:": "3:",
            "%4": "%3",
            "%5": "%4",
        },
    ),
    (UNNAMED, "%1", "v", {"%1": "%v", "4))": "4) %v)"}),
    (SUMMARY, "@g", "h", {"@g": "@h", '"g"': '"h"'}),
    (MIR, "%sum:", "total", {"%sum": "%total"}),
    (MIR, "%sum:", "9", {"%sum": "%9"}),
    (MIR, "%0 = COPY", "%7", {"id: 0, class": "id: 7, class", "'%0'": "'%7'", "%0 =": "%7 =", "%0,": "%7,"}),
    (
        MIR,
        "%1.sub0",
        "address",
        {
            "  - { id: 1, class: vreg_64 }\n": "",
            "%1.sub0": "%address.sub0:vreg_64",
            "%1.sub1": "%address.sub1:vreg_64",
            "%1,": "%address,",
        },
    ),
    (
        MIR,
        "%2 =",
        "base",
        {"  - { id: 2, class: sreg_32 }\n": "", "%2 =": "%base:sreg_32 =", "%2,": "%base,"},
    ),
    (MIR, "%bb.2", "bb.5", {"bb.2": "bb.5"}),
    (MIR, "%stack.0", "3", {"%stack.0": "%stack.3", "id: 0, name": "id: 3, name"}),
    (MIR, "name: ‸main", "a: b", {"@main": '@"a: b"', "name: main": "name: 'a: b'"}),
    (MIR, "bb.1.‸body:", "then.1", {"%body": "%then.1", "  body:": "  then.1:", "bb.1.body": "bb.1.then.1"}),
    (MIR, "%slot =", "local", {"slot": "local"}),
    (MIR, "%ir.out", "the out", {"%out": '%"the out"', "%ir.out": '%ir."the out"'}),
    (MIR, "%ir-block.0", "end", {"%ir-block.0": "%ir-block.end", "label %0": "label %end", "  0:": "  end:"}),
    (MIR, "@lds =", "shared", {"@lds": "@shared"}),
]


def _changed(text, changes):
    return re.sub("|".join(map(re.escape, changes)), lambda found: changes[found[0]], text)


def _short(value):
    return "" if not isinstance(value, str) or "\n" in value else None


@pytest.mark.parametrize(("text", "needle", "name", "changes"), RENAMES, ids=_short)
async def test_rename(editor, text, needle, name, changes):
    assert await rename(editor.open(text), needle, name) == _changed(text, changes)


@pytest.mark.llvm
@pytest.mark.parametrize(("text", "needle", "name", "changes"), RENAMES, ids=_short)
def test_llvm_reads_the_result(text, needle, name, changes):
    llc = ["llc-22", "-x", "mir", "-mtriple=amdgcn", "-mcpu=gfx900", "-run-pass=none"]
    outcome = run([*(llc if text is MIR else ["llvm-as-22"]), "-o", "/dev/null"], _changed(text, changes))
    assert outcome.status == 0, outcome.errors


@pytest.mark.parametrize(
    ("text", "needle", "name", "reason"),
    [
        (IR, "%count", "next", "already in use, on line 20"),
        (IR, "%count", '"exit"', "already in use"),
        (IR, "@sum(", "table", "already in use"),
        (IR, "%count", "9", "by position"),
        (IR, "%count", "%", "cannot be empty"),
        (IR, "%count", "a\nb", "control characters"),
        (IR, "%count", "x" * 1025, "1024 bytes"),
        (IR, "@sum(", "llvm.sum", "intrinsics"),
        (IR, "@llvm.amdgcn", "lane", "by its name"),
        (IR, "#0 {", "fast", "another number"),
        (IR, "icmp", "x", "no name here"),
        (MIR, "%sum:", "1", "already in use"),
        (MIR, "%sum:", "a.b", "cannot read"),
        (MIR, "%sum:", "bb", "cannot read"),
        (MIR, "%0 = COPY", "lane", "'liveins:' refers"),
        (MIR, "%bb.2", "1", "already in use"),
        (MIR, "%bb.2", "exit", "its IR block"),
        (MIR, "%slot =", "a b", "no quotes"),
        (MIR, "$sgpr3 =", "sgpr4", "hardware"),
        (MIR.replace("sreg_32 }", "sreg_32, preferred-register: '$m0' }"), "%2 =", "x", "preferred register"),
    ],
    ids=lambda value: "" if len(value) > 40 else None,
)
async def test_refusals_give_their_reason(editor, text, needle, name, reason):
    with pytest.raises(JsonRpcException, match=reason):
        await rename(editor.open(text), needle, name)


async def test_the_name_to_edit_has_no_sigil(editor):
    async def offered(file, needle):
        params = types.PrepareRenameParams(file.id, file.at(needle))
        where = await editor.client.text_document_prepare_rename_async(params)
        return where and text_in(file, where)

    file = editor.open(MIR)
    needles = ("%ir.out", "%bb.1.body", "%bb.1.b‸ody", "%sum", "S_ENDPGM")
    assert [await offered(file, needle) for needle in needles] == ["out", "1", "body", "sum", None]


async def test_an_added_label_keeps_the_line_endings_and_the_margin_of_embedded_ir(editor):
    text = (
        "--- |\n  define void @f() {\n    ret void\n  }\n...\n---\nname: f\nbody: |\n  bb.0 (%ir-block.0):\n"
    )
    after = text.replace("    ret", "  top:\n    ret").replace("block.0", "block.top")
    assert await rename(editor.open(text.replace("\n", "\r\n")), "%ir-block", "top") == after.replace(
        "\n", "\r\n"
    )


@pytest.mark.llvm
@pytest.mark.parametrize("ids", [(0, 1), (1, 0)])
async def test_renumbering_keeps_the_slot_that_scavenge_fi_means(editor, ids):
    """llc reads its number as a place in the list."""
    slots = "".join(f"  - {{ id: {number}, size: 4 }}\n" for number in ids)
    fields = f"stack:\n{slots}machineFunctionInfo:\n  scavengeFI: '%stack.1'"
    text = mir("$vgpr0 = V_MOV_B32_e32 %stack.1, implicit $exec", fields=fields)
    after = await rename(editor.open(text), "e32 %stack.‸1", "7")
    assert "e32 %stack.7" in after
    assert llc(after, "-run-pass=none").stdout == llc(text, "-run-pass=none").stdout != ""
    ((_, defined),) = await definitions(editor.open(text), "'%stack.‸1")
    assert f"id: {ids[1]}" in defined
