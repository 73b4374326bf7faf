"""Patterns for which the hardware has an instruction, and their near misses."""

from functools import reduce

from tools.programs.builder import Builder, flags, integers, integers_and_flags, numbers, only, recipe
from tools.programs.integers import PREDICATES, narrow, shift_count, some_place
from tools.programs.values import I8, I16, I32, I64, Type, Value, constant


@recipe("idiom", integers, 2)
def _narrow(b: Builder, type_: Type) -> Value:
    return narrow(b, type_)


@recipe("idiom", integers, 2)
def _multiply_add(b: Builder, type_: Type) -> Value:
    product = b.kept(b.op("mul", narrow(b, type_), narrow(b, type_) if b.chance(0.7) else b.constant(type_)))
    return b.op(b.one_of("add add sub"), product, b.operand(type_)) if b.chance(0.6) else product


@recipe("idiom", lambda type_: integers(type_) and type_.bits <= 64)
def _in_double_width(b: Builder, type_: Type) -> Value:
    """High products, averages and carries."""
    wide, extension = type_.of_bits(2 * type_.bits), b.one_of("zext sext")
    first, second = (
        b.cast(extension, narrow(b, type_) if b.chance(0.4) else b.operand(type_, 0.2), wide) for _ in "ab"
    )
    exact = b.op(b.one_of("mul mul add sub"), first, second)
    if b.chance(0.3):
        exact = b.op("add", exact, 1)
    return b.cast("trunc", b.op(b.one_of("lshr ashr"), exact, b.rng.choice((1, *[type_.bits] * 3))), type_)


@recipe("idiom", integers, 1.5)
def _bit_field(b: Builder, type_: Type) -> Value:
    value, one = b.value(type_), constant(type_, 1)
    match b.one_of("masked shifted insert"):
        case "masked":
            mask = b.op("add", b.op("shl", one, shift_count(b, type_)), -1)
            return b.op("and", b.op(b.one_of("lshr ashr"), value, shift_count(b, type_)), mask)
        case "shifted":
            count = shift_count(b, type_)
            return b.op(
                b.one_of("lshr ashr"), b.op("shl", value, count), b.rng.choice((count, shift_count(b, type_)))
            )
    mask = b.operand(type_, 0.5)
    return b.op("or", b.op("and", value, mask), b.op("and", b.value(type_), b.op("xor", mask, -1)))


@recipe("idiom", integers_and_flags)
def _logic_of_three(b: Builder, type_: Type) -> Value:
    terms = [b.operand(type_, 0.15 * n) for n in range(3)]
    for _ in range(b.rng.randint(2, 4)):
        other = b.rng.choice([*terms, -1])
        terms.append(b.op(b.one_of("and or xor"), b.rng.choice(terms[-2:]), other))
    return terms[-1]


def _field(b: Builder, source: Value, bits: int, type_: Type, extension: str) -> Value:
    """A byte or a half of a value."""
    at = b.rng.randrange(0, max(source.type.bits - bits, 0) + 1, 8)
    moved = b.op(b.one_of("lshr lshr ashr"), source, at) if at else source
    if extension == "zext" and source.type == type_ and b.chance(0.6):
        return b.op("and", moved, (1 << bits) - 1)
    return b.resized(b.resized(moved, type_.of_bits(bits)), type_, extension)


@recipe("idiom", only(I16, I32, I64), 2)
def _shuffle_bytes(b: Builder, type_: Type) -> Value:
    sources = [b.value(b.rng.choice((type_, type_, I32, I64, I16))) for _ in range(b.rng.randint(1, 2))]
    pieces, at = [], 0
    while at < min(type_.bits, 40):
        bits = b.rng.choice((8, 8, 16)) if at + 16 <= type_.bits else 8
        if not pieces or b.chance(0.85):
            piece = _field(b, b.rng.choice(sources), bits, type_, b.one_of("zext " * 7 + "sext"))
            pieces.append(b.op("shl", piece, at) if at else piece)
        at += bits
    b.rng.shuffle(pieces)
    return reduce(lambda first, second: b.op("or", first, second), pieces)


@recipe("idiom", only(I32, I16))
def _dot_product(b: Builder, type_: Type) -> Value:
    packed = b.rng.choice((I32, I32, I64, Type("i8", 4), Type("i8", 8), Type("i16", 2)))
    sources, usual = [b.value(packed) for _ in range(b.rng.randint(2, 3))], b.one_of("zext sext")

    def element(source: Value) -> Value:
        extension = usual if b.chance(0.9) else b.one_of("zext sext")
        if not packed.count:
            return _field(b, source, 8, type_, extension)
        picked = b.emit(packed.scalar, f"extractelement {source}, i32 {b.rng.randrange(packed.count)}")
        return b.resized(picked, type_, extension)

    total = b.operand(type_) if b.chance(0.6) else None
    for _ in range(b.rng.randint(2, 4)):
        product = b.op("mul", element(sources[0]), element(b.rng.choice(sources[1:])))
        total = b.op("add", *b.rng.sample((total, product), 2)) if total else product
    assert total
    return total


@recipe("idiom", integers, 1.5)
def _clamp(b: Builder, type_: Type) -> Value:
    sign, value = b.one_of("s u"), b.value(type_)
    top = 1 << b.rng.choice((7, 8, 15, 16, some_place(b, type_)))
    bounds = b.rng.choice(((-top, top - 1), (0, top - 1), (b.operand(type_, 0.8), b.operand(type_, 0.8))))
    for name, bound in b.rng.sample(list(zip(("max", "min"), bounds, strict=True)), 2):
        value = b.apply((sign if b.chance(0.9) else b.one_of("s u")) + name, value, bound)
    return value


@recipe("idiom", only(I8, I16, Type("i8", 2), Type("i16", 2)), 0.5)
def _clamp_and_truncate(b: Builder, type_: Type) -> Value:
    return b.cast("trunc", _clamp(b, type_.of_bits(b.rng.choice((32, 32, 64)))), type_)


@recipe("idiom", integers)
def _of_both_orders(b: Builder, type_: Type) -> Value:
    """Medians and absolute differences."""
    sign, first, second = b.one_of("s u"), b.value(type_), b.operand(type_, 0.2)
    if b.chance(0.3):
        differences = b.op("sub", first, second), b.op("sub", second, first)
        distance = b.select(b.compare(b.one_of(PREDICATES), first, second), *differences)
        return b.op("add", distance, b.operand(type_))
    low, high = (b.apply(sign + name, first, second) for name in ("min", "max"))
    if b.chance(0.5):
        return b.op("add", b.op("sub", high, low), b.operand(type_))
    return b.apply(sign + "max", low, b.apply(sign + "min", high, b.operand(type_)))


@recipe("idiom", numbers, 1.5)
def _select_on_own_operands(b: Builder, type_: Type) -> Value:
    first, second = b.value(type_), b.operand(type_, 0.5)
    predicates = "olt ole ogt oge ult ule ugt uge oeq une one ueq" if type_.is_float else PREDICATES
    condition = b.kept(b.compare(b.one_of(predicates), first, second))
    arms = [b.rng.choice((each, each, each, b.constant(type_))) for each in (first, second)]
    if b.chance(0.3):
        arms[0] = b.emit(type_, f"fneg {first}") if type_.is_float else b.op("sub", constant(type_, 0), first)
    return b.select(condition, *b.rng.sample(arms, 2))


@recipe("idiom", integers, 0.7)
def _guarded_count(b: Builder, type_: Type) -> Value:
    value, is_equal = b.value(type_), b.chance(0.5)
    count = b.apply(b.one_of("ctlz cttz"), value, b.flag())
    arms = [constant(type_, b.rng.choice((-1, -1, type_.bits, 0))), count]
    return b.select(b.compare("eq" if is_equal else "ne", value, 0), *(arms if is_equal else arms[::-1]))


@recipe("idiom", integers)
def _flagged(b: Builder, type_: Type) -> Value:
    """With flags that hold."""
    half = type_.bits // 2
    match b.one_of("add sub mul or shl exact"):
        case "or":
            mask = b.constant(type_)
            other = b.op("and", b.value(type_), b.op("xor", mask, -1))
            return b.op("or disjoint", b.op("and", b.value(type_), mask), other)
        case "shl":
            places = some_place(b, type_)
            is_signed = b.chance(0.5)
            return b.op(
                "shl nsw" if is_signed else "shl nuw",
                narrow(b, type_, type_.bits - places, is_signed),
                places,
            )
        case "exact":
            places = some_place(b, type_)
            return b.op(b.one_of("lshr ashr") + " exact", b.op("and", b.value(type_), -1 << places), places)
        case opcode:
            is_signed, bits = opcode == "sub" or b.chance(0.5), half if opcode == "mul" else type_.bits - 1
            flag = "nsw" if is_signed else "nuw"
            return b.op(
                f"{opcode} {flag}", narrow(b, type_, bits, is_signed), narrow(b, type_, bits, is_signed)
            )


@recipe("idiom", integers)
def _select_on_signs(b: Builder, type_: Type) -> Value:
    """The operations on a sign bit that a select can take as modifiers."""

    def arm() -> Value:
        sign = 1 << b.rng.choice((type_.bits, type_.bits, max(type_.bits // 2, 1))) - 1
        opcode = b.one_of("xor or and")
        return (
            b.op(opcode, b.value(type_), ~sign if opcode == "and" else sign)
            if b.chance(0.7)
            else b.operand(type_)
        )

    return b.select(b.value(type_.of_bits(1)), arm(), arm())


@recipe("idiom", integers, 1.5)
def _carry_chain(b: Builder, type_: Type) -> Value:
    first, second, opcode = b.value(type_), b.operand(type_, 0.25), b.one_of("add sub")
    total = b.kept(b.op(opcode, first, second))
    for _ in range(b.rng.randint(1, 2)):
        carry = b.compare("ult", *((total, first) if opcode == "add" else (first, second)))
        carry = b.kept(carry) if b.chance(0.7) else b.value(carry.type)
        first, second, opcode = (
            b.rng.choice((total, b.value(type_))),
            b.resized(carry, type_),
            b.one_of("add sub"),
        )
        if b.chance(0.5):
            first = b.op(b.one_of("add sub"), first, b.operand(type_))
        total = b.kept(b.op(opcode, first, second))
    return total


@recipe("idiom", flags, 3)
def _compare_narrow(b: Builder, type_: Type) -> Value:
    """Where known bits decide a part of the answer, or a flag only goes round through an integer."""
    compared = type_.of_bits(b.some_type(integers, I32).bits)
    if b.chance(0.6):
        other = narrow(b, compared) if b.chance(0.4) else b.constant(compared)
        return b.compare(b.one_of(PREDICATES), narrow(b, compared), other)
    arms = b.constant(compared), b.constant(compared)
    return b.compare(b.one_of(PREDICATES), b.select(b.value(type_), *arms), b.rng.choice(arms))


@recipe("idiom", flags, 2)
def _two_bounds(b: Builder, type_: Type) -> Value:
    value = b.value(type_.of_bits(b.some_type(integers, I32).bits))
    predicates = [b.one_of(PREDICATES)] * 2 if b.chance(0.5) else [b.one_of(PREDICATES) for _ in "ab"]
    return b.op(
        b.one_of("and or"), *(b.compare(each, value, b.operand(value.type, 0.5)) for each in predicates)
    )


@recipe("idiom", only(I64, I32), 1.5)
def _from_halves(b: Builder, type_: Type) -> Value:
    half = type_.bits // 2
    low, high = (
        b.resized(b.operand(type_.of_bits(half), 0.2), type_, b.one_of("zext zext zext sext")) for _ in "ab"
    )
    return b.op(b.one_of("or or add xor"), b.op("shl", high, half), low)


@recipe("idiom", integers, 0.3)
def _fixed_point(b: Builder, type_: Type) -> Value | None:
    name, scale = b.one_of("smul.fix.sat umul.fix.sat smul.fix umul.fix"), b.rng.randrange(type_.bits)
    if type_.bits > 32:
        return None
    # With no bits to drop, nothing is left to rounding.
    first = b.op("shl", narrow(b, type_, max(type_.bits // 2 - scale, 1), name[0] == "s"), scale)
    second = b.value(type_) if "sat" in name else narrow(b, type_, type_.bits // 2, name[0] == "s")
    return b.apply(name, first, second, constant(I32, scale))
