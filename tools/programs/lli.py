"""Runs portable programs on the host with `lli`, which shares nothing with the simulator or with AMDGPU."""

import re
import subprocess
from collections.abc import Sequence
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from tools.programs import Function, module
from tools.programs.values import Type, edge_float, edge_integer, scalars_of

Rows = list[tuple[int, ...]]
"""For each call, the bits of each scalar of its arguments, or of its results."""

_CELL = 16
_SECONDS = 20


def inputs(function: Function, seed: object, count: int) -> Rows:
    rng, types = Random(str(seed)), scalars_of(function.parameters)
    constants = [int(each) for each in re.findall(r"(?<= )-?\d+\b", function.text)] or [0]

    def number(type_: Type, earlier: list[int]) -> int:
        match rng.randrange(6):
            case 0 | 1 if type_.is_float:
                return type_.encoded(edge_float(rng))
            case 2 if type_.is_float:
                return type_.encoded(rng.uniform(-300, 300))
            case 0 | 1:
                return edge_integer(rng, type_.bits)
            case 2:
                return rng.choice(constants) + rng.randint(-1, 1)
            case 3 if earlier:
                return rng.choice(earlier)
        return rng.getrandbits(type_.bits)

    def row() -> tuple[int, ...]:
        numbers: list[int] = []
        for each in types:
            numbers.append(number(each, numbers) % (1 << each.bits))
        return tuple(numbers)

    return [row() for _ in range(count)]


def results(functions: Sequence[Function], given: Sequence[Rows]) -> list[Rows | None]:
    """None for one that crashes `lli`, or does not end. Every NaN is given as all ones."""
    calls = "".join(f"  call void @run.{each.name}()\n" for each in functions)
    drivers = "".join(_driver(each, len(rows)) for each, rows in zip(functions, given, strict=True))
    text = re.sub(r",? addrspace\(5\)| inreg| (zero|sign)ext", "", module(functions)).replace(".p5", ".p0")
    text += f"{drivers}define i32 @main() {{\n{calls}  ret i32 0\n}}\n"
    text += "declare i64 @read(i32, ptr, i64)\ndeclare i64 @write(i32, ptr, i64)\n"
    data = b"".join(each.to_bytes(_CELL, "little") for rows in given for row in rows for each in row)
    if (output := _run(text, data)) is None:
        half = len(functions) // 2
        return (
            results(functions[:half], given[:half]) + results(functions[half:], given[half:])
            if half
            else [None]
        )
    cells = (int.from_bytes(output[at : at + _CELL], "little") for at in range(0, len(output), _CELL))
    return [
        [tuple(type_.with_one_nan(next(cells)) for type_ in types) for _ in rows]
        for types, rows in zip((scalars_of(each.results) for each in functions), given, strict=True)
    ]


def _run(text: str, data: bytes) -> bytes | None:
    with TemporaryDirectory() as folder:
        program, given = Path(folder, "program.ll"), Path(folder, "inputs")
        program.write_text(text)
        given.write_bytes(data)
        command = ["lli-22", "-O0", "-jit-kind=mcjit", str(program)]
        with given.open("rb") as stdin:
            try:
                done = subprocess.run(command, stdin=stdin, capture_output=True, timeout=_SECONDS)
            except subprocess.TimeoutExpired:
                return None
    return None if done.returncode else done.stdout


def _driver(function: Function, count: int) -> str:
    """It reads a row of cells, calls the function, and writes a row."""
    taken, given = (_CELL * len(scalars_of(each)) for each in (function.parameters, function.results))
    lines, arguments, place = [f"call i64 @read(i32 0, ptr %in, i64 {taken})"], [], 0
    for type_ in function.parameters:
        value = "poison"
        for index in range(type_.count or 1):
            lines.append(f"%at{place} = getelementptr i8, ptr %in, i64 {_CELL * place}")
            lines.append(f"%x{place} = load {type_.scalar}, ptr %at{place}")
            if type_.count:
                lines.append(
                    f"%y{place} = insertelement {type_} {value}, {type_.scalar} %x{place}, i32 {index}"
                )
            value, place = f"%{'y' if type_.count else 'x'}{place}", place + 1
        arguments.append(f"{type_} {value}")
    whole, place = function.result_type, 0
    lines.append(f"%all = call {whole} @{function.name}({', '.join(arguments)})")
    for number, type_ in enumerate(function.results):
        if (part := "%all" if len(function.results) == 1 else f"%part{number}") != "%all":
            lines.append(f"{part} = extractvalue {whole} %all, {number}")
        for index in range(type_.count or 1):
            if type_.count:
                lines.append(f"%z{place} = extractelement {type_} {part}, i32 {index}")
            lines.append(f"%to{place} = getelementptr i8, ptr %out, i64 {_CELL * place}")
            lines.append(f"store {type_.scalar} {f'%z{place}' if type_.count else part}, ptr %to{place}")
            place += 1
    body = "\n  ".join(lines)
    return f"""define void @run.{function.name}() {{
entry:
  %in = alloca [{taken} x i8], align 16
  %out = alloca [{given} x i8], align 16
  br label %next
next:
  %n = phi i32 [ 0, %entry ], [ %more, %next ]
  {body}
  call i64 @write(i32 1, ptr %out, i64 {given})
  %more = add i32 %n, 1
  %goes = icmp ult i32 %more, {count}
  br i1 %goes, label %next, label %end
end:
  ret void
}}
"""
