"""Floats with one right result. The bits of a NaN, which are open, never reach an integer or a sign."""

from tools.programs.builder import Builder, flags, floats, integers, integers_and_flags, numbers, recipe
from tools.programs.integers import narrow
from tools.programs.values import F32, I32, I64, Type, Value, constant

_PREDICATES = "oeq one olt ole ogt oge ord uno ueq une ult ule ugt uge"


def _some_float(b: Builder, like: Type) -> Type:
    return Type(b.some_type(floats, F32).element, like.count)


def _no_nan(b: Builder, type_: Type) -> Value:
    value = b.value(type_)
    return value if value.name.startswith("%a") else b.select(b.compare("ord", value, 0), value, 1)


def bits_of(b: Builder, value: Value) -> Value:
    bits = b.cast("bitcast", value, value.type.of_bits(value.type.bits))
    return b.select(b.compare("ord", value, 0), bits, 0)


@recipe("float", floats, 6)
def _binary(b: Builder, type_: Type) -> Value:
    return b.op(b.one_of("fadd fsub fmul"), *b.rng.sample((b.value(type_), b.operand(type_)), 2))


@recipe("float", floats, 4)
def _sign(b: Builder, type_: Type) -> Value:
    match b.one_of("fneg fneg fneg fabs fabs copysign"):
        case "fneg":
            return b.emit(type_, f"fneg {b.value(type_)}")
        case "fabs":
            return b.apply("fabs", b.value(type_))
    return b.apply("copysign", b.operand(type_), _no_nan(b, type_))


@recipe("float", floats, 2)
def _fused(b: Builder, type_: Type) -> Value:
    return b.apply("fma", b.value(type_), b.operand(type_), b.operand(type_))


@recipe("float", floats, 2)
def _rounded(b: Builder, type_: Type) -> Value:
    return b.apply(b.one_of("floor ceil trunc rint round roundeven nearbyint canonicalize"), b.value(type_))


@recipe("float", floats, 2)
def _extreme(b: Builder, type_: Type) -> Value:
    return b.apply(b.one_of("minimum maximum minimumnum maximumnum"), b.value(type_), b.operand(type_))


@recipe("float", floats, 2)
def _clamped(b: Builder, type_: Type) -> Value:
    value, ending = b.value(type_), b.one_of("imum imumnum num")
    if ending == "num":  # which leaves signalling NaNs open
        value = b.op("fadd", value, b.operand(type_))
    bounds = (0, 1) if b.chance(0.5) else (b.operand(type_, 0.9), b.operand(type_, 0.9))
    for name, bound in b.rng.sample(list(zip(("max", "min"), bounds, strict=True)), 2):
        value = b.apply(name + ending, value, bound)
    return b.op("fadd", value, 0) if ending == "num" else value  # and the sign of a zero


@recipe("float", floats, 3)
def _converted(b: Builder, type_: Type) -> Value | None:
    source = _some_float(b, type_)
    if source.bits == type_.bits:
        return None
    return b.cast("fpext" if source.bits < type_.bits else "fptrunc", b.value(source), type_)


@recipe("float", floats, 2)
def _from_integer(b: Builder, type_: Type) -> Value:
    source = type_.of_bits(b.rng.choice((1, 8, 16, 32, 32, 64)))
    if b.chance(0.3):
        return b.cast("bitcast", b.value(type_.of_bits(type_.bits)), type_)
    value = narrow(b, source) if source.bits > 1 and b.chance(0.4) else b.value(source)
    return b.cast(b.one_of("sitofp uitofp"), value, type_)


@recipe("float", lambda type_: integers_and_flags(type_) and type_.bits <= 64, 2)
def _to_integer(b: Builder, type_: Type) -> Value:
    source, is_signed = _some_float(b, type_), b.chance(0.5)
    if source.bits == type_.bits and b.chance(0.4):
        return bits_of(b, b.value(source))
    opcode, value = "fptosi" if is_signed else "fptoui", b.value(source)
    if b.chance(0.5):
        return b.call(f"{opcode}.sat.{type_.suffix}.{{}}", type_, value)
    limit = 2.0 ** (type_.bits - is_signed)
    fits = b.op("and", b.compare("olt", value, limit), b.compare("ogt", value, -1 - limit * is_signed))
    return b.select(fits, b.cast(opcode, value, type_), 0)


@recipe("float", flags, 6)
def _compare(b: Builder, type_: Type) -> Value:
    compared = _some_float(b, type_)
    value = b.value(compared)

    def test() -> Value:
        if b.chance(0.3):
            return b.call("is.fpclass.{}", type_, value, b.classes())
        other = b.rng.choice((value, float("inf"), 0, b.operand(compared), b.operand(compared)))
        return b.compare(b.one_of(_PREDICATES), b.apply("fabs", value) if b.chance(0.3) else value, other)

    return b.op(b.one_of("and or xor"), test(), test()) if b.chance(0.4) else test()


@recipe("float", floats)
def _scaled(b: Builder, type_: Type) -> Value:
    value, word = b.value(type_), type_.of_bits(b.rng.choice((32, 32, 16)) if type_.element == "half" else 32)
    if b.chance(0.5):
        powers = (constant(type_, b.rng.choice((1, -1)) * 2.0 ** b.rng.randint(-14, 15)) for _ in "ab")
        return b.op("fmul", value, b.select(b.value(type_.of_bits(1)), *powers))
    exponent = (
        narrow(b, word, b.rng.choice((5, 8, 17)), is_signed=True) if b.chance(0.7) else b.constant(word)
    )
    return b.call(f"ldexp.{{}}.{word.suffix}", type_, value, exponent)


@recipe("division", lambda type_: floats(type_) and type_.size <= 64, 0.7)
def _divide(b: Builder, type_: Type) -> Value:
    if b.chance(0.3):
        return b.apply("sqrt", b.value(type_))
    return b.op("fdiv", b.operand(type_), b.operand(type_))


@recipe("float", lambda type_: floats(type_) and type_.element != "bfloat", 0.7)
def _split(b: Builder, type_: Type) -> Value:
    """The exponent of an infinity or a NaN is open."""
    word, value = type_.of_bits(32), b.value(type_)
    pair = b.call(f"frexp.{{}}.{word.suffix}", f"{{ {type_}, {word} }}", value)
    is_finite = b.compare("one", b.apply("fabs", value), float("inf"))
    exponent = b.kept(b.select(is_finite, b.emit(word, f"extractvalue {pair}, 1"), 0))
    return b.emit(type_, f"extractvalue {pair}, 0") if b.chance(0.5) else b.cast("sitofp", exponent, type_)


@recipe("float", floats, 0.2)
def _fraction(b: Builder, type_: Type) -> Value:
    value = b.value(type_)
    below_one = 1 - 2.0 ** -{"half": 11, "bfloat": 8, "float": 24, "double": 53}[type_.element]
    fraction = b.apply(
        b.one_of("minnum minimum minimumnum"), b.op("fsub", value, b.apply("floor", value)), below_one
    )
    return b.select(b.compare("uno", value, 0), value, fraction) if b.chance(0.7) else fraction


@recipe("float", lambda type_: floats(type_) and type_.bits < 64)
def _in_wider_type(b: Builder, type_: Type) -> Value:
    """As the mixed-precision instructions compute."""
    wide = Type("float" if type_.bits == 16 and b.chance(0.8) else "double", type_.count)
    sources = [b.cast("fpext", b.value(type_), wide) if b.chance(0.7) else b.operand(wide) for _ in "abc"]
    opcode = b.one_of("fma fma fmul fadd fsub")
    return b.cast(
        "fptrunc", b.apply("fma", *sources) if opcode == "fma" else b.op(opcode, *sources[:2]), type_
    )


@recipe("conversion", lambda type_: integers(type_) and type_.bits in (32, 64), 3)
def _to_nearest_integer(b: Builder, type_: Type) -> Value:
    value = b.value(Type(b.one_of("float double"), type_.count))
    fits = b.compare("olt", b.apply("fabs", value), 2.0 ** (type_.bits - 2))
    name = b.one_of("lround lrint" + " llround llrint" * (type_ == I64))
    return b.select(fits, b.call(f"{name}.{type_.suffix}.{{}}", type_, value), 0)


@recipe("conversion", numbers, 8)
def _any_conversion(b: Builder, type_: Type) -> Value | None:
    if not type_.is_float:
        return _to_integer(b, type_)
    if b.chance(0.5):
        return _converted(b, type_)
    return b.cast(b.one_of("sitofp uitofp"), narrow(b, type_.of_bits(b.some_type(integers, I32).bits)), type_)


@recipe("conversion", floats)
def _scaled_far(b: Builder, type_: Type) -> Value:
    word = type_.of_bits(32)
    return b.call(f"ldexp.{{}}.{word.suffix}", type_, b.operand(type_, 0.2), b.operand(word))


@recipe("modes", floats, 3)
def _with_output_modifier(b: Builder, type_: Type) -> Value:
    """The sum makes the sign of a zero defined again."""
    value = b.op(b.one_of("fadd fmul"), b.value(type_), b.operand(type_))
    scaled = (
        b.op("fmul nsz", value, b.rng.choice((0.5, 2, 4)))
        if b.chance(0.7)
        else b.op("fadd nsz", value, value)
    )
    return b.op("fadd", scaled, b.rng.choice((0, 1)))
