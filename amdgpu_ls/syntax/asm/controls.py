"""Immediates with a syntax of their own: waits, hardware registers, messages, swizzles."""

import re
from collections.abc import Callable, Mapping, Sequence

from amdgpu_ls.isa.immediates import scalar, vector
from amdgpu_ls.isa.target import Target
from amdgpu_ls.isa.waits import encode_wait, wait_limits
from amdgpu_ls.syntax.asm.expressions import evaluate, integer
from amdgpu_ls.syntax.asm.names import by_name, by_name_or_number, inverse, symbols
from amdgpu_ls.syntax.asm.values import MisfitError
from amdgpu_ls.syntax.asm.words import items, word_columns

SIXTEEN_BITS = range(-(1 << 15), 1 << 16)
_CALL = re.compile(r"(\w+)\s*(\(.*\))")
_STARTS_CALL = re.compile(r"[a-z_]\w*\s*\(")
_BETWEEN_CALLS = re.compile(r"(?<=\))\s*[&|]?\s*(?=[a-z])")
_ATTRIBUTE = re.compile(r"attr(\d{1,2})\.(\w)")


def arguments(word: str, name: str, counts: Sequence[int]) -> list[str] | None:
    """Those of `name(...)`. None if the word is something else."""
    found = _CALL.fullmatch(word)
    if not found or found[1] != name:
        return None
    given = [item for item in items(found[2]) if item]
    if len(given) not in counts:
        raise MisfitError(f"`{name}` takes {' or '.join(map(str, counts))} arguments here")
    return given


def names_in_call(function: str, argument: int, target: Target) -> list[str]:
    """What an argument of `hwreg(`, `sendmsg(` or a field of `s_delay_alu` may be called."""
    kinds = {("hwreg", 0): "hwreg", ("sendmsg", 0): "message", ("sendmsg", 1): "operation"}
    if kind := kinds.get((function, argument)):
        return list(symbols(kind, target))
    return [name for label, _, _, names in scalar.DELAY_FIELDS if label == function for name in names]


def packed(words: Sequence[str], width: int) -> int:
    return sum(integer(word, range(1 << width)) << index * width for index, word in enumerate(words))


def _calls(text: str) -> list[tuple[str, str]]:
    """`vmcnt(0) & lgkmcnt(1)` as names and arguments."""
    text = "_ " + _BETWEEN_CALLS.sub(" ", text)
    calls = [_CALL.fullmatch(text[start:end]) for start, end in word_columns(text)[1:]]
    if not all(calls):
        raise MisfitError("expected a number, or fields in the form `name(value)`")
    return [(call[1], call[2][1:-1].strip()) for call in calls if call]


def _wait(opcode_name: str, prefix: str, text: str, target: Target) -> int:
    if not _STARTS_CALL.match(text):
        return integer(text, SIXTEEN_BITS) & 0xFFFF
    limits = wait_limits(opcode_name, target)
    counters = list(limits)
    names = {prefix + counter.value: index for index, counter in enumerate(counters)}
    wait = {}
    for name, count in _calls(text):
        counter = counters[by_name(name.removesuffix("_sat"), names, f"a counter on {target.cpu}")]
        wait[counter] = integer(count, range(1 << 62 if name.endswith("_sat") else limits[counter] + 1))
    return encode_wait(opcode_name, wait, target) or 0


def _delay(text: str, _target: Target) -> int:
    if not _STARTS_CALL.match(text):
        return integer(text, SIXTEEN_BITS)
    fields = {label: index for index, (label, *_) in enumerate(scalar.DELAY_FIELDS)}
    value = 0
    for label, name in _calls(text):
        _, offset, _, names = scalar.DELAY_FIELDS[by_name(label, fields, "a field of `s_delay_alu`")]
        value |= by_name(name, {each: n for n, each in enumerate(names)}, f"a value of `{label}`") << offset
    return value


def _hardware_register(word: str, target: Target) -> int:
    if word[:1] + word[-1:] == "{}":
        pairs = (item.partition(":") for item in items(word))
        fields = {"id": "", "offset": "0", "size": "32"} | {
            key.strip(): text.strip() for key, _, text in pairs
        }
        word = f"hwreg({','.join(fields.values())})"
    if (given := arguments(word, "hwreg", (1, 3))) is None:
        return integer(word, SIXTEEN_BITS) & 0xFFFF
    name, offset, width = [*given, "0", "32"][:3]
    names = symbols("hwreg", target)
    # GFX12's names gained `WAVE_` in LLVM 22, and GFX10 still takes the name of the register that it split.
    older = {each.replace("_WAVE_", "_"): number for each, number in names.items()}
    split = {"HW_REG_HW_ID": names["HW_REG_HW_ID1"]} if target.generation == 10 else {}
    number = by_name_or_number(name, {**older, **split, **names}, f"a hardware register of {target.cpu}", 64)
    return number | integer(offset, range(32)) << 6 | integer(width, range(1, 33)) - 1 << 11


def _message(word: str, target: Target) -> int:
    if (given := arguments(word, "sendmsg", (1, 2, 3))) is None:
        return integer(word, SIXTEEN_BITS) & 0xFFFF
    name, action, stream = [*given, "0", "0"][:3]
    number = by_name_or_number(name, symbols("message", target), f"a message of {target.cpu}", 256)
    actions = {each: code % 8 for each, code in symbols("operation", target).items()}
    operation = by_name_or_number(action, actions, "an operation of this message", 8)
    return number | operation << 4 | integer(stream, range(4)) << 8


def _index_mode(word: str, target: Target) -> int:
    if (given := arguments(word, "gpr_idx", range(5))) is None:
        return integer(word, range(16))
    modes = {text[len("gpr_idx(") : -1]: bits for text, bits in inverse(scalar.index_mode, target).items()}
    return sum({by_name(name, modes, "an operand that can be indexed") for name in given})


def attribute(word: str, target: Target) -> tuple[int, int]:
    if not (found := _ATTRIBUTE.fullmatch(word)):
        raise MisfitError("expected an attribute, such as `attr0.x`")
    return int(found[1]), by_name(found[2], inverse(vector.attribute_channel, target), "a channel")


def swizzle(word: str) -> int:
    if (given := arguments(word, "swizzle", (2, 3, 5))) is None:
        return integer(word, range(1 << 16))
    match given:
        case ["QUAD_PERM", *lanes] if len(lanes) == 4:
            return 0x8000 | packed(lanes, 2)
        case ["BITMASK_PERM", mask] if re.fullmatch(r'"[01pi]{5}"', mask):
            keep, force, flip = (
                sum(1 << bit for bit, letter in enumerate(mask[5:0:-1]) if letter in letters)
                for letters in ("pi", "1", "i")
            )
            return keep | force << 5 | flip << 10
        case ["BROADCAST", size, lane]:
            return 32 - _power_of_two(size, 2, 32) | integer(lane, range(integer(size))) << 5
        case ["SWAP", size]:
            return 31 | _power_of_two(size, 1, 16) << 10
        case ["REVERSE", size]:
            return 31 | _power_of_two(size, 2, 32) - 1 << 10
        case ["FFT", pattern]:
            return 0xE000 | integer(pattern, range(32))
        case ["ROTATE", direction, count]:
            return 0xC000 | integer(direction, range(2)) << 10 | integer(count, range(32)) << 5
    raise MisfitError(
        "expected QUAD_PERM, BITMASK_PERM, BROADCAST, SWAP, REVERSE, FFT or ROTATE, with its arguments"
    )


def _power_of_two(word: str, least: int, most: int) -> int:
    if integer(word, range(least, most + 1)).bit_count() != 1:
        raise MisfitError(f"the size of a group is a power of two, not {evaluate(word)}")
    return integer(word)


# By the syntax of a field. Those that are lists of `name(value)` get all of the instruction's words as one.
LISTS = frozenset({"waitcnt", "depctr", "delay"})
CONTROLS: Mapping[str, Callable[[str, Target], int]] = {
    "waitcnt": lambda text, target: _wait("S_WAITCNT", "", text, target),
    "depctr": lambda text, target: _wait("S_WAITCNT_DEPCTR", "depctr_", text, target),
    "delay": _delay,
    "hwreg": _hardware_register,
    "sendmsg": _message,
    "gpr_idx": _index_mode,
    "parameter": lambda word, _: by_name(word, {"p10": 0, "p20": 1, "p0": 2}, "`p10`, `p20` or `p0`"),
    "export_target": lambda word, target: by_name(
        word, symbols("export", target), f"an export target of {target.cpu}"
    ),
}
