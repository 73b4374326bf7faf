"""Operations across lanes, lane modes, and pressure on registers. No lane reads one that is off."""

from functools import reduce

from tools.programs.builder import Builder, numbers, only, recipe
from tools.programs.memory import lane
from tools.programs.values import F32, I1, I16, I32, I64, VOID, Type, Value, constant


def _mask_type(b: Builder) -> Type:
    return Type(f"i{b.target.wave_size}")


def _ballot(b: Builder, condition: Value) -> Value:
    return b.call(f"amdgcn.ballot.{_mask_type(b)}", _mask_type(b), condition)


def _first(b: Builder, value: Value) -> Value:
    return b.apply("amdgcn.readfirstlane", value)


def _words(*numbers: int) -> list[Value]:
    return [constant(I32, each) for each in numbers]


def _dpp(b: Builder, old: Value, source: Value) -> Value:
    controls = [
        b.rng.getrandbits(8),
        0x140,
        0x141,
        *(kind + b.rng.randint(1, 15) for kind in (0x100, 0x110, 0x120)),
    ]
    if b.generation >= 10:
        controls += [kind + b.rng.randrange(16) for kind in (0x150, 0x160)]
    else:
        controls += [b.rng.choice((0x130, 0x134, 0x138, 0x13C)), b.rng.choice((0x142, 0x143))]
    masks = [15 if b.chance(0.7) else b.rng.getrandbits(4) for _ in "rb"]
    return b.apply("amdgcn.update.dpp", old, source, *_words(b.rng.choice(controls), *masks), b.flag())


@recipe("lanes", only(I32, I64, I1), 3, is_convergent=True)
def _vote(b: Builder, type_: Type) -> Value:
    mask = _ballot(b, b.operand(I1, 0.1))
    if type_ != I1:
        return b.resized(mask, type_, "zext")
    if b.chance(0.3):
        return b.call(
            "amdgcn.inverse.ballot.{}", I1, b.op(b.one_of("xor lshr add"), mask, b.rng.choice((1, 3)))
        )
    return b.compare(b.one_of("eq ne"), mask, b.rng.choice((0, 0, -1, _ballot(b, constant(I1, 1)))))


@recipe("lanes", only(I16, I32, I64, F32, Type("i16", 2)), 3, is_convergent=True)
def _one_lane(b: Builder, type_: Type) -> Value:
    value = b.value(type_)
    if b.chance(0.5):
        return _first(b, value)
    leading = b.apply("ctlz", _ballot(b, constant(I1, 1)), constant(I1, 0))
    last = b.op("xor", b.resized(leading, I32), _mask_type(b).bits - 1)
    if b.chance(0.7):
        return b.apply("amdgcn.readlane", value, last)
    return b.apply("amdgcn.writelane", _first(b, value), last, b.value(type_))


@recipe("lanes", only(I32, I64, F32), 5, is_convergent=True)
def _shifted(b: Builder, type_: Type) -> Value:
    old = (
        constant(type_, b.rng.choice((0, 0, -1, 1, 1 << 31, (1 << 31) - 1)))
        if b.chance(0.7)
        else b.value(type_)
    )
    moved = _dpp(b, old, b.value(type_))
    if b.chance(0.2):
        return moved
    opcode = b.one_of("fadd fsub fmul" if type_.is_float else "add sub and or xor mul smin smax umin umax")
    sources = b.rng.sample((moved, b.operand(type_, 0.1)), 2)
    return b.apply(opcode, *sources) if opcode[1:] in ("min", "max") else b.op(opcode, *sources)


@recipe("lanes", only(I32), 2, is_convergent=True)
def _permuted(b: Builder, _: Type) -> Value:
    value = b.value(I32)
    match b.one_of("bpermute swizzle count" + " permlane" * (b.generation >= 10)):
        case "bpermute":
            return b.call("amdgcn.ds.bpermute", I32, b.op("and", b.operand(I32, 0.2), 0x7C), value)
        case "swizzle":
            pattern = b.rng.getrandbits(15) if b.chance(0.6) else 0x8000 | b.rng.getrandbits(8)
            return b.call("amdgcn.ds.swizzle", I32, value, *_words(pattern))
        case "count":
            return b.call(f"amdgcn.mbcnt.{b.one_of('lo hi')}", I32, b.operand(I32), value)
    selectors = _words(b.rng.getrandbits(32), b.rng.getrandbits(32))
    name = b.one_of("permlane16 permlanex16")
    return b.apply(f"amdgcn.{name}", b.operand(I32), value, *selectors, constant(I1, 0), b.flag())


@recipe("lanes", only(I32, I64), 1.5, is_convergent=True)
def _reduced(b: Builder, type_: Type) -> Value:
    name = b.one_of("umin umax min max add sub and or xor")
    return b.apply(f"amdgcn.wave.reduce.{name}", b.value(type_), *_words(0))


@recipe("lanes", only(I32), 2, is_convergent=True)
def _whole_wave(b: Builder, _: Type) -> Value:
    value = b.apply("amdgcn.set.inactive", b.value(I32), b.constant(I32))
    for _ in range(b.rng.randint(1, 3)):
        value = b.op(b.one_of("add xor or"), value, _dpp(b, constant(I32, 0), value))
    return b.apply("amdgcn.strict.wwm", value)


@recipe("lanes", only(I32))
def _lane(b: Builder, _: Type) -> Value:
    return lane(b)


@recipe("pixel", only(F32), 14)
def _sample(b: Builder, _: Type) -> Value | None:
    if not b.target.has("extended-image-insts"):
        return None
    image = b.once("image", lambda: b.parameter(Type("i32", 8), is_uniform=True))
    sampler = b.once("sampler", lambda: b.parameter(Type("i32", 4), is_uniform=True))
    operands = (*_words(1), b.value(F32), image, sampler, constant(I1, 0), *_words(0, 0))
    return b.call("amdgcn.image.sample.1d.f32.f32", F32, *operands)


@recipe("pixel", only(F32, I32), 10)
def _in_mode(b: Builder, type_: Type) -> Value:
    value = b.value(type_)
    match b.one_of("wqm derivative softwqm strict.wqm strict.wwm"):
        case "derivative" if b.converges:
            other = b.apply(
                "amdgcn.update.dpp", value, value, *_words(b.rng.getrandbits(8), 15, 15), constant(I1, 1)
            )
            return b.apply("amdgcn.wqm", b.op("fsub" if type_.is_float else "sub", other, value))
        case "strict.wwm":
            value = b.apply("amdgcn.set.inactive", value, 0)
            return b.apply("amdgcn.strict.wwm", b.op("fadd" if type_.is_float else "add", value, 1))
        case "strict.wqm":
            return b.apply("amdgcn.strict.wqm", b.op("fadd" if type_.is_float else "add", value, 1))
        case name:
            return b.apply("amdgcn.softwqm" if name == "softwqm" else "amdgcn.wqm", value)


@recipe("pixel", only(VOID), 2)
def _export(b: Builder, _: Type) -> Value:
    colours = (b.value(F32), b.operand(F32), *[Value(F32, "poison")] * 2)
    return b.call(
        "amdgcn.exp.f32", VOID, *_words(b.rng.randrange(3), 3), *colours, constant(I1, 0), constant(I1, 1)
    )


@recipe("pixel", only(I1), 2)
def _is_live(b: Builder, _: Type) -> Value:
    return b.call("amdgcn.live.mask", I1)


@recipe("pixel", only(VOID), 8)
def _drop_lanes(b: Builder, _: Type) -> Value:
    keeps = b.operand(I1, 0.1) if b.chance(0.6) else b.compare(b.one_of("ogt ult une ole"), b.value(F32), 0)
    return b.call(b.one_of("amdgcn.kill amdgcn.wqm.demote"), VOID, keeps)


@recipe("pressure", only(VOID), 6)
def _clobber(b: Builder, _: Type) -> Value:
    """What lives across it must be spilt, as the function may have few registers."""
    b.attributes |= {'"amdgpu-num-vgpr"="40"', '"amdgpu-num-sgpr"="64"'}
    names = [f"v{n}" for n in range(b.rng.choice((0, 32, 38)))] + [
        f"s{n}" for n in range(4, b.rng.choice((4, 32)))
    ]
    return b.emit(VOID, f'call void asm sideeffect "", "{",".join(f"~{{{name}}}" for name in names)}"()')


@recipe("pressure", numbers, 4)
def _many_at_once(b: Builder, type_: Type) -> Value:
    values = [b.value(type_) for _ in range(b.rng.randint(2, 5))]
    b.statements()
    return reduce(
        lambda total, each: b.op("fadd" if type_.is_float else b.one_of("add xor"), total, each), values
    )
