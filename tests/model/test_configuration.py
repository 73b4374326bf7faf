import pytest

from amdgpu_ls.model.configuration import Overrides, configurations, preferred, target_for
from amdgpu_ls.model.stage import Stage, infer_stage, parse_stage, stage_after, stage_before
from amdgpu_ls.syntax.run_lines import read_script
from amdgpu_ls.syntax.section import Language
from amdgpu_ls.syntax.source import Source
from tests.support.commands import llc


def script(text):
    return read_script(Source(text, Language.IR).sections)


def configured(*runs, triple="", **overrides):
    return configurations(script("".join(f"; RUN: {run}\n" for run in runs)), triple, Overrides(**overrides))


def commands(text):
    return [[command.arguments for command in run.commands] for run in script(text).runs]


def test_continued_lines_pipes_quotes_and_redirections():
    (run,) = script(
        "\n; RUN: env A=1 not --crash llc -passes='a|b' \\\n; RUN:  < %s 2>&1 >%t | FileCheck \"a b\" && x\\ y\n"
    ).runs
    assert (run.line, run.end_line) == (1, 2)
    assert [tuple(command) for command in run.commands] == [
        (("llc", "-passes=a|b"), True, False, "%s", "%t", "&1", True),
        (("FileCheck", "a b"), False, True, "", "", "", False),
        (("x y",), False, False, "", "", "", False),
    ]


def test_definitions_conditions_and_the_end_mark():
    assert commands(
        "; DEFINE: %{cpu} = gfx900\n; DEFINE: %{go} = llc \\\n; DEFINE: -mcpu=%{cpu}\n; RUN: %{go}\n"
        "; REDEFINE: %{cpu} = gfx942\n; RUN: %{go} %if asserts %{ -a %} %else %{ -b %}\n; END.\n; RUN: never\n"
    ) == [[("llc", "-mcpu=gfx900")], [("llc", "-mcpu=gfx942", "-a"), ("llc", "-mcpu=gfx942", "-b")]]


def test_definitions_that_double_forever_stay_small():
    text = "; DEFINE: %{a0} = x\n" + "".join(
        f"; DEFINE: %{{a{n + 1}}} = %{{a{n}}}%{{a{n}}}\n" for n in range(60)
    )
    assert len(commands(text + "; RUN: %{a60}\n")[0][0][0]) < 200_000


def test_each_distinct_run_line_is_one_configuration_with_its_own_label():
    found = configured(
        "llc -mtriple=amdgcn -mcpu=gfx900 < %s | FileCheck %s",
        "llc --mtriple amdgcn -mcpu=gfx900 %s -o - | FileCheck --check-prefix=B %s",
        "llc -march=amdgcn -mcpu=gfx1100 -mattr=+wavefrontsize64 -global-isel < %s",
        "llc -mtriple=amdgcn -mcpu=gfx900 -O0 < %s",
        "llc -mtriple=r600 -mcpu=cypress < %s",
        "llc -mtriple=amdgcn -mcpu=gfx1200 %t.ll",
    )
    assert [each.label for each in found] == ["gfx900", "gfx1100 wave64 global-isel", "gfx900 O0", "cypress"]
    assert preferred(found) is found[1]


def test_moving_a_run_line_changes_nothing():
    run = "; RUN: llc -mcpu=gfx900 %s\n"
    assert configurations(script(run), "", Overrides()) == configurations(
        script("\n\n" + run), "", Overrides()
    )


@pytest.mark.parametrize(
    ("runs", "triple", "expected"),
    [
        ((), "", ("", None, "", "")),
        ((), "amdgpu9.42-amd-amdhsa", ("amdgcn", "gfx942", "amdgcn-amd-amdhsa", "")),
        (("llc -mcpu=gfx90a %s",), "", ("amdgcn", "gfx90a", "amdgcn", "llc")),
        (("llc -mtriple=amdgcn--amdpal %s",), "x86_64-linux", ("amdgcn", None, "amdgcn--amdpal", "llc")),
        (("opt -O2 %s | llc -mtriple=amdgcn -mcpu=gfx906",), "", ("amdgcn", "gfx906", "amdgcn", "opt")),
        (("llvm-as < %s | llc-22 -march=r600",), "", ("r600", None, "r600", "llc")),
    ],
)
def test_the_target(runs, triple, expected):
    (found,) = configured(*runs, triple=triple)
    assert (found.target.arch, found.target.cpu, found.triple, found.tool) == expected


def test_failures_that_a_test_expects():
    assert [c.expects_failure for c in configured("not llc %s", "llc %s | not grep x")] == [True, False]
    assert configurations(script("; XFAIL: *\n"), "", Overrides())[0].expects_failure
    assert configured("sed s/A/B/ %s | llc")[0].preprocessed


def test_attributes_beat_the_run_line_and_the_user_beats_both():
    attributes = {"target-cpu": "gfx1100", "target-features": "+wavefrontsize64"}

    def target(**overrides):
        found = target_for(configured("llc -mtriple=amdgcn -mcpu=gfx900 %s", **overrides)[0], attributes)
        return found.cpu, found.wave_size

    assert target() == ("gfx1100", 64)
    assert target(mcpu="gfx1200", mattr="+wavefrontsize32") == ("gfx1200", 32)


@pytest.mark.parametrize(
    "flag",
    [
        "-o x",
        "-load=x.so",
        "-load-pass-plugin x.so",
        "@flags",
        "-time-trace",
        "-pass-remarks-output=x",
        "-passes=dot-cfg",
        "-passes='function(instcombine,view-cfg)'",
        "-run-pass dot-machine-cfg",
        "-passes=insert-gcov-profiling",
        "-passes='print<a/b>'",
        "-stress-regalloc=$(x)",
        "-amdgpu-module-splitting-print-module-dotcfg=x",
        "-mcpu=@x",
    ],
)
def test_only_listed_flags_with_checked_values_are_kept(flag):
    (found,) = configured(f"llc %s -O0 -stress-regalloc 2 {flag}")
    assert found.flags == ("-O0", "-stress-regalloc=2")
    assert found.target.cpu is None


@pytest.mark.parametrize(
    ("flags", "stage", "single"),
    [
        ("-run-pass=si-wqm,greedy", Stage.CONTROL_FLOW_LOWERED, True),
        (
            "-passes='require<live-vars>,function(machine-function(post-RA-hazard-rec))'",
            Stage.WAITS_INSERTED,
            True,
        ),
        ("-run-pass none", None, False),
        ("-start-after=machine-scheduler", Stage.LANE_MODES_LOWERED, False),
        ("-start-before=si-insert-waitcnts", Stage.MEMORY_LEGALIZED, False),
        ("-start-after=virtregrewriter,2", Stage.ALLOCATED, False),
    ],
)
def test_the_declared_stage(flags, stage, single):
    (found,) = configured(f"llc {flags} %s")
    assert (found.stage, found.runs_single_passes) == (stage, single)


@pytest.mark.llvm
@pytest.mark.parametrize("flags", [["-O0"], ["-O3"], ["-global-isel"]])
def test_the_stages_follow_llcs_own_pipeline(flags):
    listing = llc("", "-mtriple=amdgcn", "-mcpu=gfx1200", "-debug-pass=Arguments", *flags).stderr
    names = [word[1:] for word in listing.partition("\n")[0].split()[2:]]
    stages = [(name, stage_before(f"{name},{names[:index].count(name)}")) for index, name in enumerate(names)]
    known = [stage for _, stage in stages if stage]
    assert known == sorted(known)
    assert (known[0], known[-1]) == (Stage.IR, Stage.FINAL)
    assert [name for name, stage in stages if name.startswith(("si-", "gcn-")) and not stage] == []


def test_stages_around_passes():
    assert (stage_before("amdgpu-isel"), stage_after("amdgpu-isel")) == (Stage.IR, Stage.SELECTED)
    assert stage_before("instruction-select") is Stage.GENERIC
    assert stage_after("si-shrink-instructions") is Stage.COPIES_FIXED
    assert stage_after("si-shrink-instructions,1") is Stage.PSEUDOS_EXPANDED
    assert stage_after("greedy,9") is stage_before("liveintervals") is None
    assert (parse_stage("final"), parse_stage("si-wqm")) == (Stage.FINAL, Stage.LANE_MODES_LOWERED)
    with pytest.raises(ValueError, match="Did you mean `si-wqm`"):
        parse_stage("si-wmq")


@pytest.mark.parametrize(
    ("opcodes", "virtual", "declared", "expected"),
    [
        ("S_WAITCNT S_NOP", False, None, Stage.SELECTED),
        ("G_ADD", True, Stage.FINAL, Stage.GENERIC),
        ("S_DELAY_ALU", False, None, Stage.SGPR_WAITS_INSERTED),
        ("S_DELAY_ALU COPY", False, None, Stage.ALLOCATED),
        ("S_WAITCNT_soft", False, Stage.FINAL, Stage.MEMORY_LEGALIZED),
        ("S_NOP", True, Stage.FINAL, Stage.LANE_MODES_LOWERED),
        ("COPY", False, Stage.FINAL, Stage.FINAL),
        ("ENTER_STRICT_WWM", True, Stage.COPIES_FIXED, Stage.LANE_MODES_LOWERED),
        ("WQM", True, Stage.LANE_MODES_LOWERED, Stage.CONTROL_FLOW_LOWERED),
    ],
)
def test_the_inferred_stage(opcodes, virtual, declared, expected):
    assert infer_stage(set(opcodes.split()), virtual, False, declared) is expected
