"""The intrinsics for the hardware's own arithmetic."""

from tools.programs.builder import Builder, only, recipe
from tools.programs.integers import shift_count
from tools.programs.values import F16, F32, I1, I16, I32, I64, Type, Value, constant


@recipe("amdgcn", only(I32), 4)
def _hardware(b: Builder, _: Type) -> Value:
    name = b.one_of(
        "ubfe.i32 sbfe.i32 perm alignbyte lerp sad.u8 sad.hi.u8 sad.u16 msad.u8 mul mulhi sffbh.i32 pk"
    )
    sources = [b.operand(I32, 0.15), b.operand(I32), b.operand(I32, 0.5)]
    match name:
        case "ubfe.i32" | "sbfe.i32":
            sources[1:] = shift_count(b, I32), shift_count(b, I32)
        case "perm" if b.chance(0.8):
            sources[2] = constant(I32, sum(b.rng.choice((*range(14), 255)) << at for at in range(0, 32, 8)))
        case "mul" | "mulhi":
            name, sources = f"{name}.{b.one_of('i24 u24')}{'.i32' * (name == 'mul')}", sources[:2]
        case "sffbh.i32":
            sources = sources[:1]
        case "pk":
            return b.cast(
                "bitcast", b.call(f"amdgcn.cvt.pk.{b.one_of('i16 u16')}", Type("i16", 2), *sources[:2]), I32
            )
    return b.call(f"amdgcn.{name}", I32, *sources)


@recipe("amdgcn", only(I32))
def _hardware_dot(b: Builder, _: Type) -> Value | None:
    features = {
        "udot2": 2,
        "sdot2": 2,
        "udot4": 7,
        "udot8": 7,
        "sdot4": 1,
        "sdot8": 1,
        "sudot4": 8,
        "sudot8": 8,
    }
    name = b.rng.choice(list(features))
    if not b.target.has(f"dot{features[name]}-insts"):
        return None
    packed = Type("i16", 2) if name[-1] == "2" else I32
    sources = [each for _ in "ab" for each in (*[b.flag()] * name.startswith("su"), b.operand(packed, 0.2))]
    total = b.call(f"amdgcn.{name}", I32, *sources, b.operand(I32), b.flag())
    return b.op("add", total, b.operand(I32)) if b.chance(0.3) else total


@recipe("amdgcn", only(I16, I32))
def _truth_table(b: Builder, type_: Type) -> Value | None:
    if not b.target.has("bitop3-insts"):
        return None
    return b.apply(
        "amdgcn.bitop3", *(b.operand(type_, 0.2) for _ in "abc"), constant(I32, b.rng.getrandbits(8))
    )


@recipe("amdgcn", only(F16, F32, Type("half", 2)), 2)
def _hardware_float(b: Builder, type_: Type) -> Value:
    if type_.count:
        return b.call("amdgcn.cvt.pkrtz", type_, b.operand(F32, 0.2), b.operand(F32))
    match b.one_of("fmed3 fmed3 fract frexp.mant" + " fmul.legacy" * (type_ == F32)):
        case "fmed3":
            return b.apply(
                "amdgcn.fmed3", *b.rng.sample([b.value(type_), *(b.operand(type_, 0.7) for _ in "ab")], 3)
            )
        case "fmul.legacy":
            return b.call("amdgcn.fmul.legacy", F32, b.value(F32), b.operand(F32))
        case name:
            return b.apply(f"amdgcn.{name}", b.operand(type_, 0.1))


@recipe("amdgcn", only(I32), 1.5)
def _hardware_conversion(b: Builder, _: Type) -> Value:
    source = b.operand(F32, 0.3)
    match b.one_of("pknorm.i16 pknorm.u16 byte exponent"):
        case "byte":
            return b.call("amdgcn.cvt.pk.u8.f32", I32, source, b.op("and", b.operand(I32), 3), b.operand(I32))
        case "exponent":
            return b.call("amdgcn.frexp.exp.i32.{}", I32, source)
        case name:
            return b.cast(
                "bitcast", b.call(f"amdgcn.cvt.{name}", Type("i16", 2), source, b.operand(F32)), I32
            )


@recipe("amdgcn", only(I64))
def _wide_product(b: Builder, _: Type) -> Value:
    product = b.call(f"amdgcn.mul.{b.one_of('i24 u24')}.i64", I64, b.operand(I32, 0.2), b.operand(I32))
    return b.op(b.one_of("lshr ashr"), product, b.rng.choice((0, 16, 32, 47, 48)))


@recipe("amdgcn", only(I1), 3)
def _class(b: Builder, _: Type) -> Value:
    mask = b.classes()
    return b.call("amdgcn.class.{}", I1, b.operand(b.rng.choice((F16, F32)), 0.1), mask)
