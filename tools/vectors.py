"""Runs single instructions whose results an independent emulator recorded.

python -m tools.vectors DIR [PATTERN]
"""

import json
import re
import sys
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from amdgpu_ls.isa.semantics.bits import Array, Bits
from amdgpu_ls.isa.target import make_target
from amdgpu_ls.machine.function import MachineFunction
from amdgpu_ls.machine.operands import register_operand
from amdgpu_ls.simulator.inputs.notation import mir_name
from amdgpu_ls.simulator.launch import Launch
from amdgpu_ls.simulator.machine.execution import call
from amdgpu_ls.simulator.machine.waves import Waves
from amdgpu_ls.simulator.run import UnsupportedError
from tools.corpus import assembly_functions

_INFINITIES = {"f16": 0x7C00, "bf16": 0x7F80, "f32": 0x7F800000, "f64": 0x7FF << 52}


class Outcome(NamedTuple):
    cpu: str
    assembly: str
    verdict: str
    """`agrees`, `differs` or `unknown`."""
    detail: str = ""


def outcomes(folder: Path, pattern: str = "") -> Iterator[Outcome]:
    for path in sorted(folder.glob("*.jsonl")):
        records = [json.loads(line) for line in path.read_text().splitlines()]
        records = [record for record in records if re.search(pattern, record["asm"])]
        text = "".join(f".type f{n},@function\nf{n}:\n {each['asm']}\n" for n, each in enumerate(records))
        target = make_target("amdgcn", path.stem)
        functions = assembly_functions(text, path.stem, f"+wavefrontsize{target.wave_size}")
        for record, function in zip(records, functions, strict=True):
            yield Outcome(path.stem, record["asm"], *_verdict(function, record))


def _verdict(function: MachineFunction, record: Mapping[str, Any]) -> tuple[str, str]:
    size = function.wave_size
    before = _registers(record["before"], size)
    launch = replace(Launch.of_waves(np.ones((1, size), bool)), registers=before, exact_floats=True)
    waves = Waves(launch, is_source=True)
    try:
        call(waves, function, waves.is_alive)
    except UnsupportedError as error:
        return "unknown", error.reason
    expected = {name: bits.value for name, bits in (before | _registers(record["after"], size)).items()}
    got = {name: waves.read(register_operand(name), 1)[0] for name in expected}
    values = {name: bits.value for name, bits in got.items()}
    for name, kind in record.get("nan", {}).items():
        for side in (expected, values):
            side.update(_with_one_nan(side, name, kind))
    for name, wanted in expected.items():
        if (wrong := (values[name] != wanted) | got[name].is_undefined).any():
            lane = int(wrong.argmax())
            inputs = " ".join(f"{key}={_in_lane(bits.value, lane):#x}" for key, bits in before.items())
            found = f"{_in_lane(values[name], lane):#x}" + "?" * bool(_in_lane(got[name].is_undefined, lane))
            return "differs", f"lane {lane}: {name} is {found}, not {_in_lane(wanted, lane):#x}; {inputs}"
    return "agrees", ""


def _in_lane(array: Array, lane: int) -> int:
    return int(array[0, lane % array.shape[1]])


def _registers(values: Mapping[str, Any], size: int) -> dict[str, Bits]:
    found = {}
    for name, value in values.items():
        if name in ("exec", "vcc"):
            found |= {f"${name}_lo": [int(value, 16) & 0xFFFFFFFF], f"${name}_hi": [int(value, 16) >> 32]}
        elif isinstance(value, list):
            found[mir_name(name)] = [int(each, 16) for each in value] * (size // len(value))
        else:
            found[mir_name(name)] = [value if name == "scc" else int(value, 16)]
    return {name: Bits(np.array([words], np.uint32)) for name, words in found.items()}


def _with_one_nan(registers: Mapping[str, Array], name: str, kind: str) -> dict[str, Array]:
    count = 2 if kind == "f64" else 1
    names = [mir_name(f"{name[0]}{int(name[1:]) + index}") for index in range(count)]
    words = np.stack(np.broadcast_arrays(*(registers[each] for each in names)), axis=-1)
    floats = words.view(f"<u{int(kind[-2:]) // 8}")
    largest = np.iinfo(floats.dtype).max >> 1
    floats[floats & largest > _INFINITIES[kind]] = largest
    return {each: words[..., index] for index, each in enumerate(names)}


def main() -> int:
    found = list(outcomes(Path(sys.argv[1]), *sys.argv[2:3]))
    for each in found:
        if each.verdict == "differs":
            print(f"{each.cpu}: {each.assembly}: {each.detail}")
    for reason, count in Counter(each.detail for each in found if each.verdict == "unknown").most_common():
        print(f"{count:5} {reason}")
    verdicts = Counter(each.verdict for each in found)
    print(", ".join(f"{verdict}: {verdicts[verdict]}" for verdict in ("agrees", "differs", "unknown")))
    return int(verdicts["differs"] > 0)


if __name__ == "__main__":
    sys.exit(main())
