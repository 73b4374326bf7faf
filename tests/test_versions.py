"""Code from one LLVM, checked with another or with none."""

import subprocess

import pytest

from amdgpu_ls.llvm.verification import second_opinion
from tests.support.cases import CASES, MISCOMPILES
from tests.support.commands import cli, cli_json
from tests.support.editor import start_editor
from tests.support.llvms import installed, llc_of, needs
from tests.support.mocks import MockLlc, findings, machine_file, needs_shell, places
from tests.support.snippets import markers

VERSIONS = CASES / "versions"
LOAD_TO_LDS = "GLOBAL_LOAD_LDS_DWORD undef $vgpr0_vgpr1, 0, 0{}, implicit $m0, implicit $exec"
OLD_CONVERSION = "$vgpr0 = V_CVT_F32_F16_t16_e32 undef $vgpr0, implicit $mode, implicit $exec"
CONSTANT_BUS = "$vgpr0 = V_ADD_F32_e64 0, undef $sgpr0, 0, undef $sgpr1, 0, 0, implicit $mode, implicit $exec"
# These kernels state no workgroup size, which draws a `not-checked` under any LLVM.
NO_LDS_CHECKS = "--ignore=lds-race,lds-out-of-bounds,divergent-barrier"
NEWER = 'target triple = "amdgpu9.42-amd-amdhsa"\n'


def under(version, *values):
    return pytest.param(
        llc_of(version) if version else "none", *values, marks=needs(version) if version else ()
    )


def codes(text, llvm):
    return [item["code"] for item in findings(text, "--llvm", llvm)]


@pytest.fixture(params=["with other LLVMs", "alone"])
def with_and_without_witnesses(request, monkeypatch):
    if request.param == "alone":
        monkeypatch.setattr(second_opinion, "witnesses", lambda skew: [])


@pytest.mark.usefixtures("with_and_without_witnesses")
@pytest.mark.parametrize(
    ("llvm", "name", "expected"),
    [
        under(22, "printed-by-24.mir", []),
        under(24, "printed-by-22.mir", []),
        under(19, "printed-by-19.mir", []),
        under(22, "printed-by-19.mir", [(41, "not-checked")]),
        under(None, "printed-by-19.mir", []),
        under(19, "constant-bus.mir", [(8, "llvm")]),
        under(22, "async-buffer-load.ll", [(3, "not-checked")]),
        under(None, "async-buffer-load.ll", []),
        under(22, "lr-split.mir", []),
        under(None, "lr-split.mir", []),
        under(None, "wait-gfx1170.mir", [(7, "missing-wait")]),
        under(22, "wait-gfx1170.mir", [(3, "not-checked"), (7, "missing-wait")]),
        under(24, "wait-gfx1170.mir", [(7, "missing-wait")]),
    ],
)
def test_the_cases_as_written(llvm, name, expected):
    assert [
        (item["line"], item["code"])
        for item in cli_json("check", VERSIONS / name, "--llvm", llvm, NO_LDS_CHECKS)
    ] == expected


@pytest.mark.parametrize(
    ("llvm", "name"),
    [
        under(24, "load-lds.ll"),
        *(under(version, name) for version in (22, 24) for name in ("xnack-off.ll", "tg-split.ll")),
    ],
)
def test_the_cases_that_compile_rightly(llvm, name):
    assert cli_json("check", VERSIONS / name, "--llvm", llvm, NO_LDS_CHECKS) == []


@pytest.mark.parametrize("llvm", [installed(22), installed(24)])
@pytest.mark.parametrize(
    ("name", "directive"), [("xnack-off.ll", "gfx942:xnack-"), ("tg-split.ll", ".amdhsa_tg_split 1")]
)
def test_either_llvm_compiles_for_the_flag_and_the_attribute(llvm, name, directive):
    assert directive in cli("run", VERSIONS / name, "--assembly", "--llvm", llvm).stdout


@pytest.mark.parametrize("llvm", [installed(24)])
def test_llvm_24_is_given_xnack_as_a_module_flag(llvm):
    text = "; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 -mattr=-xnack < %s\n"
    text += (VERSIONS / "xnack-off.ll").read_text().partition("\n")[2].partition("!llvm.module")[0]
    assert findings(text, "--llvm", llvm) == []
    assert "gfx942:xnack-" in cli("run", "-", "--assembly", "--llvm", llvm, stdin=text).stdout


@pytest.mark.usefixtures("with_and_without_witnesses")
@pytest.mark.parametrize("llvm", [installed(16), installed(19), installed(22), installed(24)])
def test_a_typo_is_an_error_beside_a_newer_spelling(llvm):
    (found,) = cli_json("check", VERSIONS / "typo-beside-new-float.ll", "--llvm", llvm)
    assert (found["line"], found["column"], found["severity"]) == (3, 13, "error")


@pytest.mark.usefixtures("with_and_without_witnesses")
@pytest.mark.parametrize("llvm", [installed(16), installed(19), installed(22), installed(24)])
@pytest.mark.parametrize("name", ["printed-by-22.mir", "printed-by-24.mir"])
def test_a_fault_is_found_in_what_another_llvm_printed(llvm, name):
    text = (VERSIONS / name).read_text().replace("sreg_64_xexec_xnull", "sreg_64")
    fields = text[text.index("\n---\n") : text.index("\nbody:")]
    start = f"# RUN: llc -mtriple=amdgcn -mcpu=gfx900 -run-pass=none %s{fields}\nbody: |\n  bb.0:\n"
    broken = f"{start}    {CONSTANT_BUS}\n    S_ENDPGM 0\n...\n"
    assert places(broken, "--llvm", llvm, "--stage", "allocated") == [(start.count("\n") + 1, "llvm")]


@pytest.mark.llvm
def test_what_llvm_24_says_of_a_register_between_the_allocators():
    register = "{ id: 0, class: sreg_32, flags: [  ], split-from: '%1', assigned-phys: '$sgpr4' }"
    text = machine_file("-mcpu=gfx900", f="%0 = S_MOV_B32 0").replace(
        "body:", f"registers: [{register}]\nbody:"
    )
    assert codes(text, llc_of(22)) == []


@pytest.mark.llvm
def test_a_key_that_no_llvm_has_is_an_error():
    text = (VERSIONS / "printed-by-24.mir").read_text().replace("minNumAGPRs", "minNumAGPR")
    assert codes(text, llc_of(22)) == ["llvm"]


@pytest.mark.llvm
@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (LOAD_TO_LDS.format(", 1"), "not-checked"),
        (LOAD_TO_LDS.format(", 1, 1"), "operand"),
        ("ASYNCMARK", "not-checked"),
        ("ASYNCMARKS", "unknown-name"),
        (OLD_CONVERSION, "operand"),
    ],
)
def test_only_what_a_newer_llvm_has_is_excused(body, expected):
    assert codes(machine_file("-mcpu=gfx1100" if "t16" in body else "-mcpu=gfx942", f=body), llc_of(22)) == [
        expected
    ]


@pytest.mark.parametrize("llvm", [installed(19)])
def test_an_older_operand_list_is_right_under_that_llvm(llvm):
    assert codes(machine_file("-mcpu=gfx1100", f=OLD_CONVERSION), llvm) == []


@pytest.mark.llvm
@pytest.mark.parametrize(
    ("attributes", "expected"),
    [
        ("denormal_fpenv(float: preservesign)", []),
        ("prefalign(16)", ["not-checked"]),
        ("prefetchy(16)", ["llvm"]),
    ],
)
def test_only_a_word_of_a_newer_llvm_is_excused(attributes, expected):
    assert codes(f"{NEWER}define void @f() {attributes} {{\n  ret void\n}}\n", llc_of(22)) == expected


@pytest.mark.parametrize("llvm", [installed(16)])
def test_a_fault_behind_what_an_old_llvm_cannot_read_is_found(llvm):
    text = (
        "define i32 @f(i32 %x) {\n  %a = or disjoint i32 %x, 1\n  %b = fadd float 0.1, 1.0\n  ret i32 %a\n}\n"
    )
    assert [(item["line"], item["code"]) for item in findings(text, "--llvm", llvm)] == [(3, "llvm")]


@pytest.mark.parametrize(
    "cpu",
    [
        "gfx940",
        "gfx1154",
        "gfx1170",
        "gfx1171",
        "gfx1172",
        "gfx1310",
        "gfx11-7-generic",
        "gfx12-5-generic",
        "gfx13-generic",
    ],
)
def test_the_processors_of_other_llvms_are_checked(cpu):
    found = cli_json("check", VERSIONS / "wait-gfx1170.mir", "--llvm", "none", "--mcpu", cpu)
    assert [item["code"] for item in found] == ["missing-wait"]


@pytest.mark.parametrize("llvm", [installed(24)])
@pytest.mark.parametrize("name", ["barrier-loop-wait.ll", "scc-across-kill.ll"])
def test_the_audit_keeps_its_lines_under_llvm_24(llvm, name):
    text = (MISCOMPILES / name).read_text()
    assert places(text, "--llvm", llvm, NO_LDS_CHECKS) == markers(text, "expect-compiled")


@needs_shell
def test_a_processor_that_only_the_chosen_llc_lists_is_accepted(tmp_path):
    listing = 'case "$*" in *=help*) echo "  gfx1400 - Select the gfx1400 processor." >&2; esac'
    llvm, text = MockLlc(tmp_path, listing, "25.0.0").folder, machine_file(f="S_NOP 0")
    assert cli("check", "-", "--llvm", llvm, "--mcpu", "gfx1400", stdin=text).exit_code == 0
    refused = cli("check", "-", "--llvm", llvm, "--mcpu", "gfx14000", stdin=text)
    assert (refused.exit_code, "`gfx1400`" in refused.stderr) == (2, True)


@pytest.mark.parametrize("llvm", [under(None), under(22), under(24)])
def test_integer_and_float_types_are_read_as_scalars(llvm):
    body = "%0:_(f32) = COPY undef $vgpr0\n    %1:_({}) = COPY undef $vgpr0"
    assert codes(machine_file(f=body.format("i32")), llvm) == []
    assert codes(machine_file(f=body.format("i64")), llvm) == ["operand"]


@pytest.mark.parametrize("llvm", [under(22), under(24)])
def test_a_cast_from_an_integer_to_a_float_is_no_fault(llvm):
    body = "%0:_(i32) = COPY undef $vgpr0\n    %1:_(f32) = G_BITCAST %0(i32)"
    assert codes(machine_file(f=body), llvm) == []


@pytest.mark.parametrize("llvm", [installed(16), installed(19), installed(22)])
def test_a_poison_pointer_that_an_old_llvm_prints_and_cannot_read_is_no_fault(llvm):
    load = "FLAT_LOAD_DWORD undef $vgpr0_vgpr1, 0, 0, implicit $exec, implicit $flat_scr"
    assert codes(machine_file(f=f"$vgpr0 = {load} :: (load (s32) from `ptr poison`)"), llvm) == []


@pytest.mark.parametrize("llvm", [installed(19), installed(22), installed(24)])
def test_the_flags_of_inline_assembly_are_respelt(llvm):
    assembly = 'INLINEASM &"; $0 $1", sideeffect attdialect, regdef:VGPR_32, def $vgpr0, reguse tiedto:$0, {}'
    rest = "$vgpr0(tied-def 3), imm, 4, clobber, implicit-def $vcc, implicit $exec"
    assert codes(machine_file(f=assembly.format(f"undef {rest}")), llvm) == []
    assert codes(machine_file(f=assembly.format(rest)), llvm) == ["llvm"]


@pytest.mark.parametrize("llvm", [installed(22), installed(24)])
@pytest.mark.parametrize("name", ["prologepilog", "prolog-epilog"])
def test_a_renamed_pass_runs_under_either_name(llvm, name):
    text = machine_file(f="S_NOP 0").replace("-run-pass=none", f"-run-pass={name}")
    assert codes(text, llvm) == []


@pytest.mark.llvm
@pytest.mark.usefixtures("with_and_without_witnesses")
def test_a_class_that_became_narrower_is_no_fault_in_an_older_file():
    text = machine_file(f="%0:sreg_32 = V_READFIRSTLANE_B32 undef $vgpr0, implicit $exec")
    assert codes(text, llc_of(22)) == ["llvm"]
    assert codes(text.replace("body:", "hasEHCatchret: false\nbody:"), llc_of(22)) == ["not-checked"]


@pytest.mark.parametrize("llvm", [installed(24)])
@pytest.mark.parametrize("name", ["async-lds.ll", "wmma-gfx1250.ll"])
def test_the_waits_that_llvm_24_leaves_out_are_no_fault(llvm, name):
    assert [
        item for item in cli_json("check", VERSIONS / name, "--llvm", llvm) if item["severity"] != "info"
    ] == []


@pytest.mark.parametrize("llvm", [installed(24)])
@pytest.mark.parametrize("cpu", ["gfx1250", "gfx1251"])
def test_a_fix_adds_as_many_wait_states_after_a_wmma_as_llvm_24(tmp_path, llvm, cpu):
    def counts(text):
        return [function.count("V_NOP") for function in text.split("\nname:")[1:]]

    path = tmp_path / "wmma.mir"
    path.write_text((VERSIONS / "wmma-gfx1251.mir").read_text().replace("gfx1251", cpu))
    flags = ["-mtriple=amdgcn", f"-mcpu={cpu}", "-run-pass=post-RA-hazard-rec"]
    expected = counts(subprocess.run([llvm, *flags, path], capture_output=True, text=True, check=True).stdout)
    cli("check", path, "--fix", "--llvm", llvm)
    assert counts(path.read_text()) == expected
    assert min(expected) > 0


NEWER_CODE = [
    "%a = load <2 x b32>, ptr %p",
    "%a = sitofp nsz i32 %i to float",
    "%a = atomicrmw elementwise add ptr %p, <2 x i32> zeroinitializer monotonic",
    "%a = call float @llvm.amdgcn.permlane.bcast.f32(float 1.0, i32 0, i32 0)",
    "%a = call ptr @llvm.returnaddress.p0(i32 0)",
    "%a = call i32 @llvm.pdep.i32(i32 %i, i32 %i)",
]
NEWER_MODULES = [
    *(f"{NEWER}define void @f(ptr %p, i32 %i) {{\n  {line}\n  ret void\n}}\n" for line in NEWER_CODE),
    f"{NEWER}declare void @f(ptr dead_on_return(4))\n",
    f'{NEWER}module asm(target_features: "+xnack")\n    "s_nop 0"\n',
    f'{NEWER}module asm\n    "s_nop 0"\n    "s_nop 1"\n',
]


@pytest.mark.parametrize("text", NEWER_MODULES, ids=range(len(NEWER_MODULES)))
@pytest.mark.parametrize(("llvm", "expected"), [under(None, []), under(22, ["not-checked"]), under(24, [])])
def test_the_ir_of_llvm_24_is_no_fault(llvm, expected, text):
    assert [
        item["code"] for item in findings(text, "--llvm", llvm, "--no-audit", "--ignore=undefined-lane")
    ] == expected


@needs_shell
async def test_the_editors_rules_follow_the_chosen_llvm(tmp_path):
    unable = MockLlc(tmp_path, "echo \"'gfx1100' is not a recognized processor\" >&2; exit 1", "19.1.0")
    text = machine_file("-mcpu=gfx1100", f=OLD_CONVERSION, g="S_NOP 0, 1")
    async with start_editor({"llvm": str(unable.folder), "audit": False}) as editor:
        file = editor.open(text)
        (found,) = await file.diagnostics(lambda found: len(found) == 1 and "S_NOP" in found[0].message)
    assert found.range.start.line == file.at("S_NOP").line
