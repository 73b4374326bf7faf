"""Functions that read other lanes, each with a word of the fault that it has, or with None."""

from typing import NamedTuple


class Program(NamedTuple):
    body: str
    fault: str | None
    convention: str = "amdgpu_ps"
    shows_when_lowered: bool = True
    """False where llc's output may no longer tell it from a right program."""


def _sample(coordinate, result="%r", kind="", more=""):
    return (
        f"{result} = call float @llvm.amdgcn.image.sample{kind}.1d.f32.f32(i32 1, float {coordinate}, {more}"
        "<8 x i32> %image, <4 x i32> %sampler, i1 false, i32 0, i32 0)\n"
    )


def _dpp(value, old="poison", control=177, bound="true", result="%t"):
    return (
        f"{result} = call float @llvm.amdgcn.update.dpp.f32(float {old}, float {value}, i32 {control}, i32 15, "
        f"i32 15, i1 {bound})\n"
    )


def _call(name, arguments, result="%r"):
    return f"{result} = call float @llvm.amdgcn.{name}.f32({arguments})\n"


def _branch(inside, condition="icmp ult i32 %id, 13"):
    return (
        f"%c = {condition}\nbr i1 %c, label %then, label %join\nthen:\n{inside.replace('%r =', '%in =')}"
        "br label %join\njoin:\n%r = phi float [ %in, %then ], [ %v, %entry ]\n"
    )


def _shuffle(value, flip=16):
    return (
        f"%bits = bitcast float {value} to i32\n%got = call i32 @llvm.amdgcn.ds.swizzle(i32 %bits, i32 {flip << 10 | 31})\n"
        "%t = bitcast i32 %got to float\n"
    )


_W = "%w = fmul float %u, %v\n"
_SLOPE = "%r = fsub float %t, %w\n"
_WHOLE_SLOPE = "%s = fsub float %t, %w\n" + _call("wqm", "float %s")
_KILL = "%keep = fcmp ogt float %v, 0.5\ncall void @llvm.amdgcn.kill(i1 %keep)\n"
_DEMOTE = _KILL.replace("amdgcn.kill", "amdgcn.wqm.demote")
_BY_PIXEL, _BY_DRAW = "fcmp ogt float %v, 0.5", "icmp ugt i32 %n, 2"
_FILL = _call("set.inactive", "float %u, float 1.0", "%w")
_PRODUCT = "%p = fmul float %t, %w\n"
_LANE = "%lane = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)\n"
_SET_BY_ONE = _LANE + _branch(_sample("%u", kind=".lz"), "icmp eq i32 %lane, 3").replace(
    "%r = phi", "%x = phi"
).replace("%v, %entry", "poison, %entry")
_COMPUTE = "amdgpu_cs"

PROGRAMS = {
    "slope": Program(_W + _dpp("%w") + _SLOPE, "helper lane"),
    "slope_in_wqm": Program(_W + _dpp("%w") + _WHOLE_SLOPE, None),
    "slope_with_old": Program(_W + _dpp("%w", "%v", bound="false") + _SLOPE, "helper lane"),
    "slope_by_swizzle": Program(_W + _shuffle("%w", 1) + _SLOPE, "helper lane"),
    "slope_unused": Program(_W + _dpp("%w") + "%r = select i1 false, float %t, float %w\n", None),
    "slope_beside_a_sample": Program(
        _W + _dpp("%w") + "%s = fsub float %t, %w\n" + _sample("%u", "%x") + "%r = fmul float %s, %x\n",
        "helper lane",
    ),
    "slope_into_a_sample": Program(_W + _dpp("%w") + "%s = fsub float %t, %w\n" + _sample("%s"), None),
    "slope_of_an_atomic": Program(
        _call("raw.buffer.atomic.swap", "float %u, <4 x i32> %sampler, i32 %id, i32 0, i32 0", "%w")
        + _dpp("%w")
        + _WHOLE_SLOPE,
        "when the value was computed",
    ),
    "slope_after_kill": Program(_KILL + _W + _dpp("%w") + _WHOLE_SLOPE, "kill"),
    "slope_after_demote": Program(_DEMOTE + _W + _dpp("%w") + _WHOLE_SLOPE, None),
    "slope_in_branch": Program(_branch(_W + _dpp("%w") + _WHOLE_SLOPE, _BY_PIXEL), "branch"),
    "strict_slope_in_branch": Program(
        _branch(_W + _dpp("%w") + "%s = fsub float %t, %w\n" + _call("strict.wqm", "float %s"), _BY_PIXEL),
        None,
    ),
    "strict_slope_in_compute": Program(
        _W + _dpp("%w") + "%s = fsub float %t, %w\n" + _call("strict.wqm", "float %s"), None, _COMPUTE
    ),
    "sum_of_live_lanes": Program(_W + _dpp("%w", "1.0", bound="false") + "%r = fmul float %t, %w\n", None),
    "sample": Program(_W + _sample("%w"), None),
    "dependent_sample": Program(_sample("%u", "%x") + _sample("%x"), None),
    "sample_after_kill": Program(_KILL + _W + _sample("%w"), "kill"),
    "sample_of_no_image": Program(_KILL + _W + _sample("%w").replace("%image", "poison"), "kill"),
    "sample_after_demote": Program(_DEMOTE + _W + _sample("%w"), None),
    "sample_before_kill": Program(_W + _sample("%w") + _KILL, None),
    "level_after_kill": Program(_KILL + _W + _sample("%w", kind=".l", more="float %v, "), None),
    "sample_in_branch": Program(_branch(_W + _sample("%w"), _BY_PIXEL), "branch"),
    "sample_in_uniform_branch": Program(_branch(_W + _sample("%w"), _BY_DRAW), None),
    "sample_of_input_in_branch": Program(_branch(_sample("%u"), _BY_PIXEL), None),
    "sample_after_branch": Program(
        _branch("%r = fdiv float %u, %v\n", _BY_PIXEL).replace("%r = phi", "%x = phi") + _sample("%x"), None
    ),
    "sample_in_loop": Program(
        "br label %loop\nloop:\n%x = phi float [ %u, %entry ], [ %r, %loop ]\n%i = phi i32 [ 0, %entry ], [ %j, %loop ]\n"
        + _sample("%x")
        + "%j = add i32 %i, 1\n%last = and i32 %id, 3\n%c = icmp ule i32 %j, %last\nbr i1 %c, label %loop, label %end\nend:\n",
        "branch",
    ),
    "wwm_alone": Program(
        _W + _dpp("%w", control=0x111) + _PRODUCT + _call("strict.wwm", "float %p"),
        "only for whole wave mode",
    ),
    "wwm_alone_in_compute": Program(
        _W + _dpp("%w", control=0x101) + _PRODUCT + _call("strict.wwm", "float %p"),
        "only for whole wave mode",
        _COMPUTE,
    ),
    "wwm_filled": Program(
        _FILL + _dpp("%w", control=0x111) + _PRODUCT + _call("strict.wwm", "float %p"), None
    ),
    "wwm_filled_in_branch": Program(
        _branch(_FILL + _dpp("%w", control=0x101) + _PRODUCT + _call("strict.wwm", "float %p")),
        None,
        _COMPUTE,
    ),
    "wwm_filled_from_poison": Program(
        "%x = fptoui float %u to i8\n%y = uitofp i8 %x to float\n"
        + _FILL.replace("%u", "%y")
        + _dpp("%w", "1.0", 0x111, "false", "%s")
        + _dpp("%s", "1.0", 0x112, "false")
        + _PRODUCT
        + _call("strict.wwm", "float %p"),
        None,
    ),
    "wwm_loads_past_a_guard": Program(
        _LANE
        + _branch(
            _call("raw.buffer.load", "<4 x i32> %sampler, i32 %lane, i32 0, i32 0", "%w")
            + _dpp("%w", "1.0", 0x101, "false")
            + _PRODUCT
            + _call("strict.wwm", "float %p"),
            "icmp ult i32 %lane, 13",
        ),
        "only for whole wave mode",
        _COMPUTE,
    ),
    "shift_in_zeros": Program(_branch(_W + _dpp("%w", "0.0", 0x101) + _SLOPE), None, _COMPUTE),
    "swap_in_zeros": Program(_branch(_W + _dpp("%w", "0.0", 0x140) + _SLOPE), None, _COMPUTE),
    "swap_in_zeros_by_a_move": Program(_branch(_dpp("%u", "0.0", 0x140, result="%r")), None, _COMPUTE),
    "swap_in_nothing": Program(_branch(_W + _dpp("%w", control=0x140, result="%r")), "branch", _COMPUTE),
    "wwm_total": Program(
        _FILL + _call("readlane", "float %w, i32 31", "%t") + _call("strict.wwm", "float %t"), None
    ),
    "filled_without_wwm": Program(
        _FILL + _dpp("%w", "1.0", 0x101, "false") + "%r = fmul float %t, %w\n",
        "nothing asks for the whole wave",
        _COMPUTE,
        shows_when_lowered=False,
    ),
    "shuffle": Program(_W + _shuffle("%w") + _SLOPE, None, _COMPUTE),
    "shuffle_in_branch": Program(_branch(_W + _shuffle("%w") + _SLOPE), "branch", _COMPUTE),
    "shuffle_within_branch": Program(
        _LANE + _branch(_W + _shuffle("%w", 4) + _SLOPE, "icmp ult i32 %lane, 16"), None, _COMPUTE
    ),
    "shuffle_guarded": Program(
        _LANE
        + _branch(
            _W
            + _shuffle("%w", 8)
            + "%has = icmp ult i32 %lane, 5\n%r = select i1 %has, float %t, float %w\n",
            "icmp ult i32 %lane, 13",
        ),
        None,
        _COMPUTE,
    ),
    "shuffle_by_data": Program(
        _branch(
            "%x = bitcast float %u to i32\n%got = call i32 @llvm.amdgcn.ds.bpermute(i32 %n, i32 %x)\n"
            "%r = bitcast i32 %got to float\n"
        ),
        None,
        _COMPUTE,
    ),
    "lane_outside_branch": Program(_branch(_W + _call("readlane", "float %w, i32 20")), "branch", _COMPUTE),
    "lane_from_before_branch": Program(_branch(_call("readlane", "float %u, i32 20")), None, _COMPUTE),
    "lane_without_pixel": Program(_W + _call("readlane", "float %w, i32 20"), "has no pixel"),
    "lane_that_set_it": Program(_SET_BY_ONE + _call("readlane", "float %x, i32 3"), None, _COMPUTE),
    "lane_that_did_not": Program(
        _SET_BY_ONE + _call("readlane", "float %x, i32 2"), "does not set", _COMPUTE, False
    ),
    "first_lane": Program(_branch(_W + _call("readfirstlane", "float %w"), _BY_PIXEL), None),
}


def text_of(name):
    program = PROGRAMS[name]
    return (
        f"define {program.convention} float @{name}(<8 x i32> inreg %image, <4 x i32> inreg %sampler, i32 inreg %n, "
        f'float %u, float %v, i32 %id) "InitialPSInputAddr"="7" {{\nentry:\n{program.body}ret float %r\n}}\n'
    )
