"""Taking vectors apart and putting them together."""

from tools.programs.builder import Builder, anything, integers_and_flags, numbers, recipe
from tools.programs.values import I32, Type, Value, constant


def _is_vector(type_: Type) -> bool:
    return type_.count > 0


def _holding(b: Builder, type_: Type) -> Type:
    return b.some_type(lambda each: each.element == type_.element and each.count > 0, Type(type_.element, 2))


def _index_below(b: Builder, count: int) -> Value:
    if b.chance(0.7):
        return constant(I32, b.rng.randrange(count))
    index = b.value(I32)
    if count.bit_count() > 1:
        return b.apply("umin", b.op("and", index, 7), count - 1)
    if count > 2 and b.chance(0.3):
        return b.op("add", b.op("and", index, count // 2 - 1), b.rng.randint(1, count // 2))
    return b.op("and", index, count - 1)


@recipe("vector", lambda type_: anything(type_) and not type_.count, 3)
def _extract(b: Builder, type_: Type) -> Value:
    vector = b.operand(_holding(b, type_), 0.05)
    return b.emit(type_, f"extractelement {vector}, {_index_below(b, vector.type.count)}")


@recipe("vector", _is_vector, 3)
def _insert(b: Builder, type_: Type) -> Value:
    vector, element = b.operand(type_, 0.2), b.operand(type_.scalar, 0.25)
    return b.emit(type_, f"insertelement {vector}, {element}, {_index_below(b, type_.count)}")


@recipe("vector", lambda type_: 0 < type_.count <= 4, 3)
def _build(b: Builder, type_: Type) -> Value:
    vector = Value(type_, "poison")
    for index in range(type_.count):
        element = b.operand(type_.scalar, 0.25)
        vector = b.emit(type_, f"insertelement {vector}, {element}, i32 {index}")
    return vector


@recipe("vector", _is_vector, 3)
def _shuffle(b: Builder, type_: Type) -> Value:
    source = type_ if b.chance(0.6) else _holding(b, type_)
    first, second = b.value(source), b.operand(source)
    reach = source.count * b.rng.randint(1, 2)
    mask = constant(type_.of_bits(32), *(b.rng.randrange(reach) for _ in range(type_.count)))
    return b.emit(type_, f"shufflevector {first}, {second}, {mask}")


@recipe("vector", numbers, 3)
def _bitcast(b: Builder, type_: Type) -> Value | None:
    widths = [bits for bits in (8, 16, 32, 64) if type_.size % bits == 0 and type_.size <= 16 * bits]
    if type_.size <= 16 and b.chance(0.1):
        widths = [1]
    if not widths or (bits := b.rng.choice(widths)) == type_.bits:
        return None
    count = type_.size // bits
    return b.cast("bitcast", b.value(Type(f"i{bits}", count if count > 1 else 0)), type_)


@recipe("vector", lambda type_: integers_and_flags(type_) and not type_.count, 0.7)
def _reduce(b: Builder, type_: Type) -> Value:
    name = b.one_of("add mul and or xor smin smax umin umax")
    return b.call(f"vector.reduce.{name}.{{}}", type_, b.value(_holding(b, type_)))
