"""One small function for each intrinsic that depends on other lanes, by the processors that have it."""

_PS = "define amdgpu_ps {} @{}(<8 x i32> inreg %image, <4 x i32> inreg %sampler, i32 inreg %n, i32 inreg %m, {}) {{\n{}\n}}"
_VECTORS = "i32 %a, i32 %b, float %u, float %v, half %h, half %g"
_SAMPLE = "<8 x i32> %image, <4 x i32> %sampler, i1 false, i32 0, i32 0"
_LOAD = "<8 x i32> %image, i32 0, i32 0"
_WIDE = "%wide = zext i32 %a to i64\n%x = mul i64 %wide, 4294967299\n"
_FOLD = "\n%top = lshr i64 %y, 29\n%both = xor i64 %top, %y\n%r = trunc i64 %both to i32"
_ODD = "%c = icmp ult i32 %a, %b\n"


def _call(name, arguments, type_="i32", result="%r"):
    return f"{result} = call {type_} @llvm.amdgcn.{name}({arguments})"


def _dpp(control, masks="i32 15, i32 15", bound="false", old="%b"):
    return _call("update.dpp.i32", f"i32 {old}, i32 %a, i32 {control}, {masks}, i1 {bound}", result="%t")


def _sample(name, address, channels=15, type_="<4 x float>"):
    return type_, _call(f"image.{name}", f"i32 {channels}, {address}, {_SAMPLE}", type_)


_EVERYWHERE = [
    *(f"{_dpp(each)}\n%r = or i32 %t, 0" for each in (27, 0x103, 0x115, 0x127, 0x140, 0x141)),
    _dpp(0x111, "i32 5, i32 6", "true") + "\n%r = xor i32 %t, %b",
    _dpp(0x112, old="0") + "\n%r = add i32 %t, %b",
    _dpp(0x102, "i32 10, i32 15", old="-1") + "\n%r = and i32 %t, %b",
    _call("mov.dpp.i32", "i32 %a, i32 177, i32 15, i32 15, i1 true"),
    _WIDE + _call("update.dpp.i64", "i64 7, i64 %x, i32 78, i32 15, i32 7, i1 false", "i64", "%y") + _FOLD,
    *(_call("ds.swizzle", f"i32 %a, i32 {each}") for each in (0x801B, 0x041F, 0xC060, 0xE003)),
    "%p = add i32 %b, 8\n" + _call("ds.bpermute", "i32 %p, i32 %a"),
    _call("ds.permute", "i32 %b, i32 %a"),
    _call("readfirstlane.i32", "i32 %a", result="%t") + "\n%r = add i32 %t, %b",
    _WIDE + _call("readlane.i64", "i64 %x, i32 %n", "i64", "%y") + _FOLD,
    _call("writelane.i32", "i32 %n, i32 %m, i32 %a"),
    _ODD + _call("ballot.i64", "i1 %c", "i64", "%y") + _FOLD,
    _ODD + _call("wqm.vote", "i1 %c", "i1", "%t") + "\n%r = select i1 %t, i32 3, i32 %a",
    _call("mbcnt.lo", "i32 %n, i32 %a", result="%t") + "\n" + _call("mbcnt.hi", "i32 %m, i32 %t"),
    _call("s.wqm.i32", "i32 %n"),
    *(
        _call(f"wave.reduce.{each}.i32", f"i32 {value}, i32 0")
        for each in ("umin", "max", "add", "sub", "and", "xor")
        for value in ("%a", "%n")
    ),
    _WIDE + _call("wave.reduce.min.i64", "i64 %x, i32 0", "i64", "%y") + _FOLD,
    ("float", _call("wave.reduce.fadd.f32", "float %u, i32 0", "float")),
    ("float", _call("wave.reduce.fmax.f32", "float %u, i32 0", "float")),
    _call("set.inactive.i32", "i32 %a, i32 5", result="%all")
    + "\n"
    + _call("update.dpp.i32", "i32 0, i32 %all, i32 273, i32 15, i32 15, i1 false", result="%t")
    + "\n%sum = add i32 %t, %all\n"
    + _call("strict.wwm.i32", "i32 %sum"),
    "%t = mul i32 %a, %b\n"
    + _call("ds.swizzle", "i32 %t, i32 32795", result="%s")
    + "\n"
    + _call("strict.wqm.i32", "i32 %s"),
    "%c = fcmp ult float %u, 1.0\ncall void @llvm.amdgcn.kill(i1 %c)\n%r = or i32 %a, 0",
    _ODD + "call void @llvm.amdgcn.wqm.demote(i1 %c)\n%t = mul i32 %a, %b\n"
    "%s = call i32 @llvm.amdgcn.mov.dpp.i32(i32 %t, i32 177, i32 15, i32 15, i1 true)\n"
    + _call("wqm.i32", "i32 %s"),
    "call void @llvm.amdgcn.init.exec.from.input(i32 %n, i32 2)\n"
    + _call("ballot.i64", "i1 true", "i64", "%y")
    + _FOLD,
    "call void @llvm.amdgcn.exp.f32(i32 0, i32 5, float %u, float poison, float %v, float poison, i1 true, i1 true)"
    "\n%r = or i32 %a, 0",
    "call void @llvm.amdgcn.s.sendmsg(i32 1, i32 %n)\n%r = or i32 %a, 0",
    ("<4 x float>", "%w = fmul float %u, %v\n" + _sample("sample.2d", "float %w, float %v")[1]),
    _sample(
        "sample.c.b.cl.o.cube",
        "i32 %a, float %v, float %u, float %u, float %v, float 2.0, float %u",
        6,
        "<2 x float>",
    ),
    _sample("sample.d.1darray", "float %u, float %v, float 1.0, float %u"),
    _sample("sample.l.3d", "float %u, float %v, float %u, float 0.0", 8, "float"),
    _sample("gather4.lz.2d", "float %u, float %v", 2),
    _sample("sample.1d", "float %u", 7, "<3 x half>"),
    _sample("getlod.1d", "float %u", 3, "<2 x float>"),
    ("<4 x float>", _call("image.load.mip.2d", f"i32 15, i32 %a, i32 %b, i32 %n, {_LOAD}", "<4 x float>")),
    ("<4 x float>", _call("image.getresinfo.2d", f"i32 15, i32 %a, {_LOAD}", "<4 x float>")),
    _call("image.load.1d", "i32 1, i32 %a, <8 x i32> %image, i32 1, i32 0", "{float, i32}", "%t")
    + "\n%texel = extractvalue {float, i32} %t, 0\n%status = extractvalue {float, i32} %t, 1"
    "\n%bits = bitcast float %texel to i32\n%r = add i32 %bits, %status",
    f"call void @llvm.amdgcn.image.store.2d(float %u, i32 2, i32 %a, i32 %b, {_LOAD})\n%r = or i32 %a, 0",
    _call("image.atomic.cmpswap.1d", f"i32 %a, i32 %b, i32 %n, {_LOAD}"),
]
_UP_TO_GFX9 = [f"{_dpp(each)}\n%r = or i32 %t, 0" for each in (0x130, 0x134, 0x138, 0x13C, 0x142, 0x143)]
_UP_TO_GFX10 = [
    (
        "float",
        _call("interp.p1", "float %u, i32 1, i32 2, i32 %n", "float", "%t")
        + "\n"
        + _call("interp.p2", "float %t, float %v, i32 1, i32 2, i32 %n", "float"),
    ),
    (
        "half",
        _call("interp.p1.f16", "float %u, i32 1, i32 2, i1 true, i32 %n", "float", "%t")
        + "\n"
        + _call("interp.p2.f16", "float %t, float %v, i32 1, i32 2, i1 true, i32 %n", "half"),
    ),
    ("float", _call("interp.mov", "i32 2, i32 3, i32 1, i32 %n", "float")),
    "%p = bitcast i32 %a to <2 x half>\n%q = bitcast i32 %b to <2 x half>\n"
    "call void @llvm.amdgcn.exp.compr.v2f16(i32 1, i32 15, <2 x half> %p, <2 x half> %q, i1 true, i1 true)"
    "\n%r = or i32 %a, 0",
]
_FROM_GFX10 = [
    *(f"{_dpp(each)}\n%r = or i32 %t, 0" for each in (0x153, 0x165)),
    _call("mov.dpp8.i32", "i32 %a, i32 342391"),
    _call("permlane16.i32", "i32 %b, i32 %a, i32 %n, i32 %m, i1 false, i1 true"),
    _call("permlanex16.i32", "i32 %b, i32 %a, i32 %n, i32 %m, i1 true, i1 false"),
    _call("permlanex16.i32", "i32 %b, i32 %a, i32 %n, i32 7, i1 false, i1 false"),
    _sample("sample.b.cl.3d", "half %h, half %g, half %h, half %h, half %g"),
    _sample(
        "sample.d.3d", "half %h, half %g, half %g, half %g, half %h, half %h, float %u, float %v, float %u"
    ),
]
_PARAMETERS = _call("lds.param.load", "i32 1, i32 2, i32 %n", "float", "%p") + "\n"
_FROM_GFX11 = [
    "%p = insertelement <3 x float> zeroinitializer, float %u, i32 1\n"
    "%d = insertelement <3 x half> <half 1.0, half 2.0, half 3.0>, half %h, i32 1\n"
    "%e = insertelement <3 x half> <half 4.0, half 5.0, half 6.0>, half %g, i32 0\n"
    + _call(
        "image.bvh.intersect.ray",
        "i32 %a, float %v, <3 x float> %p, <3 x half> %d, <3 x half> %e, <4 x i32> %sampler",
        "<4 x i32>",
        "%t",
    )
    + "\n%r = extractelement <4 x i32> %t, i32 2",
    (
        "float",
        _PARAMETERS
        + _call("interp.inreg.p10", "float %p, float %u, float %p", "float", "%t")
        + "\n"
        + _call("interp.inreg.p2", "float %p, float %v, float %t", "float"),
    ),
    *(
        (
            "half",
            _PARAMETERS
            + _call(first, f"float %p, float %u, float %p, i1 {is_high}", "float", "%t")
            + "\n"
            + _call(first.replace("p10", "p2"), f"float %p, float %v, float %t, i1 {is_high}", "half"),
        )
        for first, is_high in (("interp.inreg.p10.f16", "true"), ("interp.p10.rtz.f16", "false"))
    ),
]
_FROM_GFX12 = [
    _call("permlanex16.var", "i32 %n, i32 %a, i32 %b, i1 false, i1 false"),
    _call("ds.bpermute.fi.b32", "i32 %b, i32 %a"),
]


def catalogue(generation):
    bodies = [
        *_EVERYWHERE,
        *(_UP_TO_GFX9 if generation == 9 else _FROM_GFX10),
        *(_UP_TO_GFX10 if generation <= 10 else _FROM_GFX11),
        *(_FROM_GFX12 if generation >= 12 else ()),
    ]
    return "\n".join(_function(f"f{number}", body) for number, body in enumerate(bodies))


def _function(name, body):
    if isinstance(body, str):
        return _PS.format("float", name, _VECTORS, f"{body}\n%out = bitcast i32 %r to float\nret float %out")
    return _PS.format(body[0], name, _VECTORS, f"{body[1]}\nret {body[0]} %r")
