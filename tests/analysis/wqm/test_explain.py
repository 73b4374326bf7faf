"""Needs, modes and chains, through `explain`. `; needs: MODE` marks the answers."""

import pytest

from tests.support.cases import CORE
from tests.support.commands import cli, cli_json
from tests.support.snippets import ir, markers, mir, unmarked

PIXEL_SHADER = "define amdgpu_ps void @f() { ret void }"
SAMPLE = "call float @llvm.amdgcn.image.sample{}.1d.f32.f32(i32 1, float {}, <8 x i32> poison, <4 x i32> poison, i1 false, i32 0, i32 0)"
STORE = "BUFFER_STORE_DWORD_OFFSET_exact $vgpr0, $sgpr0_sgpr1_sgpr2_sgpr3, 0, 0, 0, 0, implicit $exec"


def explained(text):
    """By line. The marked needs are checked."""
    items = {item["line"]: item for item in cli_json("explain", "-", stdin=unmarked(text))}
    marked = markers(text, "needs")
    assert [(line, items[line]["needs"]) for line, _ in marked] == marked
    return items


def modes(text):
    return " ".join(item["runs_in"] for item in explained(text).values())


def lowered(body):
    return mir(body, "-mcpu=gfx900 -start-after=machine-scheduler")


@pytest.mark.parametrize("name", ["wqm-needs.ll", "wqm-needs.mir"])
def test_each_need_in_the_cases_is_met(name):
    items = explained((CORE / name).read_text()).values()
    assert {item["runs_in"] for item in items} >= {"exact", "wqm"}
    assert all(item["needs"] in ("none", item["runs_in"]) for item in items)


def test_the_chain_leads_through_phis_and_back_edges_to_the_sample():
    items = explained(
        ir(f"""
        define amdgpu_ps void @f(float %u, ptr addrspace(1) %p, ptr addrspace(3) %lds) {{
        entry:
          br label %loop ; needs: wqm
        loop:
          %x = phi float [ %u, %entry ], [ %next, %loop ] ; needs: wqm
          %t = {SAMPLE.format("", "%x")} ; needs: none
          store float %u, ptr addrspace(1) %p ; needs: wqm
          store float %t, ptr addrspace(3) %lds ; needs: none
          %next = fadd float %x, 1.0 ; needs: wqm
          %more = fcmp olt float %u, 9.0 ; needs: wqm
          br i1 %more, label %loop, label %done ; needs: wqm
        done:
          store float %u, ptr addrspace(1) %p ; needs: none
          ret void ; needs: none
        }}""")
    )
    assert items[10] == {"function": "f", "line": 10, "needs": "wqm", "runs_in": "wqm", "because": [6, 7]}
    assert items[11]["because"] == [12, 6, 7]


@pytest.mark.parametrize(
    ("convention", "cpu", "variant", "need"),
    [
        ("amdgpu_ps", "gfx1100", "", "wqm"),
        ("amdgpu_ps", "gfx1100", ".lz", "none"),
        ("amdgpu_cs", "gfx1100", "", "none"),
        ("amdgpu_ps", "gfx90a", "", "none"),
    ],
)
def test_only_implicit_derivatives_bring_wqm(convention, cpu, variant, need):
    text = f"""
        define {convention} void @f(float %u) {{
          %x = fmul float %u, 2.0 ; needs: {need}
          %s = call float @llvm.amdgcn.softwqm.f32(float %u) ; needs: {need}
          %t = {SAMPLE.format(variant, "%x")}
          ret void
        }}"""
    assert explained(ir(text, f"-mcpu={cpu}"))[3]["because"] == ([5] if need == "wqm" else [])


def test_strict_needs_stop_at_set_inactive_and_exact_code_stops_all():
    text = ir("""
        define amdgpu_cs void @f(i32 %a, <4 x i32> inreg %b) {
          %active = add i32 %a, 1 ; needs: none
          %all = call i32 @llvm.amdgcn.set.inactive.i32(i32 %active, i32 0) ; needs: strict-wwm
          %value = add i32 %a, 2 ; needs: none
          %old = call i32 @llvm.amdgcn.raw.buffer.atomic.add.i32(i32 %value, <4 x i32> %b, i32 0, i32 0, i32 0) ; needs: exact
          %sum = add i32 %all, %old ; needs: strict-wwm
          %r = call i32 @llvm.amdgcn.strict.wwm.i32(i32 %sum) ; needs: none
          ret void
        }""")
    assert modes(text) == "exact strict-wwm exact exact strict-wwm exact exact"


def test_wqm_outputs():
    text = ir("""
        define amdgpu_ps float @f(float %u) "amdgpu-ps-wqm-outputs" {
          %x = fmul float %u, 2.0 ; needs: wqm
          ret float %x ; needs: exact
        }""")
    assert modes(text) == "wqm exact"


def test_needs_follow_sub_registers_and_scc():
    text = mir("""
        undef %0.sub0:vreg_64 = V_MOV_B32_e32 0, implicit $exec ; needs: none
        S_CMP_EQ_U32 $sgpr0, 0, implicit-def $scc ; needs: wqm
        %1:sreg_32 = S_CSELECT_B32 1, 0, implicit $scc ; needs: wqm
        %0.sub1:vreg_64 = V_MOV_B32_e32 %1, implicit $exec ; needs: wqm
        %2:vgpr_32 = WQM %0.sub1, implicit $exec ; needs: wqm
        S_ENDPGM 0""")
    assert explained(text)[7]["because"] == [8, 9, 10]


def test_a_need_stops_where_every_part_of_a_register_is_written():
    explained(
        mir("""
        %0:vreg_64 = V_MOV_B64_PSEUDO 0, implicit $exec ; needs: none
        %0.sub0:vreg_64 = V_MOV_B32_e32 1, implicit $exec ; needs: wqm
        %0.sub1:vreg_64 = V_MOV_B32_e32 2, implicit $exec ; needs: wqm
        %1:vreg_64 = WQM %0, implicit $exec""")
    )


@pytest.mark.parametrize(
    ("arms", "need"), [("label %quad, label %plain", "wqm"), ("label %plain, label %quad", "none")]
)
def test_the_false_arm_of_a_branch_runs_before_the_true_one(arms, need):
    explained(
        ir(f"""
        define amdgpu_ps void @f(i1 %c, float %u, ptr addrspace(1) %p) {{
          br i1 %c, {arms} ; needs: wqm
        quad:
          %x = call float @llvm.amdgcn.wqm.f32(float %u)
          br label %done ; needs: wqm
        plain:
          store float %u, ptr addrspace(1) %p ; needs: {need}
          br label %done
        done:
          ret void
        }}""")
    )


def test_generic_intrinsics():
    body = """
        %0:_(s32) = COPY $vgpr0 ; needs: wqm
        %1:_(s32) = G_INTRINSIC intrinsic(@llvm.amdgcn.wqm), %0(s32) ; needs: wqm
        %2:_(s32) = G_CONSTANT i32 1 ; needs: strict-wwm
        %3:_(s32) = G_INTRINSIC_CONVERGENT intrinsic(@llvm.amdgcn.strict.wwm), %2(s32) ; needs: none
        G_INTRINSIC_W_SIDE_EFFECTS intrinsic(@llvm.amdgcn.exp), 0, 15, %1(s32), %3(s32), %1(s32), %1(s32), -1, 0 ; needs: exact
        S_ENDPGM 0"""
    assert modes(mir(body, ir=PIXEL_SHADER)) == "wqm wqm strict-wwm exact exact exact"


def test_final_code_tells_wqm_from_the_strict_modes():
    text = lowered(f"""
        $sgpr4_sgpr5 = S_MOV_B64 $exec
        $sgpr6_sgpr7 = S_MOV_B64 $exec
        $exec = S_WQM_B64 $exec, implicit-def $scc
        $exec = S_MOV_B64 $sgpr6_sgpr7
        $exec = S_WQM_B64 $exec, implicit-def $scc
        $sgpr6_sgpr7 = S_OR_SAVEEXEC_B64 -1, implicit-def $exec, implicit-def $scc, implicit $exec
        $exec = S_MOV_B64 $sgpr6_sgpr7
        $sgpr6_sgpr7 = S_AND_SAVEEXEC_B64 $sgpr4_sgpr5, implicit-def $exec, implicit-def $scc, implicit $exec
        {STORE} ; needs: exact
        $exec = S_MOV_B64 $sgpr6_sgpr7
        S_ENDPGM 0""")
    assert modes(text) == "exact exact exact strict-wqm exact wqm strict-wwm wqm exact exact wqm"


def test_the_live_mask_is_followed_through_spills():
    text = lowered("""
        $sgpr4_sgpr5 = S_MOV_B64 $exec
        $vgpr1 = V_WRITELANE_B32 $sgpr4, 0, $vgpr1
        $vgpr1 = V_WRITELANE_B32 $sgpr5, 1, $vgpr1
        SCRATCH_STORE_DWORD_SADDR $vgpr1, $sgpr32, 0, 0, implicit $exec, implicit $flat_scr :: (store (s32) into %stack.0, addrspace 5)
        $exec = S_WQM_B64 $exec, implicit-def $scc
        $vgpr2 = SCRATCH_LOAD_DWORD_SADDR $sgpr32, 0, 0, implicit $exec, implicit $flat_scr :: (load (s32) from %stack.0, addrspace 5)
        $sgpr8 = V_READLANE_B32 $vgpr2, 0
        $sgpr9 = V_READLANE_B32 $vgpr2, 1
        $exec = S_AND_B64 $exec, $sgpr8_sgpr9, implicit-def $scc
        S_ENDPGM 0""")
    assert modes(text).endswith("exact wqm wqm wqm wqm exact")


def test_the_listing_has_modes_and_chains_beside_the_code():
    listing = cli("explain", CORE / "wqm-needs.mir").stdout.splitlines()
    row = next(line for line in listing if "COPY $vgpr0" in line)
    assert row.split()[:3] == ["12", "wqm", "wqm"]
    assert row.endswith("because of line 15 -> 16")


def test_a_line_that_does_not_parse_is_named_and_the_rest_explained():
    result = cli("explain", "-", stdin=mir("%0:vgpr_32 = = 1\n%1:vgpr_32 = WQM $vgpr0, implicit $exec"))
    assert "-:6:" in result.stderr
    assert "wqm" in result.stdout


@pytest.mark.parametrize(
    "name",
    ["WQM", "V_SET_INACTIVE_B32", "COPY", "$exec = S_WQM_B64", "S_OR_SAVEEXEC_B64", "ENTER_STRICT_WWM", "PHI", "SI_ELSE", "$exec = COPY", "V_READLANE_B32", "EXP"],
)  # fmt: skip
@pytest.mark.parametrize("first", ["$exec = S_WQM_B64 $exec", "%0:vgpr_32 = WQM $vgpr0"])
def test_half_typed_instructions_are_listed(first, name):
    assert len(explained(mir(f"{first}\n{name}\n{STORE}"))) == 3


def test_an_initialisation_runs_above_the_switch_to_wqm():
    shader = """
        define float @f(float %u) {
          call void @llvm.amdgcn.init.exec(i64 5)
          %quad = call float @llvm.amdgcn.wqm.f32(float %u)
          ret float %quad
        }"""
    assert modes(ir(shader)) == "exact wqm wqm"


def test_a_long_chain_keeps_its_nearest_lines_and_its_end():
    sums = "".join(f"  %x{n + 1} = fadd float %x{n}, 1.0\n" for n in range(300))
    text = ir(
        f"define amdgpu_ps float @f(float %x0) {{\n{sums}  %t = {SAMPLE.format('', '%x300')}\n  ret float %t\n}}"
    )
    items, sample = explained(text), 303
    for line in range(3, sample):
        whole = list(range(line + 1, sample + 1))
        assert items[line]["because"] == (whole if len(whole) <= 100 else [*whole[:99], sample])
    listing = cli("explain", "-", stdin=text).stdout
    assert "because of line 4 -> 5 -> 6 -> ... -> 303\n" in listing
    assert "because of line 299 -> 300 -> 301 -> 302 -> 303\n" in listing
