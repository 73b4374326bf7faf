"""Integer arithmetic."""

from tools.programs.builder import Builder, anything, flags, integers, integers_and_flags, recipe
from tools.programs.values import I1, I32, Type, Value, constant

PREDICATES = "eq ne ult ule ugt uge slt sle sgt sge"


def some_place(b: Builder, type_: Type) -> int:
    bits = type_.bits
    return b.rng.choice(
        [*range(8, bits, 8), bits - 1, bits // 2, 1, b.rng.randrange(bits), b.rng.randrange(bits)]
    )


def shift_count(b: Builder, type_: Type) -> Value:
    if b.chance(0.7):
        return constant(type_, *(some_place(b, type_) for _ in range(b.rng.choice((1, 2)))))
    mask = (1 << type_.bits.bit_length() - 1) - 1
    count = b.op("and", b.value(type_), mask >> b.rng.choice((0, 0, 0, 1)))
    if type_.bits.bit_count() == 1 and b.chance(0.4):
        return (
            b.op("or", count, type_.bits // 2) if b.chance(0.5) else b.op("sub", constant(type_, mask), count)
        )
    return count


def narrow(b: Builder, type_: Type, bits: int = 0, is_signed: bool | None = None) -> Value:
    """A value of which the compiler can see that it has few bits."""
    bits = bits or b.rng.choice((1, 7, 8, 8, 9, 15, 16, 16, 17, 23, 24, 24, 25, 31, 32, 32, 33))
    is_signed = b.chance(0.5) if is_signed is None else is_signed
    if (spare := type_.bits - bits) <= 0:
        return b.value(type_)
    if bits in (1, 8, 16, 32) and b.chance(0.6):
        return b.cast("sext" if is_signed else "zext", b.value(type_.of_bits(bits)), type_)
    value = b.value(type_)
    if b.chance(0.4):
        return b.op("ashr" if is_signed else "lshr", value, spare)
    return (
        b.op("ashr", b.op("shl", value, spare), spare) if is_signed else b.op("and", value, (1 << bits) - 1)
    )


@recipe("integer", integers, 8)
def _binary(b: Builder, type_: Type) -> Value:
    first, second = b.value(type_), b.operand(type_)
    opcode = b.one_of("add add sub sub mul and and or or xor")
    return b.op(opcode, second, first) if opcode == "sub" and b.chance(0.5) else b.op(opcode, first, second)


@recipe("integer", integers, 4)
def _shift(b: Builder, type_: Type) -> Value:
    return b.op(b.one_of("shl lshr ashr"), b.operand(type_, 0.08), shift_count(b, type_))


@recipe("integer", integers, 3)
def _resize(b: Builder, type_: Type) -> Value | None:
    bits = b.rng.choice((1, b.some_type(integers, I32).bits, 8, 16, 32, b.rng.choice((32, 64))))
    return None if bits == type_.bits else b.resized(b.value(type_.of_bits(bits)), type_)


@recipe("integer", anything, 2)
def _select(b: Builder, type_: Type) -> Value:
    condition = b.value(type_.of_bits(1) if b.chance(0.7) else I1)
    return b.select(condition, b.operand(type_), b.operand(type_))


@recipe("integer", flags, 6)
def _compare(b: Builder, type_: Type) -> Value:
    compared = type_.of_bits(b.some_type(integers, I32).bits)
    return b.compare(b.one_of(PREDICATES), b.value(compared), b.operand(compared, 0.5))


@recipe("integer", flags, 3)
def _logic(b: Builder, type_: Type) -> Value:
    first, second = b.value(type_), b.operand(type_, 0.15)
    if b.chance(0.2):
        return b.compare(b.one_of(PREDICATES), first, second)
    return b.op(b.one_of("and or xor and or xor add sub mul"), first, second)


@recipe("integer", flags)
def _bit_test(b: Builder, type_: Type) -> Value:
    value = b.value(type_.of_bits(b.some_type(integers, I32).bits))
    if b.chance(0.3):
        return b.cast("trunc", value, type_)
    mask = 1 << some_place(b, value.type) if b.chance(0.7) else b.constant(value.type)
    return b.compare(
        b.one_of("eq ne eq ne ugt uge sgt sge"), b.op("and", value, mask), b.rng.choice((0, mask))
    )


@recipe("integer", integers, 2)
def _intrinsic(b: Builder, type_: Type) -> Value:
    name = b.one_of("smin smax umin umax sadd.sat ssub.sat uadd.sat usub.sat")
    return b.apply(name, b.value(type_), b.operand(type_))


@recipe("integer", integers, 1.5)
def _unary(b: Builder, type_: Type) -> Value:
    name = b.one_of("ctpop bitreverse ctlz cttz abs" + " bswap" * (type_.bits % 16 == 0))
    return b.apply(name, b.value(type_), *[constant(I1, 0)] * (name in ("ctlz", "cttz", "abs")))


@recipe("integer", integers, 0.4)
def _rare_intrinsic(b: Builder, type_: Type) -> Value:
    match b.one_of("shift compare negate"):
        case "shift":
            return b.apply(b.one_of("sshl.sat ushl.sat"), b.value(type_), shift_count(b, type_))
        case "compare":
            return b.call(
                f"{b.one_of('scmp ucmp')}.{type_.suffix}.{{}}", type_, b.value(type_), b.operand(type_)
            )
    return b.op("sub", constant(type_, 0), b.value(type_))


@recipe("integer", integers)
def _funnel(b: Builder, type_: Type) -> Value:
    high = b.operand(type_, 0.15)
    count = shift_count(b, type_) if b.chance(0.6) else b.operand(type_)
    return b.apply(b.one_of("fshl fshr"), high, high if b.chance(0.3) else b.operand(type_, 0.15), count)


@recipe("integer", integers_and_flags)
def _overflow(b: Builder, type_: Type) -> Value:
    wide = type_.of_bits(b.some_type(integers, I32).bits) if flags(type_) else type_
    name = b.one_of("uadd usub uadd usub sadd ssub" + " umul smul" * (wide.bits <= 64))
    second = narrow(b, wide, 1) if b.chance(0.2) else b.operand(wide)
    pair = b.call(name + ".with.overflow.{}", f"{{ {wide}, {wide.of_bits(1)} }}", b.value(wide), second)
    total, carry = (
        b.kept(b.emit(each, f"extractvalue {pair}, {n}")) for n, each in enumerate((wide, wide.of_bits(1)))
    )
    if flags(type_):
        return carry
    return b.op(
        b.one_of("add sub xor"), b.operand(type_) if b.chance(0.5) else total, b.resized(carry, type_)
    )


@recipe("division", lambda type_: integers(type_) and type_.size <= 64, 0.7)
def _divide(b: Builder, type_: Type) -> Value:
    opcode = b.one_of("udiv urem sdiv srem")
    dividend = narrow(b, type_) if b.chance(0.7) else b.operand(type_, 0.2)
    if b.chance(0.5):
        number = int(b.number(type_)) % (1 << type_.bits)
        return b.op(opcode, dividend, number if 0 < number < (1 << type_.bits) - 1 else 1)
    divisor = narrow(b, type_) if b.chance(0.8) else b.op("shl", constant(type_, 1), shift_count(b, type_))
    is_bad = b.compare("eq", divisor, 0)
    if opcode[0] == "s":
        is_least = b.compare("eq", dividend, 1 << type_.bits - 1)
        is_bad = b.op("or", is_bad, b.op("and", is_least, b.compare("eq", divisor, -1)))
    return b.op(opcode, dividend, b.select(is_bad, constant(type_, 1), divisor))
