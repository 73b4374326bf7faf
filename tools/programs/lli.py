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
# Each function runs in a process of its own, for 0.1 s of CPU at most. If it ends, a last cell says so.
_APART = """
@limit = constant [4 x i64] [i64 0, i64 0, i64 0, i64 100000]
@ended = constant i128 1
declare i64 @read(i32, ptr, i64)
declare i64 @write(i32, ptr, i64)
declare i64 @lseek(i32, i64, i32)
declare i32 @fork()
declare i32 @wait(ptr)
declare i32 @setitimer(i32, ptr, ptr)
declare void @_exit(i32)

define void @apart(ptr %run, i64 %in, i64 %out) {
  call i64 @lseek(i32 0, i64 %in, i32 0)
  call i64 @lseek(i32 1, i64 %out, i32 0)
  %id = call i32 @fork()
  %is.child = icmp eq i32 %id, 0
  br i1 %is.child, label %child, label %parent
child:
  call i32 @setitimer(i32 1, ptr @limit, ptr null)
  call void %run()
  call i64 @write(i32 1, ptr @ended, i64 16)
  call void @_exit(i32 0)
  unreachable
parent:
  call i32 @wait(ptr null)
  ret void
}
"""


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
    """None for one that crashes, or does not end. Every NaN is given as all ones."""
    calls, data, size = [], bytearray(), 0
    for function, rows in zip(functions, given, strict=True):
        calls.append(f"  call void @apart(ptr @run.{function.name}, i64 {len(data)}, i64 {size})\n")
        data += b"".join(each.to_bytes(_CELL, "little") for row in rows for each in row)
        size += _CELL * (len(rows) * len(scalars_of(function.results)) + 1)
    text = re.sub(r",? addrspace\(5\)| inreg| (zero|sign)ext", "", module(functions)).replace(".p5", ".p0")
    text += "".join(_driver(each, len(rows)) for each, rows in zip(functions, given, strict=True))
    output = _run(f"{text}{_APART}define i32 @main() {{\n{''.join(calls)}  ret i32 0\n}}\n", data)
    cells = (int.from_bytes(output[at : at + _CELL], "little") for at in range(0, size, _CELL))
    found: list[Rows | None] = []
    for function, rows in zip(functions, given, strict=True):
        types = scalars_of(function.results)
        theirs = [tuple(type_.with_one_nan(next(cells)) for type_ in types) for _ in rows]
        found.append(theirs if next(cells) else None)
    return found


def _run(text: str, data: bytearray) -> bytes:
    with TemporaryDirectory() as folder:
        program, given, output = (Path(folder, name) for name in ("program.ll", "inputs", "results"))
        program.write_text(text)
        given.write_bytes(data)
        with given.open("rb") as stdin, output.open("wb") as stdout:
            command = ["lli-22", "-O0", "-jit-kind=mcjit", "-disable-symbolication", str(program)]
            subprocess.run(command, stdin=stdin, stdout=stdout, stderr=subprocess.DEVNULL, check=True)
        return output.read_bytes()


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
