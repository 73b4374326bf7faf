"""Integers and floats. Most opcodes are an IR instruction or intrinsic by another name."""

from amdgpu_ls.machine.operands import OperandKind
from amdgpu_ls.simulator import types
from amdgpu_ls.simulator.generic.builder import Builder, generic
from amdgpu_ls.simulator.generic.registers import I1, I32, Typed, as_float, immediate, retyped
from amdgpu_ls.simulator.ir.arithmetic import poisoned
from amdgpu_ls.simulator.ir.evaluation import plain_value


def _named(names: str, pattern: str = "{}", prefix: str = "") -> dict[str, str]:
    return {prefix + name.upper(): pattern.format(name) for name in names.split()}


_ON_INTEGERS = {
    **_named(
        "add sub mul sdiv udiv srem urem and or xor shl lshr ashr zext sext trunc ptrtoint inttoptr select"
    ),
    **_named("smin smax umin umax scmp ucmp ctpop bswap bitreverse fshl fshr ptrmask", "llvm.{}"),
    **{f"{name.upper()}SAT": f"llvm.{name}.sat" for name in ("sadd", "uadd", "ssub", "usub", "sshl", "ushl")},
    **_named("add mul and or xor smin smax umin umax", "llvm.vector.reduce.{}", "VECREDUCE_"),
    "ADDRSPACE_CAST": "addrspacecast",
}
_ON_FLOATS = {
    **_named("fadd fsub fmul fdiv frem fneg fpext fptrunc"),
    **_named("fma fabs", "llvm.{}"),
    **_named("sqrt floor ceil rint nearbyint canonicalize sin cos exp exp2 exp10", "llvm.{}", "F"),
    **_named("log log2 log10 pow minnum maxnum minimum maximum minimumnum maximumnum", "llvm.{}", "F"),
    **_named("trunc round roundeven", "llvm.{}", "INTRINSIC_"),
    **_named("fadd fsub fmul fdiv frem fma", "llvm.experimental.constrained.{}", "STRICT_"),
    **_named("fadd fmul", "llvm.vector.reduce.{}", "VECREDUCE_SEQ_"),
    **_named("fmin fmax fminimum fmaximum", "llvm.vector.reduce.{}", "VECREDUCE_"),
    "STRICT_FSQRT": "llvm.experimental.constrained.sqrt",
    "FMAD": "llvm.amdgcn.fmad.ftz",
    "AMDGPU_FMED3": "llvm.amdgcn.fmed3",
    "AMDGPU_RCP_IFLAG": "llvm.amdgcn.rcp",
}
_TO_INTEGER = {
    **_named("fptosi fptoui"),
    **_named("lround llround", "llvm.{}"),
    **_named("lrint llrint", "llvm.{}", "INTRINSIC_"),
    "FPTOSI_SAT": "llvm.fptosi.sat",
    "FPTOUI_SAT": "llvm.fptoui.sat",
}
_WITH_INTEGER = {
    "FLDEXP": "llvm.ldexp",
    "STRICT_FLDEXP": "llvm.experimental.constrained.ldexp",
    "FPOWI": "llvm.powi",
}


def _float(given: Typed) -> Typed:
    return given._replace(type=as_float(given.type))


def _extension(b: Builder) -> str:
    return "sext" if b.name.removeprefix("AMDGPU_")[0] == "S" else "zext"


@generic("CONSTANT", "FCONSTANT")
def _constant(b: Builder) -> Typed:
    spelling, _, number = b.operand(OperandKind.CONSTANT).text.strip().partition(" ")
    type_ = b.program.image.type(spelling)
    return Typed(type_, plain_value(b.program.image.constant(type_, number)) or ())


@generic(*_ON_INTEGERS)
def _on_integers(b: Builder, *inputs: Typed) -> Typed:
    return b.ir(_ON_INTEGERS[b.name], b.type, *inputs, flags=b.at.flags)


@generic(*_ON_FLOATS)
def _on_floats(b: Builder, *inputs: Typed) -> Typed:
    return b.ir(_ON_FLOATS[b.name], as_float(b.type), *map(_float, inputs), flags=b.at.flags)


@generic(*_TO_INTEGER)
def _to_integer(b: Builder, a: Typed) -> Typed:
    return b.ir(_TO_INTEGER[b.name], b.type, _float(a), flags=b.at.flags)


@generic("[SU]ITOFP")
def _from_integer(b: Builder, a: Typed) -> Typed:
    return b.ir(b.name.lower(), as_float(b.type), a, flags=b.at.flags)


@generic(*_WITH_INTEGER)
def _with_integer(b: Builder, a: Typed, count: Typed) -> Typed:
    return b.ir(_WITH_INTEGER[b.name], as_float(b.type), _float(a), count, flags=b.at.flags)


@generic("FCOPYSIGN")
def _copy_sign(b: Builder, a: Typed, sign: Typed) -> Typed:
    """The sign may come from another type."""
    bits, own = a.type.scalar.bits, sign.type.scalar.bits
    if own != bits:
        sign = b.binary("shl", b.resized(b.binary("lshr", sign, own - 1), bits), bits - 1)
    return b.ir("llvm.copysign", as_float(b.type), _float(a), _float(sign), flags=b.at.flags)


@generic("INTRINSIC_FPTRUNC_ROUND")
def _narrow_with_rounding(b: Builder, a: Typed, mode: Typed) -> Typed:
    name = ("towardzero", "tonearest", "upward", "downward")[mode.number or 0]
    return b.ir("llvm.fptrunc.round", as_float(b.type), _float(a), flags=(f"round.{name}",))


@generic("FFREXP", "FMODF")
def _split_float(b: Builder, a: Typed) -> list[Typed]:
    second = b.types[1] if b.name == "FFREXP" else as_float(b.types[1])
    return b.several(f"llvm.{b.name[1:].lower()}", (as_float(b.type), second), _float(a), flags=b.at.flags)


@generic("F(MIN|MAX)NUM_IEEE")
def _quieting_extreme(b: Builder, first: Typed, second: Typed) -> Typed:
    return b.ir(
        f"llvm.{b.name[1:7].lower()}", as_float(b.type), _float(first), _float(second), flags=b.at.flags
    )


@generic("ICMP", "FCMP")
def _compare(b: Builder, *inputs: Typed) -> Typed:
    flags = (*b.at.flags, b.operand(OperandKind.PREDICATE).name)
    inputs = tuple(map(_float, inputs)) if b.name == "FCMP" else inputs
    return b.ir(b.name.lower(), types.shaped_like(b.type, I1), *inputs, flags=flags)


@generic("IS_FPCLASS")
def _is_in_class(b: Builder, a: Typed, classes: Typed) -> Typed:
    return b.ir("llvm.is.fpclass", types.shaped_like(b.type, I1), _float(a), retyped(classes, I32))


@generic("ANYEXT")
def _extend_anyhow(b: Builder, a: Typed) -> Typed:
    return b.resized(a, b.type.scalar.bits, "anyext")


@generic("SEXT_INREG")
def _extend_in_register(b: Builder, a: Typed, bits: Typed) -> Typed:
    return b.resized(b.resized(a, bits.number or 0), b.type.scalar.bits, "sext")


@generic("ASSERT_[SZ]EXT")
def _assert_extended(b: Builder, a: Typed, bits: Typed) -> Typed:
    extended = b.resized(b.resized(a, bits.number or 0), b.type.scalar.bits, b.name[-4:].lower())
    pairs = zip(a.value, extended.value, strict=True)
    return a._replace(
        value=[poisoned(own, own.value != other.value, a.type.scalar.bits) for own, other in pairs]
    )


@generic("ABS", "CT[LT]Z(_ZERO_(UNDEF|POISON))?")
def _with_poison_flag(b: Builder, a: Typed) -> Typed:
    return b.ir(f"llvm.{b.name[:4].lower()}", b.type, a, immediate("ZERO" in b.name, I1))


@generic("ROT[LR]")
def _rotate(b: Builder, a: Typed, count: Typed) -> Typed:
    return b.ir(f"llvm.fsh{b.name[-1].lower()}", b.type, a, a, count)


@generic("[SU]MULH")
def _high_product(b: Builder, first: Typed, second: Typed) -> Typed:
    bits = b.type.scalar.bits
    product = b.binary("mul", *(b.resized(each, 2 * bits, _extension(b)) for each in (first, second)))
    return b.resized(b.binary("lshr", product, bits), bits)


@generic("[SU](ADD|SUB|MUL)O", "[SU](ADD|SUB)E")
def _with_overflow(b: Builder, first: Typed, second: Typed, *carry: Typed) -> list[Typed]:
    name, bits = b.name[1:4].lower(), b.type.scalar.bits
    wide = 2 * bits if name == "mul" else bits + 2
    exact = b.binary(name, *(b.resized(each, wide, _extension(b)) for each in (first, second)))
    if carry:
        exact = b.binary(name, exact, b.resized(b.resized(carry[0], 1), wide))
    result = b.resized(exact, bits)
    return [result, b.compare("ne", exact, b.resized(result, wide, _extension(b)))]


@generic("[SU]DIVREM")
def _quotient_and_remainder(b: Builder, first: Typed, second: Typed) -> list[Typed]:
    return [b.binary(b.name[0].lower() + name, first, second) for name in ("div", "rem")]


@generic("ABD[SU]")
def _distance(b: Builder, first: Typed, second: Typed) -> Typed:
    high, low = (b.binary(f"llvm.{b.name[-1].lower()}{end}", first, second) for end in ("max", "min"))
    return b.binary("sub", high, low)


@generic("[SU]BFX")
def _extract_field(b: Builder, a: Typed, offset: Typed, width: Typed) -> Typed:
    """A field past the end is poison by the first shift. An empty one is 0."""
    size = immediate(b.type.scalar.bits, width.type)
    top = b.binary("shl", a, b.binary("sub", b.binary("sub", size, width), offset))
    field = b.binary("ashr" if b.name[0] == "S" else "lshr", top, b.binary("sub", size, width))
    return b.ir(
        "select", b.type, b.compare("eq", width, immediate(0, width.type)), immediate(0, b.type), field
    )


@generic("AMDGPU_MAD_(U64_U32|I64_I32)")
def _multiply_add(b: Builder, first: Typed, second: Typed, addend: Typed) -> list[Typed]:
    """The second result is bit 64."""
    extension = "sext" if "I64" in b.name else "zext"
    first, second, addend = (b.resized(each, 65, extension) for each in (first, second, addend))
    total = b.binary("add", b.binary("mul", first, second), addend)
    return [b.resized(total, 64), b.resized(b.binary("lshr", total, 64), 1)]


@generic("AMDGPU_S_MUL_(U64_U32|I64_I32)")
def _widening_product(b: Builder, *factors: Typed) -> Typed:
    extension = "sext" if "I64" in b.name else "zext"
    return b.binary("mul", *(b.resized(b.resized(each, 32), 64, extension) for each in factors))


@generic("AMDGPU_[SU]MED3")
def _median(b: Builder, x: Typed, y: Typed, z: Typed) -> Typed:
    least, most = (f"llvm.{b.name[7].lower()}{end}" for end in ("min", "max"))
    return b.binary(most, b.binary(least, x, y), b.binary(least, b.binary(most, x, y), z))


@generic("AMDGPU_FFB[HL]_[UB]32")
def _find_first_bit(b: Builder, a: Typed) -> Typed:
    count = b.ir("llvm.ctlz" if "FFBH" in b.name else "llvm.cttz", b.type, a, immediate(0, I1))
    none = b.compare("eq", count, immediate(a.type.bits, b.type))
    return b.ir("select", b.type, none, immediate(-1, b.type), count)


@generic("AMDGPU_F(MIN|MAX)_LEGACY")
def _legacy_extreme(b: Builder, first: Typed, second: Typed) -> Typed:
    flags = (*b.at.flags, "olt" if "MIN" in b.name else "oge")
    return b.ir("select", b.type, b.ir("fcmp", I1, _float(first), _float(second), flags=flags), first, second)


@generic(r"AMDGPU_CVT_F32_UBYTE\d")
def _from_byte(b: Builder, a: Typed) -> Typed:
    return b.ir("uitofp", as_float(b.type), b.resized(b.binary("lshr", a, 8 * int(b.name[-1])), 8))
