"""Calls of functions in the file, with arguments in registers, on the stack and in memory."""

from hashlib import sha256

from tools.programs.builder import Builder, anything, integers, recipe
from tools.programs.values import I1, I32, VOID, Type, Value, pointer


def _callee(b: Builder, result: Type, parameters: list[str], body: list[str]) -> str:
    """How it is named in a call. Equal ones are defined once."""
    convention = b.rng.choice(("", "", "fastcc "))
    text = f"({', '.join(parameters)}) noinline {{\n  " + "\n  ".join(body) + "\n}"
    name = f"{convention}{result} @pick.{sha256((convention + text).encode()).hexdigest()[:8]}"
    b.declarations.add(f"define internal {name}{text}")
    return name


@recipe("call", anything, 3)
def _pick(b: Builder, type_: Type) -> Value:
    """It gives one of two arguments, which others push to any place."""
    padding = [
        b.rng.choice((Type("i32", 16), Type("i32", 13), *b.types)) for _ in range(b.rng.choice((0, 1, 3)))
    ]
    arguments = [("%x", b.value(type_)), ("%y", b.operand(type_)), ("%c", b.value(I1))]
    arguments += [(f"%p{n}", Value(each, "zeroinitializer")) for n, each in enumerate(padding)]
    b.rng.shuffle(arguments)
    types = [
        f"{each.type}{b.rng.choice(('', ' zeroext', ' signext')) if _is_short(each.type) else ''}"
        for _, each in arguments
    ]
    body = [f"%r = select i1 %c, {type_} %x, {type_} %y", f"ret {type_} %r"]
    callee = _callee(b, type_, [f"{t} {name}" for t, (name, _) in zip(types, arguments, strict=True)], body)
    given = ", ".join(f"{t} {each.name}" for t, (_, each) in zip(types, arguments, strict=True))
    return b.emit(type_, f"{b.rng.choice(('', 'tail '))}call {callee}({given})")


def _is_short(type_: Type) -> bool:
    return type_.element[0] == "i" and not type_.count and type_.bits < 32


@recipe("call", lambda type_: integers(type_) and type_.bits % 8 == 0)
def _by_value(b: Builder, type_: Type) -> Value:
    """The callee changes its copy, and the caller's stays as it was."""
    value, other = b.value(type_), b.operand(I32)
    private = pointer(5)
    slot = b.once(b.name(), lambda: b.emit(private, f"alloca {type_}, addrspace(5)"))
    b.emit(VOID, f"store {value}, {slot}")
    body = [
        f"%r = load {type_}, {private} %p",
        f"store volatile {type_} zeroinitializer, {private} %p",
        f"ret {type_} %r",
    ]
    callee = _callee(b, type_, ["i32 %n", f"{private} byval({type_}) %p"], body)
    copy = b.emit(type_, f"call {callee}({other}, {private} byval({type_}) {slot.name})")
    return b.op("add", copy, b.emit(type_, f"load {type_}, {slot}"))
