"""Checks the assembly reader on what llc prints for a corpus: `python -m tools.assembly CORPUS`.

There are two oracles. `llvm-mc -show-inst` gives each line's encoding and operands, and llc's last MIR for
the same function gives the pseudo and its operands.
"""

import argparse
import random
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from pathlib import Path
from typing import NamedTuple

from amdgpu_ls.isa.opcodes import Opcode, OperandInfo, opcode
from amdgpu_ls.isa.registers import Register
from amdgpu_ls.isa.target import Target
from amdgpu_ls.syntax.asm.instruction import AsmInstruction, read_instruction
from amdgpu_ls.syntax.asm.lines import statements
from amdgpu_ls.syntax.asm.values import Value
from tools import corpus

_METADATA = re.compile(
    r"^\s*\.(amdgpu_(?:pal_)?metadata|amd_kernel_code_t)\b.*?\.end_\1", re.DOTALL | re.MULTILINE
)
_INLINE = re.compile(r";;#ASMSTART.*?;;#ASMEND", re.DOTALL)
_SHOWN = re.compile(r"<MCInst #\d+ (\w+)|<MCOperand (\w+):([^>]*)>")
_MIR = re.compile(r"^ {4,}(?:(.*?) = )?(?:[a-z][\w-]* )*([A-Z]\w+)(.*?)(?: :: .*)?$", re.MULTILINE)
_MIR_VALUE = re.compile(r"\$(\w+)(?:\(tied-def \d+\))?$|^(-?\d+)$")
# What a pseudo's name says that its assembly cannot.
_UNSAID = re.compile(
    r"_(exact|ec|term|soft|pseudo|const|sideeffects|mode|gfx11(?=_e64)|TIED|mac|t[a-z]+addr)(?=_|$)"
)
# Pseudos that the printer turns into others.
_LOWERED = re.compile(r"SI_\w+|S_SETPC_B64_return|(DS|FLAT|GLOBAL|SCRATCH|BUFFER|V_FMA_MIX)_\w+_t16")
_ENCODED_REGISTER = re.compile(
    r"_(vi|ci|gfx9plus|gfx11plus|gfxpre11)(?=_|$)|(?<=null)\d+|(?<=base)_lo|(?<=limit)_lo"
)
# The assembler repeats these in operands that the code generator leaves at 0.
_REPEATS = {"op_sel", "op_sel_hi", "neg_lo", "neg_hi"}


class Expected(NamedTuple):
    opcode: Opcode
    operands: Sequence[int | str | None]
    """A register's name, a number, or None for anything else."""


class Tally(NamedTuple):
    counts: Counter[str]
    differences: list[tuple[str, str]]
    """Each one's kind, and an example."""


def instruction_lines(assembly: str) -> list[str]:
    """Without inline assembly, which LLVM's tests fill with text that is not meant to assemble."""
    text = _INLINE.sub("", _METADATA.sub("", assembly))
    return [each.text for each in statements(text) if each.text and not each.directive]


def assembled(lines: Sequence[str], target: Target) -> list[Expected | None]:
    """What llvm-mc makes of each line. None where it refuses one."""
    flags = [f"-mcpu={target.cpu}", f"-mattr={target.mattr}"]
    text = "".join(f"{line}\n.Lend_of_line{number}:\n" for number, line in enumerate(lines))
    output = corpus.run(["llvm-mc-22", "-triple=amdgcn", "-show-inst", *flags], text).output
    found: list[Expected | None] = []
    for part in re.split(r"^\.Lend_of_line\d+:", output, flags=re.MULTILINE)[: len(lines)]:
        shown = _SHOWN.findall(part)
        values = [
            int(v) if kind == "Imm" else v.lower() if kind == "Reg" else None for _, kind, v in shown[1:]
        ]
        encoded = opcode(shown[0][0]) if shown else None
        found.append(encoded and Expected(encoded, values))
    return found + [None] * (len(lines) - len(found))


def differences_from_assembler(ours: AsmInstruction, theirs: Expected) -> Iterator[str]:
    traits = ("may_load", "may_store", "is_vop3", "is_sdwa", "is_dpp")
    if any(getattr(ours.opcode, name) != getattr(theirs.opcode, name) for name in traits):
        yield f"opcode {ours.opcode.name}, not like {theirs.opcode.name}"
    for index, (slot, value) in enumerate(zip(theirs.opcode.operands, theirs.operands, strict=False)):
        place = ours.opcode.index_of(slot.name) if slot.name else index
        if (
            place is None
            or slot.name in _REPEATS
            or (slot.name in ("", "vdst_in") and ours.opcode.operands[place].tied_to is not None)
        ):
            continue
        if slot.name == "cpol" and isinstance(value, int):
            value &= ~0x780  # the assembler's note of how a hint was spelt
        if (
            slot.name.endswith("_modifiers")
            and isinstance(value, int)
            and ours.opcode.is_packed
            and ours.opcode.is_vop3p
        ):
            value |= 8 * (ours.opcode.index_of("op_sel_hi") is None or ours.opcode.is_wmma)  # as in MIR
        if slot.name.endswith("_modifiers") and isinstance(value, int) and "_t16" in ours.opcode.name:
            value &= ~12 | int(ours.operands[place])  # type: ignore[arg-type]  # `.h`, said again
        if not _agrees(ours.operands[place], value, slot):
            yield f"{slot.name} of {ours.opcode.name}: {_plain(ours.operands[place])}, not {value}"


def _differences_from_mir(ours: AsmInstruction, theirs: Expected, target: Target) -> Iterator[str]:
    # MIR may set these where the processor has no such bits.
    unwritten = ["swz", *["vm"] * ((target.generation or 0) >= 11), *["cpol"] * (ours.text == "buffer_wbl2")]
    for slot, mine, value in zip(ours.opcode.operands, ours.operands, theirs.operands, strict=False):
        if not _agrees(mine, value, slot) and slot.name not in (*_REPEATS, *unwritten):
            yield f"{slot.name} of {ours.opcode.name}: {_plain(mine)}, not {value}"


def _plain(value: Value) -> object:
    return value.name if isinstance(value, Register) else value


def _agrees(mine: Value, value: int | str | None, slot: OperandInfo) -> bool:
    if mine is None or value is None:
        return mine is None or not isinstance(mine, Register)
    if isinstance(mine, Register):
        return _ENCODED_REGISTER.sub("", mine.name) == _ENCODED_REGISTER.sub("", str(value))
    if not isinstance(mine, int) or not isinstance(value, int):
        return False
    if slot.name in (
        "vm",
        "compr",
        "unorm",
        "da",
        "r128",
        "a16",
        "d16",
        "gds",
        "clamp",
        "bound_ctrl",
        "high",
    ):
        return bool(mine) == bool(value)
    is_short = slot.name == "simm16" or (slot.name == "offset" and value < 0)
    bits = 16 if is_short else 32 if "v" in slot.value_type else int(slot.value_type[-2:] or 32)
    return (mine - value) % (1 << bits) == 0


def _mir_instructions(mir: str) -> list[Expected]:
    found = []
    for body in re.findall(r"^body: +\|\n(.*?)^\.\.\.", mir, re.DOTALL | re.MULTILINE):
        for results, name, rest in _MIR.findall(body):
            if (known := opcode(name)) and not known.is_meta and name not in ("BUNDLE", "INLINEASM"):
                words = [word.strip() for word in f"{results},{rest}".split(",") if word.strip()]
                values = map(_MIR_VALUE.search, words)
                found.append(Expected(known, [v and (v[1] or int(v[2])) for v in values]))
    return found


def check(path: Path) -> Tally:
    """Under one of the file's configurations, chosen by its name."""
    tally = Tally(Counter(), [])
    configurations = [each for each in corpus.amdgcn_configurations(path) if each.target.processor]
    if not configurations:
        return tally
    chosen = random.Random(path.name).choice(configurations)
    target = chosen.target
    assembly = corpus.compiled(path, chosen, "-filetype=asm", "")
    mir = corpus.compiled(path, chosen, "-stop-after=stack-frame-layout", "")
    if not (assembly and mir):
        return tally

    def note(outcome: str, line: str, problems: Sequence[str] = ()) -> None:
        tally.counts[outcome] += 1
        tally.differences.extend(
            (f"{outcome}: {each}", f"{path.name} {target.cpu}: {line}") for each in problems
        )

    lines = instruction_lines(assembly)
    distinct = list(dict.fromkeys(lines))
    for line, theirs in zip(distinct, assembled(distinct, target), strict=True):
        ours = read_instruction(line, target)
        if theirs is None:
            note("llvm-mc refuses", line)
        elif not isinstance(ours, AsmInstruction):
            note("not read", line, [ours.message])
        else:
            problems = list(differences_from_assembler(ours, theirs))
            note("differs from llvm-mc" if problems else "agrees with llvm-mc", line, problems)
    if not tally.counts["llvm-mc refuses"]:
        for function in corpus.assembly_functions(_INLINE.sub("", assembly), target.cpu, target.mattr):
            problems = [each.message for each in function.problems + function.gaps]
            note("functions with a problem" if problems else "functions read whole", function.name, problems)
    read = [each for line in lines if isinstance(each := read_instruction(line, target), AsmInstruction)]
    for ours, theirs in _paired(read, _mir_instructions(mir)):
        if _LOWERED.fullmatch(theirs.opcode.name):
            note("lowered by the printer", ours.text)
        elif _UNSAID.sub("", ours.opcode.name) != _UNSAID.sub("", theirs.opcode.name):
            note("another opcode in MIR", ours.text, [f"{ours.opcode.name}, not {theirs.opcode.name}"])
        else:
            problems = list(_differences_from_mir(ours, theirs, target))
            note("differs from MIR" if problems else "agrees with MIR", ours.text, problems)
    return tally


def _paired(
    read: Sequence[AsmInstruction], mir: Sequence[Expected]
) -> Iterator[tuple[AsmInstruction, Expected]]:
    """By opcode, a stretch at a time. What the printer adds or expands has no partner."""
    first = second = 0
    while first < len(read) and second < len(mir):
        ours, theirs = read[first : first + 200], mir[second : second + 200]
        names = [[_UNSAID.sub("", each.opcode.name) for each in side] for side in (ours, theirs)]
        steps = SequenceMatcher(None, *names, autojunk=False).get_opcodes()
        for _, a, a_end, b, b_end in steps[:-1] if len(steps) > 1 and steps[-1][0] != "equal" else steps:
            if a_end - a == b_end - b:
                yield from zip(ours[a:a_end], theirs[b:b_end], strict=True)
        first, second = first + a_end, second + b_end


def check_all(paths: Sequence[Path]) -> Tally:
    tallies = corpus.in_parallel(check, paths)
    return Tally(
        sum((each.counts for each in tallies), Counter()), [d for each in tallies for d in each.differences]
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--sample", type=int, help="this many files, drawn with a fixed seed")
    options = parser.parse_args()
    paths = corpus.codegen_tests(options.corpus)
    counts, differences = check_all(corpus.sample(paths, options.sample))
    kinds: dict[str, list[str]] = {}
    for kind, example in differences:
        kinds.setdefault(re.sub(r"(?<=[ r])-?\d+|(?<=[A-Z0-9]{4}_)\w+", "N", kind), []).append(
            f"{kind} in {example}"
        )
    for _, examples in sorted(kinds.items()):
        print(f"{len(examples):6} {examples[0]}")
    for outcome, count in sorted(counts.items()):
        print(f"{outcome}: {count:,}")


if __name__ == "__main__":
    main()
