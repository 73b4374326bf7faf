import pickle
import random
import subprocess
import sys

import pytest

from amdgpu_ls.isa.intrinsics import intrinsic, intrinsic_names
from amdgpu_ls.isa.opcodes import UNKNOWN, OperandType, mir_opcode_names, opcode, opcode_names
from amdgpu_ls.isa.registers import (
    Bank,
    preserved_by,
    register,
    register_bank_names,
    register_class,
    register_class_names,
    register_mask_names,
    register_names,
    subregister,
    subregister_names,
    target_flag_names,
)
from amdgpu_ls.isa.target import make_target


def gpu(cpu, mattr=""):
    return make_target("amdgcn", cpu, mattr)


@pytest.mark.parametrize(
    ("names", "find", "count"),
    [
        (opcode_names, opcode, 47278),
        (register_names, register, 21258),
        (register_class_names, register_class, 896),
        (subregister_names, subregister, 399),
    ],
)
def test_tables_are_whole_and_every_listed_name_is_found(names, find, count):
    assert len(names()) == count
    for name in [names()[0], names()[-1], *random.Random(1).sample(names(), 300)]:
        assert find(name).name == name


@pytest.mark.parametrize("name", ["", "V_ADD", "v_add_f32_e32", "COPY\t", "\n", "zzzz", "\U0001f600"])
def test_unknown_names_are_not_found(name):
    assert [find(name) for find in (opcode, register, register_class, subregister, intrinsic)] == [None] * 5


def test_importing_reads_no_table():
    program = "import gzip; gzip.decompress = None; import amdgpu_ls.isa.immediates, amdgpu_ls.isa.intrinsics"
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0


def test_an_opcode_keeps_its_identity_across_pickling():
    assert pickle.loads(pickle.dumps(opcode("COPY"))) is opcode("COPY")
    assert pickle.loads(pickle.dumps(UNKNOWN)) is UNKNOWN


@pytest.mark.parametrize(
    ("name", "operands"),
    [
        ("V_ADD_F32_e64", "vdst src0_modifiers src0 src1_modifiers src1 clamp omod"),
        ("BUFFER_LOAD_DWORD_OFFEN", "vdata vaddr srsrc soffset offset cpol swz"),
        ("GLOBAL_STORE_DWORD_SADDR", "vaddr vdata saddr offset cpol"),
        ("DS_WRITE2_B32", "addr data0 data1 offset0 offset1 gds"),
        ("EXP", "tgt src0 src1 src2 src3 vm compr en"),
        ("IMAGE_SAMPLE_V4_V2", "vdata vaddr srsrc ssamp dmask unorm cpol r128 tfe lwe da d16"),
        ("V_MFMA_F32_32X32X8F16_e64", "vdst src0 src1 src2 cbsz abid blgp"),
        ("V_DUAL_FMAC_F32_e32_X_ADD_F32_e32_gfx11", "vdstX vdstY src0X vsrc1X src2X src0Y vsrc1Y"),
    ],
)
def test_operand_names(name, operands):
    assert [slot.name for slot in opcode(name).operands] == operands.split()
    assert opcode(name).index_of(operands.split()[2]) == 2
    assert opcode(name).index_of("") is None


@pytest.mark.parametrize(
    ("name", "has", "lacks"),
    [
        ("S_BRANCH", "is_terminator is_branch is_barrier is_sopp", "is_return"),
        ("S_CBRANCH_VCCNZ", "is_terminator is_branch", "is_barrier"),
        ("S_AND_B64_term", "is_terminator is_salu", "is_branch"),
        ("SI_END_CF", "is_pseudo", "is_terminator"),
        ("WAVE_BARRIER", "is_meta is_convergent", "is_terminator"),
        ("G_LOAD", "is_generic may_load", "may_store"),
        ("PHI", "is_variadic", "is_generic"),
        ("S_LOAD_DWORD_IMM", "is_smrd uses_lgkm_cnt", "is_salu is_vmem is_buffer_smrd"),
        ("S_BUFFER_LOAD_DWORD_IMM", "is_buffer_smrd", "is_scalar_store"),
        (
            "GLOBAL_ATOMIC_ADD_F32_RTN",
            "is_vmem is_flat is_flat_global is_atomic_ret is_fp_atomic",
            "is_flat_scratch",
        ),
        ("BUFFER_STORE_DWORD_OFFSET_exact", "is_mubuf is_vmem disables_wqm", "is_wqm"),
        (
            "IMAGE_SAMPLE_V4_V2",
            "is_image is_mimg is_wqm has_sampler has_point_sample_accel",
            "is_gather4 is_bvh",
        ),
        ("IMAGE_GATHER4_V4_V2_gfx12", "is_image is_vsample is_gather4", "is_mimg is_encoded_twin"),
        ("IMAGE_MSAA_LOAD_V4_V2_gfx11", "is_msaa", "has_sampler"),
        ("IMAGE_BVH_INTERSECT_RAY_sa_gfx10", "is_bvh", "is_msaa"),
        ("V_EXP_F32_e32", "is_valu is_vop1 is_trans", "is_vop3"),
        ("V_MFMA_F64_4X4X4F64_e64", "is_mai is_dgemm", "is_gfx940_xdl"),
        ("V_MFMA_F32_32X32X8F16_e64", "is_gfx940_xdl", "is_dgemm"),
        ("V_SWMMAC_F32_16X16X32_F16_w32_twoaddr", "is_swmmac", "is_wmma"),
        ("V_ADD_F32_e32_gfx10", "is_encoded_twin", "is_pseudo"),
        ("V_MAD_I16_gfx9_e64", "has_vop3_op_sel", "is_encoded_twin"),
    ],
)
def test_opcode_traits(name, has, lacks):
    assert [trait for trait in f"{has} {lacks}".split() if getattr(opcode(name), trait)] == has.split()


def test_completion_names_leave_out_only_encoded_twins():
    names = set(mir_opcode_names())
    assert {"COPY", "V_ADD_F32_e32", "IMAGE_SAMPLE_V4_V2_gfx10", "DS_READ_B32_gfx9"} <= names
    assert not {"V_ADD_F32_e32_vi", "S_WAITCNT_gfx10", "V_MAX_F32_dpp8_gfx10"} & names


def test_what_slots_accept():
    fmac = opcode("V_FMAC_F32_e32")
    assert (fmac.def_count, fmac.implicit_uses) == (1, ("mode", "exec"))
    assert [(slot.accepts, slot.float_bits, slot.tied_to) for slot in fmac.operands] == [
        (OperandType.REGISTER, None, None),
        (OperandType.REGISTER_OR_IMMEDIATE, 32, None),
        (OperandType.REGISTER, None, None),
        (OperandType.REGISTER, None, 0),
    ]
    assert opcode("S_BRANCH").operands[0].accepts is OperandType.BLOCK


@pytest.mark.parametrize(
    ("name", "target", "expected"),
    [
        ("GLOBAL_LOAD_DWORDX2", gpu("gfx900"), "vreg_64"),
        ("GLOBAL_LOAD_DWORDX2", gpu("gfx90a"), "av_64_align2"),
        ("V_CMP_EQ_U32_e64", gpu("gfx1100"), "sreg_32"),
        ("V_CMP_EQ_U32_e64", gpu("gfx1100", "+wavefrontsize64"), "sreg_64"),
        ("V_MOV_B32_e32", gpu(None), "vgpr_32"),
    ],
)
def test_classes_follow_the_hardware_mode(name, target, expected):
    assert opcode(name).operands[0].register_class(target).name == expected


def test_a_class_that_depends_on_an_unknown_processor_is_left_open():
    result = opcode("V_CMP_EQ_U32_e64").operands[0]
    assert result.register_class(gpu(None)) is None
    assert {found.name for found in result.possible_classes(gpu(None))} == {"sreg_32", "sreg_64"}
    assert result.register_class(gpu(None, "+wavefrontsize64")).name == "sreg_64"


@pytest.mark.parametrize(
    ("name", "cpu", "passes"),
    [
        ("V_MFMA_F32_32X32X8F16_e64", "gfx90a", 16),
        ("V_MFMA_F32_32X32X8F16_e64", "gfx942", 8),
        ("V_MFMA_F32_4X4X1F32_e64", "gfx908", 2),
        ("V_MFMA_F32_16X16X32_F16_vgprcd_e64", "gfx950", 4),
        ("V_MFMA_F32_16X16X128_F8F6F4_f4_f4_e64", "gfx950", None),
        ("V_ADD_F32_e32", "gfx942", None),
    ],
)
def test_matrix_passes(name, cpu, passes):
    assert opcode(name).passes(gpu(cpu)) == passes


def test_dual_instructions_name_their_halves():
    dual = opcode("V_DUAL_MUL_F32_e32_X_ADD_F32_e32_gfx11")
    assert dual.vopd_components == ("V_MUL_F32_e32", "V_ADD_F32_e32")


@pytest.mark.parametrize(
    ("name", "bank", "bits", "parts"),
    [
        ("vcc", Bank.SGPR, 64, (("$vcc_lo", 3), ("$vcc_hi", 3))),
        ("exec_lo", Bank.SGPR, 32, (("$exec_lo", 3),)),
        ("m0", Bank.SGPR, 32, (("$m0", 3),)),
        ("ttmp0_ttmp1", Bank.SGPR, 64, (("$ttmp0", 3), ("$ttmp1", 3))),
        ("vgpr1_hi16", Bank.VGPR, 16, (("$vgpr1", 2),)),
        ("agpr9_agpr10_agpr11", Bank.AGPR, 96, (("$agpr9", 3), ("$agpr10", 3), ("$agpr11", 3))),
        ("scc", Bank.SPECIAL, 1, (("$scc", 3),)),
    ],
)
def test_registers(name, bank, bits, parts):
    assert (register(name).bank, register(name).bits, register(name).parts) == (bank, bits, parts)


def test_register_classes():
    aligned, pairs = register_class("vreg_64_align2"), register_class("vreg_64")
    assert aligned.contains(register("vgpr2_vgpr3"))
    assert not aligned.contains(register("vgpr1_vgpr2"))
    assert aligned.is_subclass_of(pairs)
    assert not pairs.is_subclass_of(aligned)
    assert [member.name for member in aligned.members()[4:6]] == ["vgpr8_vgpr9", "vgpr10_vgpr11"]
    assert register_class("av_32").banks == {Bank.VGPR, Bank.AGPR}
    assert not register_class("vs_32").allocatable


def test_subregister_masks():
    masks = [subregister(name).mask for name in ("lo16", "hi16", "sub0", "sub1", "sub1_sub2", "sub1_hi16")]
    assert masks == [0b1, 0b10, 0b11, 0b1100, 0b111100, 0b1000]


def test_other_names_of_mir():
    assert "csr_amdgpu" in register_mask_names()
    assert {"$sgpr30", "$vgpr40"} <= preserved_by("csr_amdgpu")
    assert "$vgpr0" not in preserved_by("csr_amdgpu")
    assert set(register_bank_names()) == {"sgpr", "vgpr", "agpr", "vcc"}
    assert "amdgpu-rel32-lo" in target_flag_names()


@pytest.mark.parametrize(
    ("name", "base"),
    [
        ("llvm.amdgcn.ballot.i64", "llvm.amdgcn.ballot"),
        ("llvm.amdgcn.wqm.vote", "llvm.amdgcn.wqm.vote"),
        ("llvm.amdgcn.wqm.f32", "llvm.amdgcn.wqm"),
        ("llvm.x86.sse2.pause", "llvm.x86.sse2.pause"),
        ("llvm.amdgcn.workitem.id.x.i32", None),
        ("llvm.amdgcn", None),
        ("llvm.fabs" + ".f32" * 100, "llvm.fabs"),
    ],
)
def test_intrinsics_are_found_by_their_longest_prefix(name, base):
    assert getattr(intrinsic(name), "name", None) == base


def test_intrinsic_facts():
    load = intrinsic("llvm.amdgcn.raw.ptr.buffer.load.f32")
    assert (load.result, load.parameters) == ("any", ("ptr addrspace(8)", "i32", "i32", "i32"))
    assert (load.reads_memory, load.writes_memory, load.immediate_args) == (True, False, (3,))
    assert intrinsic("llvm.sadd.with.overflow.i32").result == "{ T0: anyint, i1 per element of T0 }"
    assert intrinsic("llvm.experimental.stackmap").is_variadic
    assert intrinsic("llvm.amdgcn.workitem.id.x").is_source_of_divergence
    assert intrinsic("llvm.amdgcn.readfirstlane.i32").is_always_uniform
    assert intrinsic("llvm.amdgcn.ballot.i32").is_convergent
    assert sum(name.startswith("llvm.amdgcn.") for name in intrinsic_names()) == 1457 + 17  # those of LLVM 24
