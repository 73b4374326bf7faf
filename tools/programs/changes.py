"""Small changes to a generated function, of the kinds that a compiler's bugs make."""

import re
from itertools import permutations
from random import Random

from tools.programs import Function

# After what each may stand, the words that may take each other's place.
_RIVALS = {
    "= ": "add sub|and or xor|lshr ashr|zext sext|udiv sdiv|urem srem|fadd fsub|sitofp uitofp",
    "icmp ": "ult ule slt|ugt uge sgt|sle slt|sge sgt|eq ne",
    "fcmp ": "olt ole ult|ogt oge ugt|oeq ueq|one une",
    "@llvm.": "smin umin|smax umax|fshl fshr|ctlz cttz|uadd sadd|usub ssub|floor trunc ceil|round roundeven"
    "|minimum minimumnum|maximum maximumnum",
}
_NUMBER = re.compile(r"(?<=, )-?\d+$")
_PAIR = re.compile(r"(%\w+), (%\w+)$")


def changed(function: Function, seed: object) -> Function | None:
    """In one line. The result is valid, but may do the same, or have undefined behaviour."""
    rng, lines = Random(str(seed)), function.text.split("\n")
    for _ in range(20):
        place = rng.randrange(1, len(lines))
        if options := _options(lines[place], rng):
            new = rng.choice(options)
            names = re.findall(r"@llvm[\w.]+", f"{lines[place]} {new}")
            declared = {each.replace(*names) for each in function.declarations} if names else set()
            lines[place] = new
            return function._replace(text="\n".join(lines), declarations=function.declarations | declared)
    return None


def _options(line: str, rng: Random) -> list[str]:
    if " = " not in line or re.search(r"value |nsw|nuw|exact|disjoint", line):
        return []
    options = [
        line.replace(before + word, before + rival)
        for before, groups in _RIVALS.items()
        for group in groups.split("|")
        for word, rival in permutations(group.split(), 2)
        if re.search(rf"{before}{word}[ .]", line)
    ]
    if (found := _NUMBER.search(line)) and (number := int(found[0])) not in (0, -1):
        options.append(f"{line[: found.start()]}{number ^ 1 << rng.randrange(abs(number).bit_length())}")
    if _PAIR.search(line):
        options.append(_PAIR.sub(r"\2, \1", line))
    return options
