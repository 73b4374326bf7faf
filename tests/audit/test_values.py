"""Wrong values that llc really produces, and what the audit says where it cannot compare."""

import re
import sys

import pytest

from tests.support.cases import CASES
from tests.support.commands import cli, cli_json
from tests.support.llvms import llc_of, needs
from tests.support.previewer import previewer
from tests.support.snippets import ir, markers, unmarked

pytestmark = pytest.mark.llvm

VALUES = CASES / "values"
PASSES = {
    "ballot-merged-across-branch.llc16.ll": "early-cse",
    "bitop3-shared-and.ll": "amdgpu-isel",
    "buffer-array-stride.ll": "amdgpu-lower-buffer-fat-pointers",
    "carry-out-of-sum.ll": "amdgpu-isel",
    "first-lane-of-exact-value.mir": "si-wqm",
    "kill-mask-xor.llc19.ll": "si-wqm",
    "perm-ashr-bytes.ll": "amdgpu-isel",
    "sdiv-24-bit-min.ll": "amdgpu-codegenprepare",
    "sdwa-select-twice.mir": "si-peephole-sdwa",
    "signed-byte-load-reordered.ll": "amdgpu-isel",
    "udiv-24-bit.ll": "amdgpu-codegenprepare",
    "uniform-id-mask.ll": "amdgpu-isel",
    "vector-or-lanes.ll": "si-fold-operands",
    "wave-reduce-constant.ll": "early-cse",
    "zero-minus-zero.ll": "amdgpu-isel",
}
QUICK_TO_BLAME = {"sdwa-select-twice.mir"}
NEGATION = (VALUES / "zero-minus-zero.ll").read_text()


def version_of(name):
    return int(found[1]) if (found := re.search(r"\.llc(\d+)\.", name)) else 22


def case(name, *marks):
    return pytest.param(name, marks=[*needs(version_of(name)), *marks])


def on_case(command, name, *options):
    text = unmarked((VALUES / name).read_text())
    return cli_json(command, "-", "--llvm", llc_of(version_of(name)), *options, stdin=text)


@pytest.mark.parametrize("name", [case(each.name) for each in sorted(VALUES.iterdir())])
def test_a_case_is_found_on_its_line_and_its_twin_is_clean(name):
    found, marked = on_case("check", name), markers((VALUES / name).read_text(), "expect-compiled")
    assert [item["code"] for item in found] == [code for _, code in marked]
    if marked:
        assert marked[0][0] in [each["line"] for each in (found[0], *found[0]["related"])]


@pytest.mark.parametrize(
    "name", [case(each, *[pytest.mark.shared] * (each not in QUICK_TO_BLAME)) for each in PASSES]
)
def test_blame_names_the_pass_and_saves_a_reproducer(name, tmp_path):
    assert [item["pass"] for item in on_case("blame", name, "--reproducers", tmp_path)] == [PASSES[name]]
    (saved,) = tmp_path.iterdir()
    assert PASSES[name] in saved.read_text().partition("\n")[0]
    again = cli_json("check", saved, "--llvm", llc_of(version_of(name)))
    assert [item["code"] for item in again] == ["wrong-value"]


def test_the_message_can_be_checked_by_hand():
    (found,) = cli_json("check", "-", "--llvm", "embedded", stdin=NEGATION)
    assert found["message"].split("\n") == [
        "once compiled, `%r` is -0.0 (0x80000000) instead of 0.0 (0x0), and lane 0 returns that",
        "with %x = 0.0 (0x0), %g = 1.0 (0x3f800000)",
        "only lane 0 is on",
        "> v_mul_f32_e64 v0, -v0, v1",
    ]


def test_a_list_of_passes_is_followed_to_the_guilty_one():
    text = (VALUES / "sdwa-select-twice.mir").read_text()
    text = text.replace("=si-peephole-sdwa", "=machine-cse,si-peephole-sdwa,dead-mi-elimination")
    assert [item["pass"] for item in cli_json("blame", "-", stdin=text)] == ["si-peephole-sdwa"]


def test_a_pass_at_which_llc_does_not_stop_is_not_blamed():
    """With a callee, every pass that ran is a suspect, and llc runs past some of those over IR."""
    text = (CASES / "found" / "globalisel-phi-after-switch.ll").read_text()
    text = text.replace("  ret ", "  call void @other()\n  ret ").replace(
        " -global-isel", " -O3 -global-isel"
    )
    text += "define void @other() noinline {\n  call void @llvm.amdgcn.s.sleep(i32 1)\n  ret void\n}\n"
    assert [item["pass"] for item in cli_json("blame", "-", stdin=text)] == ["regbankselect"]


def test_a_function_is_still_compared_when_a_later_one_does_not_compile():
    text = NEGATION + "define void @later() {\n  call void @llvm.amdgcn.ds.gws.sema.release.all(i32 0)\n"
    text += "  %x = call i32 @llvm.amdgcn.mov.dpp8.i32(i32 0, i32 1)\n  store volatile i32 %x, ptr null\n  ret void\n}\n"
    found = cli_json("check", "-", "--mcpu", "gfx900", "--select", "wrong-value,llvm", stdin=text)
    assert [item["code"] for item in found if item["code"] != "not-checked"] == ["wrong-value", "llvm"]


def test_a_more_specific_code_takes_its_place():
    file = CASES / "rules" / "scc-and-erased.ll"
    assert [item["code"] for item in cli_json("check", file)] == ["scc-clobbered"]
    assert [item["code"] for item in cli_json("check", file, "--select", "wrong-value")] == ["wrong-value"]


def test_functions_that_cannot_be_compared_are_told_once():
    text = ir(
        "".join(f"define i32 @f{n}(i32 %x) {{\n  br label %b\nb:\n  br label %b\n}}\n" for n in range(3))
    )
    (found,) = cli_json("check", "-", stdin=text)
    first, detail, rest = found["message"].split("\n")
    assert (found["code"], found["line"]) == ("not-checked", 2)
    assert first == "values are not compared: no input that was tried gives a defined result"
    assert detail.startswith("In `@f0`: it does not end within")
    assert rest == "The same goes for 2 other places."
    assert cli_json("check", "-", "--ignore", "wrong-value", stdin=text) == []


def test_without_numpy_nothing_looks_clean(monkeypatch):
    monkeypatch.setitem(sys.modules, "numpy", None)
    (found,) = cli_json("check", "-", stdin=NEGATION)
    assert (found["code"], "pip install numpy" in found["message"]) == ("not-checked", True)
    refused = cli("compare", VALUES / "zero-minus-zero.ll", VALUES / "zero-minus-zero.ll")
    assert (refused.exit_code, "pip install numpy" in refused.stderr) == (2, True)


@pytest.mark.parametrize("name", ["private float @f", 'float @"a b"', "float @0"])
def test_a_function_that_assembly_spells_otherwise_is_compared(name):
    text = (
        NEGATION.replace("float @negated_gain", name) + "@kept = global ptr " + name[name.index("@") :] + "\n"
    )
    assert [item["code"] for item in cli_json("check", "-", stdin=text)] == ["wrong-value"]


@pytest.mark.asyncio
@pytest.mark.slow
async def test_in_an_editor_with_the_embedded_llvm():
    async with previewer("diffs", llvm="embedded") as user:
        file = user.editor.open(unmarked((VALUES / "udiv-24-bit.ll").read_text()))
        (found,) = await file.diagnostics(until=bool)
        assert (found.code, found.range.start.line) == ("wrong-value", 10)
        (answer,) = await user.execute("amdgpu-ls.blame", {"uri": file.uri, "line": 10})
        assert answer["pass"] == "amdgpu-codegenprepare"
        before, after = [await user.read(uri) for uri in (user.diffs[0].left, user.diffs[0].right)]
        assert ("udiv" in before, "udiv" in after) == (True, False)


def test_contraction_may_not_change_the_sign_of_a_zero():
    text = ir(
        """
        define float @scaled(float %x, float %y) {
          %more = fadd ninf contract float %x, 1.0
          %product = fmul ninf contract float %more, %y
          ret float %product
        }
        """,
        "-mcpu=gfx906",
    )
    (found,) = cli_json("check", "-", stdin=text)
    assert "`%product` is 0.0 (0x0) instead of -0.0 (0x80000000)" in found["message"]
