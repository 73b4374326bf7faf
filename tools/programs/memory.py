"""Loads, stores and atomics. Each lane has a slot of its own in each memory, so nothing races."""

from collections.abc import Callable

from tools.programs.builder import Builder, numbers, only, recipe
from tools.programs.floats import bits_of
from tools.programs.values import F32, F64, I1, I8, I16, I32, I64, VOID, Type, Value, constant, pointer

_SLOT_SIZE = 32
_GROUP = 64
"""The most lanes in a workgroup."""
_ATOMICS = "xchg add sub and or xor nand max min umax umin uinc_wrap udec_wrap usub_cond usub_sat"


def lane(b: Builder) -> Value:
    def make() -> Value:
        if b.is_kernel:
            return b.call("amdgcn.workitem.id.x", I32)
        low = b.call("amdgcn.mbcnt.lo", I32, constant(I32, -1), constant(I32, 0))
        return b.call("amdgcn.mbcnt.hi", I32, constant(I32, -1), low)

    return b.once("lane", make)


def _at(b: Builder, base: Value, offset: Value, flag: str = "") -> Value:
    return base if offset.name == "0" else b.emit(base.type, f"getelementptr {flag}i8, {base}, {offset}")


def _own(b: Builder, base: Value) -> Value:
    return _at(b, base, b.op("mul", lane(b), _SLOT_SIZE))


def _filled(b: Builder, slot: Value, type_: Type) -> Value:
    step = type_.size // 8
    for offset in range(0, _SLOT_SIZE, step):
        value = b.input(type_) if b.chance(0.5) else b.constant(type_)
        b.emit(VOID, f"store {value}, {_at(b, slot, constant(I32, offset))}, align {step}")
    return slot


def _private(b: Builder) -> Value:
    shapes = (
        "[8 x i32]",
        "[4 x i64]",
        "[16 x i16]",
        "<8 x i32>",
        "[4 x <2 x i32>]",
        "[2 x [4 x i32]]",
        "[32 x i8]",
    )
    slot = b.emit(pointer(5), f"alloca {b.rng.choice(shapes)}, align 16, addrspace(5)")
    return _filled(b, slot, b.rng.choice((I32, I64, Type("i32", 4))))


def _lds(b: Builder) -> Value:
    b.declarations.add(f"@lds = internal addrspace(3) global [{_SLOT_SIZE * _GROUP} x i8] poison, align 16")
    return _filled(b, _own(b, Value(pointer(3), "@lds")), Type("i32", 4))


def _array(b: Builder) -> Value:
    return b.parameter(pointer(1), is_uniform=True, attributes="noalias align 16 ")


def _global(b: Builder) -> Value:
    base = _array(b)
    return _at(b, _own(b, base), constant(I64, b.rng.choice((0, 0, 2032, 4080, -16, -4096, 1 << 23))))


def _resource(b: Builder) -> Value:
    return b.once("resource", lambda: b.parameter(pointer(8), is_uniform=True, attributes="noalias "))


def _fat(b: Builder) -> Value:
    return _own(b, b.cast("addrspacecast", _resource(b), pointer(7)))


_SLOTS: dict[str, Callable[[Builder], Value]] = {
    "private": _private,
    "lds": _lds,
    "global": _global,
    "fat": _fat,
}


def _offset(b: Builder, size: int, alignment: int) -> Value:
    last = (_SLOT_SIZE - size) // alignment * alignment
    if last < alignment or b.chance(0.7):
        return constant(I32, b.rng.randrange(0, last + 1, alignment))
    mask = (1 << b.rng.randint(1, (last // alignment + 1).bit_length() - 1)) - 1
    scaled = b.op("mul", b.op("and", b.value(I32), mask), alignment)
    extra = b.rng.randrange(0, last - mask * alignment + 1, alignment)
    if b.chance(0.3):
        return b.op("sub", constant(I32, extra + mask * alignment), scaled)
    return b.op("add", scaled, extra) if extra else scaled


def _address(b: Builder, memory: str, size: int, is_atomic: bool = False) -> tuple[Value, int]:
    natural = min(1 << size.bit_length() - 1, 16)
    alignment = natural if is_atomic or b.chance(0.7) else min(natural, b.rng.choice((1, 2, 4, 4)))
    slot = b.once(memory, lambda: _SLOTS[memory](b))
    if memory in ("lds", "global") and b.chance(0.1):
        slot = b.cast("addrspacecast", slot, pointer(0))
    return _at(b, slot, _offset(b, size, alignment)), alignment


def _is_stored(type_: Type) -> bool:
    return numbers(type_) and type_.bits % 8 == 0 and type_.size <= 8 * _SLOT_SIZE


def _stored(b: Builder) -> Value:
    type_ = b.some_type(_is_stored, I32) if b.chance(0.6) else b.rng.choice((I8, I16, I32))
    return bits_of(b, b.value(type_)) if type_.is_float else b.operand(type_, 0.2)


def _register(memory: str) -> None:
    @recipe(memory, _is_stored, 6)
    def load(b: Builder, type_: Type) -> Value:
        b.statements(1)
        address, alignment = _address(b, memory, type_.size // 8)
        value = b.emit(type_, f"load {type_}, {address}, align {alignment}")
        b.statements(1)
        return value

    @recipe(memory, only(VOID), 6)
    def store(b: Builder, _: Type) -> Value:
        value = _stored(b)
        address, alignment = _address(b, memory, value.type.size // 8)
        return b.emit(VOID, f"store {value}, {address}, align {alignment}")

    @recipe(memory, only(VOID))
    def block(b: Builder, _: Type) -> Value:
        size = b.rng.choice((2, 3, 4, 7, 8, 12, 16))
        (to, _), (source, _) = (_address(b, memory, size) for _ in "ab")
        length = (
            constant(I32, size) if b.chance(0.85) else b.apply("umin", b.op("and", b.value(I32), 15), size)
        )
        first, second = (f"p{each.type.element[14:-1] or 0}" for each in (to, source))
        if memory == "fat" or b.chance(0.4):
            return b.call(f"memset.{first}.i32", VOID, to, b.operand(I8, 0.5), length, constant(I1, 0))
        return b.call(f"memmove.{first}.{second}.i32", VOID, to, source, length, constant(I1, 0))


def _register_atomics(memory: str) -> None:
    @recipe(memory, only(I8, I16, I32, I64) if memory != "fat" else only(I32, I64), 1.5)
    def atomic(b: Builder, type_: Type) -> Value:
        value, other = b.operand(type_), b.operand(type_)
        address, _ = _address(b, memory, type_.size // 8, is_atomic=True)
        if b.chance(0.15):
            pair = b.emit(
                Type(f"{{ {type_}, i1 }}"), f"cmpxchg {address}, {other}, {value} monotonic monotonic"
            )
            b.kept(b.emit(I1, f"extractvalue {pair}, 1"))
            return b.emit(type_, f"extractvalue {pair}, 0")
        name = b.rng.choice(_ATOMICS.split()[: 6 if memory == "fat" else None])
        return b.emit(type_, f'atomicrmw {name} {address}, {value} syncscope("workgroup") monotonic')


for _memory in _SLOTS:
    _register(_memory)
for _memory in ("lds", "global", "fat"):
    _register_atomics(_memory)


@recipe("global", only(VOID), 2)
def _shared_atomic(b: Builder, _: Type) -> Value:
    """All lanes change one word, by an operation whose order does not matter."""
    type_ = b.rng.choice((I32, I32, I64))
    offset, name = b.rng.choice(
        [*enumerate(("add", "sub", "and", "or", "xor", "max", "min", "umax", "umin"))]
    )
    value = b.operand(type_, 0.2)
    address = _at(b, b.once("counters", lambda: _array(b)), constant(I32, 16 * offset + 8 * (type_ == I64)))
    return b.emit(type_, f'atomicrmw {name} {address}, {value} syncscope("agent") monotonic')


def _buffer_operands(b: Builder, type_: Type) -> list[Value]:
    size = type_.size // 8
    within = _offset(b, size, min(size, 4))
    base = b.once("buffer slot", lambda: b.op("mul", lane(b), _SLOT_SIZE))
    return [_resource(b), b.op("add", base, within), constant(I32, 0), constant(I32, 0)]


def _is_buffered(type_: Type) -> bool:
    return _is_stored(type_) and type_.size in (8, 16, 32, 64, 128) and (type_.bits >= 16 or not type_.count)


@recipe("buffer", _is_buffered, 6)
def _buffer_load(b: Builder, type_: Type) -> Value:
    value = b.call(f"amdgcn.raw.ptr.buffer.load.{type_.suffix}", type_, *_buffer_operands(b, type_))
    b.statements(1)
    return value


@recipe("buffer", only(VOID), 6)
def _buffer_store(b: Builder, _: Type) -> Value:
    value = b.operand(b.some_type(lambda each: _is_buffered(each) and not each.is_float, I32), 0.2)
    return b.call("amdgcn.raw.ptr.buffer.store.{}", VOID, value, *_buffer_operands(b, value.type))


@recipe("buffer", only(I32))
def _buffer_atomic(b: Builder, type_: Type) -> Value:
    name = b.one_of("swap add sub smin umin smax umax and or xor inc dec")
    return b.apply(f"amdgcn.raw.ptr.buffer.atomic.{name}", b.operand(type_), *_buffer_operands(b, type_))


@recipe("lds", only(I32), 2)
def _exchange(b: Builder, _: Type) -> Value | None:
    """Reads a neighbour's slot between two barriers."""
    if b.nesting:
        return None
    b.once("lds", lambda: _lds(b))
    neighbour = b.op("mul", b.op("xor", lane(b), b.rng.randrange(1, _GROUP)), _SLOT_SIZE)
    address = _at(b, _at(b, Value(pointer(3), "@lds"), neighbour), _offset(b, 4, 4))
    _barrier(b)
    value = b.emit(I32, f"load i32, {address}, align 4")
    _barrier(b)
    return value


def _barrier(b: Builder) -> None:
    b.emit(VOID, 'fence syncscope("workgroup") release')
    b.call("amdgcn.s.barrier", VOID)
    b.emit(VOID, 'fence syncscope("workgroup") acquire')


def put_out(b: Builder, values: list[Value]) -> None:
    """How a kernel gives its results."""
    base = _array(b)
    for index, value in enumerate(values):
        stored = bits_of(b, value) if value.type.is_float else value
        place = b.op("add", b.op("mul", lane(b), 128), index * 128 * _GROUP)
        b.emit(VOID, f"store {stored}, {_at(b, base, place)}, align 4")


@recipe("constant", _is_stored, 8)
def _constant_load(b: Builder, type_: Type) -> Value:
    """With a uniform offset, it is a scalar load."""
    size = type_.size // 8
    alignment = min(1 << size.bit_length() - 1, b.rng.choice((1, 2, 4, 4, 16)))
    extra = constant(I32, b.rng.choice((0, 0, 0, -16, 256, 4096, 1 << 20)))
    table = b.once("table", lambda: b.parameter(pointer(4), is_uniform=True, attributes="align 16 "))
    address = _at(b, _at(b, table, _offset(b, size, alignment), b.rng.choice(("", "inbounds "))), extra)
    return b.emit(type_, f"load {type_}, {address}, align {alignment}")


@recipe("constant", only(I8, I16, I32, Type("i32", 2), Type("i32", 3), Type("i32", 4)), 3)
def _scalar_buffer_load(b: Builder, type_: Type) -> Value | None:
    if type_.size < 32 and b.generation < 12:
        return None
    table = b.once("descriptor", lambda: b.parameter(Type("i32", 4), is_uniform=True))
    offset = _offset(b, type_.size // 8, min(type_.size // 8, 4))
    return b.call(f"amdgcn.s.buffer.load.{type_.suffix}", type_, table, offset, constant(I32, 0))


@recipe("global", only(F32, F64, Type("half", 2)))
def _float_atomic(b: Builder, type_: Type) -> Value:
    value = b.operand(type_)
    address, _ = _address(b, "global", type_.size // 8, is_atomic=True)
    name = b.one_of("fadd fsub fmaximum fminimum")
    return b.emit(type_, f'atomicrmw {name} {address}, {value} syncscope("workgroup") monotonic')
