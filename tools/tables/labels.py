"""Names for numbers that LLVM 22's libraries give without names. Review them all for a new LLVM."""

# AMDGPU::OpName, in order. The number after the last one marks an unnamed operand.
OPERAND_NAMES = """
vdst src0 vdata vaddr srsrc soffset offset cpol vdata_in swz
saddr addr data0 gds addr_in data1 waitvdst waitvsrc attr attrchan
offset0 offset1 vdst_in tgt src1 src2 src3 vm compr en
src0_modifiers clamp omod op_sel round dst callee mask fpdiff exec
numvgprs fbexec fbcallee src idx val data orig_exec sdst simm16
sdata sbase sdst_in imm format vaddr0 vaddr1 vaddr2 vaddr3 r128
old dpp_ctrl row_mask bank_mask bound_ctrl src1_modifiers dst_sel dst_unused src0_sel src1_sel
src2_modifiers bitop3 byte_sel scale_sel op_sel_hi neg_lo neg_hi waitexp high cbsz
blgp abid scale_src0 scale_src1 src0_out fi vdst1 srcTiedDef index_key_16bit matrix_a_reuse
matrix_b_reuse index_key_8bit index_key_32bit matrix_a_fmt matrix_b_fmt
matrix_a_scale matrix_b_scale matrix_a_scale_fmt matrix_b_scale_fmt rsrc
dmask dim a16 tfe unorm lwe da vaddr4 vaddr5 vaddr6
vaddr7 vaddr8 vaddr9 vaddr10 vaddr11 ray_origin_out ray_dir_out ssamp d16 samp
dpp8 vdstX vdstY src0X_modifiers src0X vsrc1X_modifiers vsrc1X src0Y_modifiers src0Y vsrc1Y_modifiers
vsrc1Y vsrc2Y src2Y vsrc2Y_modifiers vsrc2X src2X immX vsrc2X_modifiers
""".split()  # noqa: SIM905

# MCOI::OperandType and AMDGPU::OperandType: what an operand accepts, and its value's type.
OPERAND_TYPES = {
    0: ("any", ""),
    1: ("immediate", ""),
    2: ("register", ""),
    4: ("block", ""),
    **dict.fromkeys(range(6, 12), ("register", "")),
    12: ("immediate", ""),
    13: ("source", "i32"),
    14: ("source", "i64"),
    15: ("source", "i16"),
    16: ("source", "f32"),
    17: ("source", "f64"),
    18: ("source", "bf16"),
    19: ("source", "f16"),
    20: ("source", "v2bf16"),
    21: ("source", "v2f16"),
    22: ("source", "v2f16"),
    23: ("source", "v2i16"),
    24: ("source", "v2f16"),
    25: ("source", "v2i32"),
    26: ("source", "v2f32"),
    27: ("inline-source", "i16"),
    28: ("inline-source", "i32"),
    29: ("inline-source", "i64"),
    30: ("inline-source", "bf16"),
    31: ("inline-source", "f16"),
    32: ("inline-source", "f32"),
    33: ("inline-source", "f64"),
    35: ("inline-source", "v2bf16"),
    36: ("inline-source", "v2f16"),
    37: ("immediate", "i32"),
    38: ("immediate", "f32"),
    39: ("immediate", "f16"),
    40: ("immediate", "f64"),
    41: ("inline-source", "i32"),
    42: ("inline-source", "f32"),
    43: ("inline-source", "f64"),
    44: ("immediate", "i64"),
    45: ("immediate", ""),
    46: ("register", ""),
}

# Bits of an instruction's TSFlags, from SIDefines.h.
TSFLAGS = {
    0: "is_salu",
    1: "is_valu",
    2: "is_sop1",
    3: "is_sop2",
    4: "is_sopc",
    5: "is_sopk",
    6: "is_sopp",
    7: "is_vop1",
    8: "is_vop2",
    9: "is_vopc",
    10: "is_vop3",
    12: "is_vop3p",
    13: "is_vintrp",
    14: "is_sdwa",
    15: "is_dpp",
    16: "is_trans",
    17: "is_mubuf",
    18: "is_mtbuf",
    19: "is_smrd",
    20: "is_mimg",
    21: "is_vimage",
    22: "is_vsample",
    23: "is_exp",
    24: "is_flat",
    25: "is_ds",
    26: "is_spill",
    28: "is_ldsdir",
    29: "is_vinterp",
    32: "uses_vm_cnt",
    33: "uses_exp_cnt",
    34: "uses_lgkm_cnt",
    35: "is_wqm",
    36: "disables_wqm",
    37: "is_gather4",
    38: "uses_tensor_cnt",
    39: "is_scalar_store",
    41: "uses_async_cnt",
    42: "has_vop3_op_sel",
    49: "is_packed",
    50: "is_d16_buffer",
    51: "is_flat_global",
    53: "is_fp_atomic",
    54: "is_mai",
    55: "is_dot",
    56: "is_flat_scratch",
    57: "is_atomic_no_ret",
    58: "is_atomic_ret",
    59: "is_wmma",
    60: "tied_source_not_read",
    61: "is_never_uniform",
    62: "is_gws",
    63: "is_swmmac",
}

# Byte offsets of the booleans in AMDGPU::MIMGBaseOpcodeInfo.
IMAGE_TRAITS = {7: "has_sampler", 15: "is_msaa", 16: "is_bvh", 19: "has_point_sample_accel"}
