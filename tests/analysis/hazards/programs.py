"""Seeded random functions whose instructions crowd onto a few registers, so that hazards are frequent."""

import random
import re

from amdgpu_ls.isa.target import make_target
from tests.analysis.hazards.shorthand import spelt_out

# `{v}` is a VGPR, `{s2}` an SGPR pair, `{m}` a lane mask, `{x|y}` a choice.
_COMMON = """
{v} = V_MOV_B32_e32 {0|{v}|{s}}, !
{v} = V_ADD_F32_e32 {v}, {v}, ~, !
{v} = V_ADD_F32_e32 {v}, {v}, ~, !
{v} = V_RCP_F32_e32 {v}, ~, !
{v} = V_CNDMASK_B32_e64 0, {v}, 0, {v}, {m}, !
{v} = V_CNDMASK_B32_e32 {v}, {v}, implicit $vcc, !
{v} = V_ADDC_U32_e32 0, {v}, implicit-def $vcc, implicit $vcc, !
{v} = V_DIV_FMAS_F32_e64 0, {v}, 0, {v}, 0, {v}, 0, 0, ~, implicit $vcc, !
{m} = V_CMP_EQ_U32_e64 {v}, {0|{s}}, !
V_CMP_EQ_U32_e32 0, {v}, implicit-def $vcc, !
{s} = V_READFIRSTLANE_B32 {v}, !
{s} = V_READLANE_B32 {v}, {0|{s}}
$vgpr0 = V_WRITELANE_B32 0, {0|{s}}, $vgpr0
V_NOP_e32 !
{{s}|$m0} = S_MOV_B32 {0|{s}}
{{s2}|$exec} = S_MOV_B64 {0|{s2}|$exec}
{s} = S_LOAD_DWORD_IMM {s2}, 0, 0
{s} = S_BUFFER_LOAD_DWORD_IMM {s4}, 0, 0
{v} = BUFFER_LOAD_DWORD_OFFEN {v}, {s4}, {0|{s}}, {0|2}, 0, 0, !
{v} = DS_READ_B32 {v}, 0, 0, implicit $m0, !
{v} = IMPLICIT_DEF
S_NOP {0|1|2}
"""
_SETTINGS = """
S_SETREG_IMM32_B32 0, {1|3}, implicit-def $mode, ~
{s} = S_GETREG_B32 {1|3}, ~
S_RFE_B64 {s2}
S_SENDMSG 3, implicit $exec, implicit $m0
{s} = S_MOVRELS_B32 $sgpr8, implicit $m0, implicit $sgpr8_sgpr9
BUFFER_STORE_DWORDX4_OFFSET {v4}, {s4}, 0, 0, 0, 0, !
V_CMPX_EQ_U32_e32 0, {v}, implicit-def $vcc, implicit-def $exec, !
"""
_GFX8 = """
$vgpr1 = V_MOV_B32_dpp $vgpr1, {v}, 273, 15, 15, 0, !
FLAT_STORE_DWORDX4 {v2}, {v4}, 0, 0, !, implicit $flat_scr
{v} = V_MOV_B32_sdwa 0, {v}, 0, {5|6}, 0, 6, !
INLINEASM &"; out $0", 1, 10, def {v}
"""
_GFX900 = """
{v} = V_MOV_B32_e32 $lds_direct, !, implicit $m0
DS_WRITE_B32 {v}, {v}, 0, 1, implicit $m0, !
BUFFER_LOAD_DWORD_LDS_OFFEN {v}, {s4}, 0, 0, 0, 0, !, implicit $m0
"""
_AGPRS = """
{a} = V_ACCVGPR_WRITE_B32_e64 {v}, !
{v} = V_ACCVGPR_READ_B32_e64 {a}, !
{a4} = V_MFMA_F32_4X4X1F32_e64 {{v}|{a}}, {{v}|{a}}, {a4}, 0, 0, 0, ~, !
{a4} = V_MFMA_F32_16X16X4F32_e64 {v}, {v}, {a4}, 0, 0, 0, ~, !
{a4} = V_MFMA_F32_4X4X4F16_e64 {v2}, {v2}, {a4}, 0, 0, 0, ~, !
{a4} = V_MFMA_F32_16X16X16F16_e64 {v2}, {v2}, {a4}, 0, 0, 0, ~, !
$a[0:15] = V_MFMA_F32_32X32X8F16_e64 {v2}, {v2}, $a[0:15], 0, 0, 0, ~, !
$a[0:15] = V_MFMA_F32_32X32X2F32_e64 {v}, {v}, $a[0:15], 0, 0, 0, ~, !
"""
_GFX90A = """
{a2} = V_MFMA_F64_4X4X4F64_e64 {{v2}|{a2}}, {v2}, {a2}, 0, 0, 0, ~, !
$a[0:7] = V_MFMA_F64_16X16X4F64_e64 {v2}, {v2}, $a[0:7], 0, 0, 0, ~, !
{v4} = V_MFMA_F32_16X16X16F16_vgprcd_e64 {v2}, {v2}, {v4}, 0, 0, 0, ~, !
{v2} = V_FMA_F64_e64 0, {v2}, 0, {v2}, 0, {v2}, 0, 0, ~, !
{v} = V_DOT4_I32_I8 8, {v}, 8, {v}, 8, {v}, 0, 0, 0, !
{v} = V_DOT8_I32_I4 8, {v}, 8, {v}, 8, {v}, 0, 0, 0, !
GLOBAL_STORE_DWORD {v2}, {{v}|{a}}, 0, 0, !
{a} = GLOBAL_LOAD_DWORD {v2}, 0, 0, !
{v} = V_FMA_F16_gfx9_e64 {0|8}, {v}, 0, {v}, 0, {v}, 0, 0, 0, ~, !
"""
_GFX942 = """
$a[0:3] = V_SMFMAC_F32_16X16X32_F16_e64 {v2}, {v4}, {v}, 0, 0, $a[0:3], ~, !
$vgpr1 = V_CVT_SR_FP8_F32_e64 0, {v}, 0, {v}, {0|4}, $vgpr1, 0, ~, !
"""
_GFX950 = """
$vgpr0, $vgpr1 = V_PERMLANE32_SWAP_B32_e32 $vgpr0, $vgpr1, !
{a4} = V_MFMA_F32_16X16X128_F8F6F4_f8_f8_e64 $v[0:7], $v[0:7], {a4}, {0|1}, 0, ~, !
{a4} = V_MFMA_F32_16X16X128_F8F6F4_f4_f4_e64 {v4}, {v4}, {a4}, 4, 4, ~, !
$a[0:15] = V_MFMA_F32_32X32X64_F8F6F4_f8_f4_e64 $v[0:7], {v4}, $a[0:15], 0, 4, ~, !
$vgpr1 = V_CVT_SCALEF32_PK_FP4_F32_e64 0, {v}, 0, {v}, 0, {v}, $vgpr1, 0, ~, !
"""
_RDNA = """
V_CMPX_EQ_U32_nosdst_e32 0, {v}, implicit-def $exec, !
$vgpr1 = V_PERMLANE16_B32_e64 0, {v}, 0, 0, 0, 0, $vgpr1, 0, !
S_WAITCNT_DEPCTR {65438|65437|61855|65411|3999}
{v} = GLOBAL_LOAD_DWORD_SADDR {s2}, {v}, 0, 0, !
{v} = FLAT_LOAD_DWORD {v2}, 0, 0, !, implicit $flat_scr
"""
_GFX10 = """
S_WAITCNT {0|49279}
S_WAITCNT_VSCNT undef $sgpr_null, 0
GLOBAL_ATOMIC_FMAX {v2}, {v}, 0, 0, !
S_DENORM_MODE 0, implicit-def $mode, ~
{v} = IMAGE_SAMPLE_D_V1_V9_nsa_gfx10 {v}, {v}, {v}, {v}, {v}, {v}, {v}, {v}, {v}, $s[8:15], {s4}, 1, 2, 0, 0, 0, 0, 0, 0, 0, ! :: (load (s32))
"""
_GFX11 = """
{v} = LDS_PARAM_LOAD 0, 0, 15, implicit $m0, !
$exec = S_MOV_B64 -1
"""
_GFX11_WAVE32 = (
    "$v[0:7] = V_WMMA_F32_16X16X16_F16_twoaddr_w32 8, {$v[0:7]|$v[8:15]}, 8, $v[8:15], 8, $v[0:7], 0, 0, !"
)
_GFX12 = """
{v} = DS_PARAM_LOAD 0, 0, 15, 1, implicit $m0, !
"""
_GFX1250 = """
$v[0:7] = V_WMMA_F32_16X16X32_F16_w32_twoaddr 8, {$v[0:7]|$v[8:15]}, 8, $v[8:15], 8, $v[0:7], 0, 0, 0, 0, !
{s} = S_GETREG_B32 {1|2|4|17|18|19}, ~
$v[8:15] = V_WMMA_I32_16X16X64_IU8_w32_twoaddr 8, {$v[0:7]|$v[8:15]}, 8, $v[8:15], $v[8:15], 0, 0, 0, 0, !
"""
_CDNA = _COMMON + _SETTINGS + _GFX8 + _AGPRS
_FROM_GFX12 = re.sub(
    r"BUFFER_LOAD_DWORD_OFFEN (.*?)\{0\|\{s\}\}", r"BUFFER_LOAD_DWORD_VBUFFER_OFFEN \1{s}", _COMMON
)
POOLS = {
    ("gfx600", ""): _COMMON + _SETTINGS,
    ("gfx700", ""): _COMMON + _SETTINGS,
    ("gfx803", ""): _COMMON + _SETTINGS + _GFX8,
    ("gfx900", ""): _COMMON + _SETTINGS + _GFX8 + _GFX900,
    ("gfx908", "-xnack"): _CDNA,
    ("gfx90a", "-xnack"): _CDNA + _GFX90A,
    ("gfx942", "-xnack"): _CDNA + _GFX90A + _GFX942,
    ("gfx950", "-xnack"): _CDNA + _GFX90A + _GFX942 + _GFX950,
    ("gfx1010", "+wavefrontsize64"): _COMMON + _RDNA + _GFX10,
    ("gfx1030", ""): _COMMON + _RDNA + _GFX10,
    ("gfx1100", "+wavefrontsize64"): _COMMON + _RDNA + _GFX11,
    ("gfx1150", ""): _COMMON + _RDNA + _GFX11 + _GFX11_WAVE32,
    ("gfx1200", ""): _FROM_GFX12 + _RDNA + _GFX12,
    ("gfx1201", "+wavefrontsize64"): _FROM_GFX12 + _RDNA + _GFX12,
    ("gfx1250", ""): _FROM_GFX12 + _RDNA + _GFX1250,
}


def _instruction(template, rng, wave_size):
    def fill(found):
        word = found[1]
        if "|" in word:
            return rng.choice(word.split("|"))
        if word == "m":
            word = "s2" if wave_size == 64 else "s"
        count = int(word[1:] or 1)
        first = rng.randrange(0, 8 if count == 4 else 4, count)
        return f"${word[0]}[{first}:{first + count - 1}]"

    while "{" in template:
        template = re.sub(r"\{([^{}]*)\}", fill, template)
    return spelt_out(template)


def body(rng, cpu, mattr, length, blocks=1):
    """A few templates are drawn for the whole function, so that each pair of them turns up."""
    wave_size = make_target("amdgcn", cpu, mattr).wave_size
    templates = rng.sample([line for line in POOLS[cpu, mattr].splitlines() if line], rng.randint(2, 4))
    lines = []
    for block in range(blocks):
        lines.append(f"bb.{block}:")
        for _ in range(rng.randint(2, length)):
            lines.append("  " + _instruction(rng.choice(templates), rng, wave_size))
        if block + 1 < blocks and rng.random() < 0.7:
            lines.append(f"  S_CBRANCH_SCC1 %bb.{rng.randrange(1, blocks)}, implicit $scc")
    return "\n".join([*lines, "  S_ENDPGM 0"])


def program(seed, cpu, mattr, functions, length=6, blocks=1):
    rng = random.Random(f"{seed} {cpu}")
    flags = f"-mtriple=amdgcn -mcpu={cpu}" + f" -mattr={mattr}" * bool(mattr)
    documents = [
        f"---\nname: f{number}\nbody: |\n  "
        + body(rng, cpu, mattr, length, blocks).replace("\n", "\n  ")
        + "\n...\n"
        for number in range(functions)
    ]
    return f"# RUN: llc {flags} -start-after=branch-relaxation %s -o -\n" + "".join(documents)
