"""`amdgpu-ls report`. llc's own comments are the oracle for the figures."""

import re

import pytest

from tests.support.commands import cli, cli_json, llc
from tests.support.llvms import llc_of, needs

HSA = "-mtriple=amdgcn-amd-amdhsa"
COMMENTS = {
    "vgprs": "NumVgprs",
    "agprs": "NumAgprs",
    "sgprs": "TotalNumSgprs",
    "scratch_bytes": "ScratchSize",
    "lds_bytes": "LDSByteSize",
    "occupancy": "Occupancy",
}


def without_comments(assembly):
    return re.sub(r"(?m)^([^;\n]*);.*", r"\1", assembly)


def reported(tmp_path, text, *options, name="k.ll"):
    (tmp_path / name).write_text(text)
    return {each["function"]: each for each in cli_json("report", tmp_path / name, *options)}


def assert_figures_are_llcs(tmp_path, assembly, *options):
    found = reported(tmp_path, without_comments(assembly), "--llvm=none", *options, name="k.amdgcn")
    _, *pieces = re.split(r"(?m)^\s*\.type\s+(\S+),@function", assembly)
    assert pieces
    for name, body in zip(pieces[::2], pieces[1::2], strict=True):
        stated = {
            key: re.search(rf"(?m)^; {comment}: (\d+)\b(?!\+)", body) for key, comment in COMMENTS.items()
        }
        wanted = {key: int(each[1]) for key, each in stated.items() if each}
        assert {key: found[name][key] or 0 for key in wanted} == wanted, name
    return found


def kernel(name, vgprs=1, sgprs=1, lds=0, size=256, attributes=""):
    uses = f'call void asm sideeffect "", "v"(ptr addrspace(3) @{name}.lds)' if lds else ""
    return f"""
@{name}.lds = addrspace(3) global [{lds} x i8] poison
define amdgpu_kernel void @{name}() "amdgpu-flat-work-group-size"="1,{size}" {attributes} {{
  call void asm sideeffect "", "~{{v{vgprs - 1}}},~{{s{sgprs - 1}}}"()
  {uses}
  ret void
}}
"""


def line_of(text, needle):
    return text[: text.index(needle)].count("\n") + 1


def causes(item, kind):
    return [each for each in item["causes"] if each["kind"] == kind]


@pytest.mark.shared
def test_real_kernels_get_their_compilers_figures_with_no_comments(shared, tmp_path):
    paths = [*(shared / "kernels").glob("*.s"), *(shared / "kernels").glob("*.amdgcn")]
    assert len(paths) > 10
    for path in paths:
        # Its target directive names the wrong processor, and nothing states its wave size.
        options = ("--mcpu=gfx1100", "--mattr=+wavefrontsize64") if path.stem == "shaders-gfx1100" else ()
        assert_figures_are_llcs(tmp_path, path.read_text(), *options)


@pytest.mark.llvm
@pytest.mark.parametrize(
    "target",
    ["gfx900", "gfx90a", "gfx950", "gfx1010 -mattr=+cumode", "gfx1100", "gfx1102 -mattr=+wavefrontsize64"],
)
def test_occupancy_is_reckoned_as_llc_does(tmp_path, target):
    kernels = [kernel(f"v{each}", vgprs=each) for each in (24, 25, 65, 97, 129, 256)]
    kernels += [kernel(f"s{each}", sgprs=each) for each in (76, 90, 100)]
    kernels += [
        kernel(f"l{lds}", lds=lds, size=size) for lds, size in ((8192, 64), (13100, 256), (33000, 1024))
    ]
    kernels += [kernel("capped", attributes='"amdgpu-waves-per-eu"="1,2"')]
    assert_figures_are_llcs(tmp_path, llc("".join(kernels), HSA, *f"-mcpu={target}".split()).stdout)


@pytest.mark.llvm
def test_the_saving_that_is_named_gives_one_more_wave_and_no_less_does(tmp_path):
    def of(*kernels):
        return reported(tmp_path, f"; RUN: llc {HSA} -mcpu=gfx900 %s\n" + "".join(kernels))

    limited = of(
        kernel("vgprs", vgprs=70), kernel("sgprs", sgprs=94), kernel("lds", lds=20000), kernel("free")
    )
    assert limited.pop("free")["limited_by"] is None
    assert [each["limited_by"] for each in limited.values()] == list(limited)
    assert "6 fewer VGPRs (at most 64) would give 4" in causes(limited["vgprs"], "occupancy")[0]["message"]
    given = {"vgprs": 70, "sgprs": 94, "lds": 20000}
    least = {
        name: given[name] - own["amount"] + own["enough"]
        for name, each in limited.items()
        for own in each["limits"]
    }
    after = of(*(kernel(f"{name}{more}", **{name: least[name] + more}) for name in least for more in (0, 1)))
    for name, item in limited.items():
        assert [after[f"{name}{more}"]["occupancy"] - item["occupancy"] for more in (0, 1)] == [1, 0]


HAND_WRITTEN = """
.amdgcn_target "amdgcn-amd-amdhsa--gfx90a"
.file 1 "src" "sum.hip"
.type k,@function
k:
  .loc 1 4 0
  v_mov_b32 v1, 0
.Lloop:
  .loc 1 7 3
  global_load_dword v2, v0, s[0:1]
  .loc 1 8 3
  ds_read_b32 v3, v0
  s_add_u32 s2, s2, -1
  s_waitcnt vmcnt(0)
  v_add_f32 v1, v1, v2
  s_waitcnt lgkmcnt(0)
  v_add_f32 v1, v1, v3
  s_cbranch_scc1 .Lloop
  ds_write_b32 v0, v1
  s_endpgm
.amdhsa_kernel k
  .amdhsa_next_free_vgpr 4
  .amdhsa_next_free_sgpr 8
  .amdhsa_accum_offset 4
.end_amdhsa_kernel
"""


def test_a_loop_lists_its_kinds_and_the_load_of_each_wait(tmp_path):
    (loop,) = reported(tmp_path, HAND_WRITTEN, name="k.s")["k"]["loops"]
    assert (loop["line"], loop["source"]) == (line_of(HAND_WRITTEN, ".Lloop:"), "src/sum.hip:7")
    assert loop["kinds"] == {"valu": 2, "wait": 2, "vmem": 1, "lds": 1, "salu": 1, "branch": 1}
    waits = [(each["distance"], [load["source"] for load in each["loads"]]) for each in loop["waits"]]
    assert waits == [(2, ["src/sum.hip:7"]), (3, ["src/sum.hip:8"])]


def test_dynamic_lds_and_a_hand_edit_change_the_occupancy(tmp_path):
    plain = reported(tmp_path, HAND_WRITTEN, name="k.s")["k"]
    assert (plain["vgprs"], plain["occupancy"]) == (4, 8)
    assert "--dynamic-lds" in causes(plain, "occupancy")[0]["message"]
    given = reported(tmp_path, HAND_WRITTEN, "--dynamic-lds=32768", "--workgroup-size=256", name="k.s")["k"]
    assert (given["lds_bytes"], given["occupancy"], given["limited_by"]) == (32768, 2, "lds")
    edited = reported(tmp_path, HAND_WRITTEN.replace("v3", "v130"), name="k.s")["k"]
    assert (edited["vgprs"], edited["occupancy"], edited["limited_by"]) == (131, 3, "vgprs")


@pytest.mark.llvm
def test_macros_are_expanded_and_lines_are_those_written(tmp_path):
    text = HAND_WRITTEN.replace("  v_mov_b32 v1, 0", ".rept 5\n  v_mov_b32 v1, 0\n.endr")
    item = reported(tmp_path, text, name="k.s")["k"]
    (loop,) = item["loops"]
    assert (item["instructions"], item["line"], loop["line"]) == (
        15,
        line_of(text, "k:"),
        line_of(text, ".Lloop:"),
    )
    assert loop["waits"][0]["line"] == line_of(text, "vmcnt")


def test_what_cannot_be_read_gets_no_figures():
    result = cli("report", "-", stdin=HAND_WRITTEN.replace("v_mov_b32", "v_mv_b32"))
    assert result.exit_code == 1
    assert "no figures, as line 7 cannot be read" in result.stdout
    assert cli("report", "--llvm=none", "-", stdin=kernel("k")).exit_code == 2
    assert cli("report", "--function=other", "-", stdin=HAND_WRITTEN).exit_code == 2


CAUSES = f"""; RUN: llc {HSA} -mcpu=gfx900 %s
define amdgpu_kernel void @spills(ptr addrspace(1) %p) "amdgpu-num-vgpr"="24" {{
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr <16 x i32>, ptr addrspace(1) %p, i32 %id
  %wide = load volatile <16 x i32>, ptr addrspace(1) %own
  %narrow = load volatile <12 x i32>, ptr addrspace(1) %own
  store volatile <16 x i32> %wide, ptr addrspace(1) %own
  store volatile <12 x i32> %narrow, ptr addrspace(1) %own
  ret void
}}
define float @waterfall(ptr addrspace(1) %table, i32 inreg %offset) {{
  %descriptor = load ptr addrspace(8), ptr addrspace(1) %table
  %x = call float @llvm.amdgcn.raw.ptr.buffer.load.f32(ptr addrspace(8) %descriptor, i32 0, i32 %offset, i32 0)
  ret float %x
}}
define i32 @indexed(i32 %i, i32 %j) {{
  %small = alloca i32, addrspace(5)
  %array = alloca [600 x i32], addrspace(5)
  %at = getelementptr i32, ptr addrspace(5) %array, i32 %i
  store i32 %j, ptr addrspace(5) %at
  %y = load i32, ptr addrspace(5) %array
  ret i32 %y
}}
"""


@pytest.mark.llvm
@pytest.mark.parametrize("llvm", ["auto", "embedded"])
def test_each_cause_is_on_its_line_of_ir(tmp_path, llvm):
    found = reported(tmp_path, CAUSES, f"--llvm={llvm}")
    assert re.fullmatch(r"gfx900, (embedded )?LLVM \d+.*", found["spills"]["origin"])
    (spill,) = causes(found["spills"], "spill")
    assert {each["line"] for each in spill["live"][:2]} == {
        line_of(CAUSES, "%wide"),
        line_of(CAUSES, "%narrow"),
    }
    (waterfall,) = causes(found["waterfall"], "waterfall")
    assert waterfall["line"] == line_of(CAUSES, "%x =")
    assert "the descriptor, `%descriptor`" in waterfall["message"]
    (scratch,) = causes(found["indexed"], "scratch")
    assert scratch["line"] == line_of(CAUSES, "%array")
    assert f"indexed by `%i` on line {line_of(CAUSES, '%at')}" in scratch["message"]


@pytest.mark.llvm
def test_an_alloca_whose_size_varies(tmp_path):
    code = (
        "%array = alloca i32, i32 %n, addrspace(5)\nstore volatile i32 1, ptr addrspace(5) %array\nret void"
    )
    text = f"; RUN: llc {HSA} -mcpu=gfx900 %s\ndefine void @f(i32 inreg %n) {{\n{code}\n}}\n"
    assert "its size is not a constant" in causes(reported(tmp_path, text)["f"], "scratch")[0]["message"]


@pytest.mark.llvm
@pytest.mark.parametrize("stop", ["finalize-isel", "branch-relaxation"])
def test_mir_gets_the_figures_and_the_causes_of_its_ir(tmp_path, stop):
    mir = (
        llc(CAUSES, f"-stop-after={stop}").stdout + f"# RUN: llc {HSA} -mcpu=gfx900 -start-after={stop} %s\n"
    )
    of_ir, of_mir = reported(tmp_path, CAUSES), reported(tmp_path, mir, name="k.mir")
    for name, item in of_ir.items():
        assert [of_mir[name][key] for key in ("vgprs", "scratch_bytes")] == [
            item["vgprs"],
            item["scratch_bytes"],
        ]
        assert [each["kind"] for each in of_mir[name]["causes"]] == [each["kind"] for each in item["causes"]]
    (waterfall,) = causes(of_mir["waterfall"], "waterfall")
    assert "BUFFER_LOAD" in mir.splitlines()[waterfall["line"] - 1]


@pytest.mark.llvm
@needs(19)[-1]
def test_versus_another_llvm_the_worst_change_comes_first(tmp_path):
    (tmp_path / "a.ll").write_text(f"; RUN: llc {HSA} -mcpu=gfx900 %s\n{kernel('same')}")
    (tmp_path / "b.ll").write_text(CAUSES)
    newer = "define void @newer() {\n  %x = call i32 @llvm.amdgcn.dead.i32()\n  %y = icmp samesign ult i32 %x, 1\n  ret void\n}\n"
    (tmp_path / "c.ll").write_text(f"; RUN: llc {HSA} -mcpu=gfx900 %s\n{newer}")
    items = cli_json("report", tmp_path, "--llvm", llc_of(22), "--versus-llvm", llc_of(19))
    assert items[0]["function"] == "newer"
    assert "does not compile" in items[0]["versus"]["error"]
    assert any(each["changes"] for each in items)
    for each in items[1:]:
        assert ("LLVM 22" in each["origin"], "LLVM 19" in each["versus"]["origin"]) == (True, True)
        assert each["changes"].get("vgprs", 0) == each["versus"]["vgprs"] - each["vgprs"]


@needs(16)[-1]
def test_an_llvm_that_lacks_the_processor_gives_no_figures_for_another():
    text = "; RUN: llc -mtriple=amdgcn -mcpu=gfx1200 %s\ndefine amdgpu_kernel void @k() {\n  ret void\n}\n"
    (item,) = cli_json("report", "-", "--llvm", llc_of(16), stdin=text)
    assert "does not know the processor gfx1200" in item["error"]
