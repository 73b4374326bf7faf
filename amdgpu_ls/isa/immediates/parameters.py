"""Names for the parameters of AMDGPU's intrinsics. LLVM has them only in the comments of its sources.

One that becomes a machine operand is named like that operand, and so shares its decoder.
"""

import re
from functools import cache

from amdgpu_ls.isa.intrinsics import Intrinsic

PREFIX = "llvm.amdgcn."

_REUSE = "matrix_a_reuse matrix_b_reuse"
_SCALES = "matrix_a_scale matrix_a_scale_fmt scale_a matrix_b_scale matrix_b_scale_fmt scale_b"
_FORMATTED = "matrix_a_fmt a matrix_b_fmt b c_mod c"
# The first row that matches the name and has as many parameters holds. `*` stands for `src0`, `src1`...
_ROWS = (
    (r"update\.dpp", "old src dpp_ctrl row_mask bank_mask bound_ctrl"),
    (r"mov\.dpp", "src dpp_ctrl row_mask bank_mask bound_ctrl"),
    (r"mov\.dpp8", "src dpp8"),
    (r"permlanex?16", "old src select_lo select_hi fi bound_ctrl"),
    (r"permlanex?16\.var", "old src select fi bound_ctrl"),
    (r"permlane(16|32)\.swap", "old src fi bound_ctrl"),
    (r"wave\.reduce\..*", "src strategy"),
    (r"ds\.swizzle", "src offset"),
    (r"ds\.(append|consume)", "ptr volatile"),
    (r"ds\.ordered\..*", "m0 src ordering scope volatile index wave_release wave_done"),
    (r"ds\.(add|sub)\.gs\.reg\.rtn|ds\.bvh\.stack\..*", "* offset"),
    (r"exp", "tgt en * done vm"),
    (r"exp\.compr", "tgt en * done vm"),
    (r"exp\.row", "tgt en * done row"),
    (r"interp\.mov", "param attrchan attr m0"),
    (r"interp\.p1", "i attrchan attr m0"),
    (r"interp\.p2", "p1 j attrchan attr m0"),
    (r"interp\.p1\.f16", "i attrchan attr high m0"),
    (r"interp\.p2\.f16", "p1 j attrchan attr high m0"),
    (r"interp\..*\.f16", "* high"),
    (r"lds\.param\.load", "attrchan attr m0"),
    (r"init\.exec", "mask"),
    (r"init\.exec\.from\.input", "src bit_offset"),
    (r"cs\.chain", "callee exec sgpr_args vgpr_args flags"),
    (r"(ptr\.)?s\.buffer\.load", "rsrc offset cpol"),
    (r"s\.buffer\.prefetch\.data", "rsrc offset length"),
    (r"(global\.)?load(\.async)?(\.to)?\.lds", "ptr lds size offset cpol"),
    (r"global\.(load|store)\.async\..*", "ptr lds offset cpol"),
    (r"cluster\.load\.async\..*", "ptr lds offset cpol workgroup_mask"),
    (r"cluster\.load\..*", "ptr cpol workgroup_mask"),
    (r"(flat|global)\.(load\.monitor\..*|prefetch)", "ptr cpol"),
    (r"tensor\..*", "* cpol"),
    (r"cooperative\.atomic\.load\..*", "ptr ordering scope"),
    (r"cooperative\.atomic\.store\..*", "ptr vdata ordering scope"),
    (r"mfma\.scale\..*", "a b c cbsz blgp op_sel_a scale_a op_sel_b scale_b"),
    (r"mfma\..*", "a b c cbsz abid blgp"),
    (r"smfmac\..*", "a b c index cbsz abid"),
    (r"wmma\.scale.*", f"{_FORMATTED} {_SCALES} {_REUSE}"),
    (r"wmma\.scale.*", f"a b c_mod c {_SCALES} {_REUSE}"),
    (r"wmma\..*f8f6f4", _FORMATTED),
    (r"wmma\..*\.f4", "a b c_mod c"),
    (r"wmma\.i32\..*|sudot.", "a_signed a b_signed b c clamp"),
    (r"wmma\.i32\..*", f"a_signed a b_signed b c {_REUSE} clamp"),
    (r"wmma\..*", "a b c op_sel"),
    (r"wmma\..*", f"a b c_mod c {_REUSE}"),
    (r"wmma\..*", f"a_neg a b_neg b c_mod c {_REUSE}"),
    (r"swmmac\.i32\..*", "a_signed a b_signed b c index clamp"),
    (r"swmmac\.i32\..*", f"a_signed a b_signed b c index {_REUSE} clamp"),
    (r"swmmac\..*", f"a b c index {_REUSE}"),
    (r"swmmac\..*", f"a_neg a b_neg b c index {_REUSE}"),
    (r"[fsu]dot\d.*|(pk\.)?add\.m(in|ax)\..*", "* clamp"),
    (r"bitop3", "* bitop3"),
    (r"[if]cmp", "* predicate"),
    (r"div\.scale", "numerator denominator scale_numerator"),
    (r"cvt\.scalef32\.f16\.(bf|fp)8", "old src scale byte_sel word_sel"),
    (r"cvt\.scale\..*", "src scale scale_sel"),
    (r"cvt\.(scalef32\.)?(pk\.(.*\.)?(bf|fp)8|sr\.b?f16)(\..*)?", "* word_sel"),
    (r"cvt\..*(f8|fp8|fp4).*", "* byte_sel"),
    (r"sched\.barrier", "mask"),
    (r"sched\.group\.barrier", "mask size sync_id"),
    (r"iglp\.opt", "strategy"),
    (r"s\.sendmsg(halt)?", "simm16 m0"),
    (r"s\.setreg", "simm16 src"),
    (r"s\.barrier\.(signal|wait|leave).*", "barrier"),
    (r"s\..*|wait\.asyncmark", "simm16"),
)
_WITHOUT_IMMEDIATES = {
    "class": "src mask",
    "ds.bpermute": "address src",
    "ds.permute": "address src",
    "make.buffer.rsrc": "base stride num_records flags",
    "readlane": "src lane",
    "set.inactive": "src inactive",
    "writelane": "src lane old",
}
_COORDINATES = {
    "1d": "s",
    "2d": "s t",
    "3d": "s t r",
    "cube": "s t face",
    "1darray": "s slice",
    "2darray": "s t slice",
    "2dmsaa": "s t fragid",
    "2darraymsaa": "s t slice fragid",
}


@cache
def parameter_names(intrinsic: Intrinsic) -> tuple[str, ...]:
    """One for each parameter, or none at all."""
    if not intrinsic.name.startswith(PREFIX):
        return ()
    name, count = intrinsic.name.removeprefix(PREFIX), len(intrinsic.parameters)
    parts = name.removesuffix(".nortn").split(".")
    if not intrinsic.immediate_args:
        candidates = [_WITHOUT_IMMEDIATES.get(name, "").split()]
    elif parts[0] in ("raw", "struct"):
        candidates = [_buffer(parts)]
    elif parts[0] == "image":
        candidates = [_image(parts)] if parts[-1] in _COORDINATES else []
    else:
        candidates = [_filled(names, count) for pattern, names in _ROWS if re.fullmatch(pattern, name)]
    return next((tuple(names) for names in candidates if len(names) == count), ())


def _filled(names: str, count: int) -> list[str]:
    sources = (f"src{number}" for number in range(count - len(names.split()) + 1))
    return names.replace("*", " ".join(sources)).split()


def _data(parts: list[str]) -> list[str]:
    if "cmpswap" in parts:
        return ["vdata", "cmp"]
    return ["vdata"] if "store" in parts or ("atomic" in parts and "load" not in parts) else []


def _buffer(parts: list[str]) -> list[str]:
    address = ["vindex"] * (parts[0] == "struct") + ["voffset", "soffset"]
    if parts[-1] == "lds":
        return ["rsrc", "lds", "size", *address, "offset", "cpol"]
    return [*_data(parts), "rsrc", *address, *["format"] * ("tbuffer" in parts), "cpol"]


def _image(parts: list[str]) -> list[str]:
    coordinates = [] if "getresinfo" in parts else _COORDINATES[parts[-1]].split()
    names = _data(parts) + ["dmask"] * ("atomic" not in parts)
    names += [name for part, name in (("o", "offset"), ("b", "bias"), ("c", "zcompare")) if part in parts]
    if "d" in parts or "cd" in parts:
        names += [f"d{axis}d{way}" for way in "hv" for axis in coordinates if len(axis) == 1]
    names += coordinates
    last = (("l", "lod"), ("cl", "clamp"), ("mip", "mip"), ("getresinfo", "mip"))
    names += [name for part, name in last if part in parts]
    sampler = ["samp", "unorm"] if parts[1] in ("sample", "gather4", "getlod") else []
    return [*names, "rsrc", *sampler, "texfailctrl", "cpol"]
