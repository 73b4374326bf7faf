"""Hides a case among instructions that have nothing to do with its fault, but that LLVM cannot drop."""

import re
from random import Random

_IR_OPERATIONS = ("add", "sub", "mul", "xor", "xor", "add", "shl", "lshr")
_MIR_OPERATIONS = ("V_XOR_B32_e64 {}, {}", "V_ADD_U32_e64 {}, {}, 0", "V_SUB_U32_e64 {}, {}, 0")


def instructions_in(text):
    code = text.partition("\nbody:")[2] or text
    return len(re.findall(r"^  +(?!bb\.|liveins|successors)[%$\w]", code, re.MULTILINE))


def buried(text, count, seed=0):
    """With about so many more, in every block. Some are stored, and some are mixed into the result."""
    lines = [line for line in text.splitlines() if "RUN:" in line or not line.startswith((";", "#"))]
    each = count // instructions_in(text) + 1
    return "\n".join((_in_mir if "body:" in text else _in_ir)(lines, each, Random(seed))) + "\n"


def _in_ir(lines, each, chance):
    values, at_entry, number = ["%j.a", "%j.b"], None, 0
    for line in lines:
        if line.startswith("define"):
            more = "i32 %j.a, i32 %j.b, ptr addrspace(1) noalias %j.out"
            yield re.sub(r"(@\w+\((?:[^()]|\([^()]*\))*)\)", rf"\1, {more})", line).replace("(, ", "(")
            continue
        if line.startswith("  "):
            for _ in range(each):
                operation, number = chance.choice(_IR_OPERATIONS), number + 1
                other = chance.randint(1, 5) if "sh" in operation else chance.choice(values[-8:-1])
                yield f"  %j{number} = {operation} i32 {values[-1]}, {other}"
                values.append(f"%j{number}")
            yield f"  %j.at{number} = getelementptr i32, ptr addrspace(1) %j.out, i32 {number}"
            yield f"  store i32 {values[-1]}, ptr addrspace(1) %j.at{number}"
            if returned := re.match(r"  ret i32 (%\w+)", line):
                yield f"  %j.mixed = sub i32 {returned[1]}, {values[-1]}"
                yield "  ret i32 %j.mixed"
                continue
        elif line.endswith(":") and len(values) > 2:
            at_entry = at_entry or values
            values = [*at_entry]
        yield line


def _in_mir(lines, each, chance):
    values, number, is_in_entry = [], 0, True
    for line in lines:
        if re.match(r"    SI_RETURN", line):
            yield f"    $vgpr1 = COPY {values[-1]}"
            yield f"{line}, {'implicit ' * ('implicit' in line)}$vgpr1"
            continue
        yield line
        if copy := re.match(r"    (%\w+):vgpr_32 = COPY \$vgpr", line):
            values.append(copy[1])
        is_in_entry &= not (values and "bb." in line)
        for _ in range(2 * each if is_in_entry and len(values) > 1 and line.startswith("    %") else 0):
            number += 1
            operation = chance.choice(_MIR_OPERATIONS).format(values[-1], chance.choice(values[-8:-1]))
            yield f"    %j{number}:vgpr_32 = {operation}, implicit $exec"
            values.append(f"%j{number}")
