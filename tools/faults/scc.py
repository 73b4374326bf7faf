"""Puts a write of SCC just above an instruction that reads it.

llc's verifier is the judge: with the new write marked dead, it must find SCC undefined at the reader.
"""

import random
from collections.abc import Iterator

from amdgpu_ls.llvm.invoke import target_flags
from amdgpu_ls.model.context import is_mir
from amdgpu_ls.workspace.documents.document import Document
from tools.corpus import run
from tools.faults import Fault, Kind, machine_functions, with_line

_DEAD_WRITE = "$sgpr32 = S_ADD_I32 undef $sgpr32, 16, implicit-def dead $scc"
_WRITES = (
    'INLINEASM &"s_lshl_b32 m0, m0, 2", 1',
    "$exec_lo = S_WQM_B32 $exec_lo, implicit-def $scc",
    "$m0 = S_LSHR_B32 undef $m0, 6, implicit-def $scc",
    _DEAD_WRITE,
)


def clobber(document: Document, rng: random.Random) -> Iterator[Fault]:
    sections = [each for each in machine_functions(document) if "$scc" in "".join(each.lines)]
    for section in rng.sample(sections, len(sections)):
        context = document.context(section)
        assert is_mir(context)
        readers = [
            each
            for each in context.function.instructions
            if "scc" in each.opcode.implicit_uses and not each.bundle
        ]
        if not readers:
            continue
        line = section.file_line(rng.choice(readers).line)
        reader, write = document.buffer.lines[line], rng.choice(_WRITES)
        alone = [
            *section.lines[: line - section.start],
            f"    {_DEAD_WRITE}",
            *section.lines[line - section.start :],
        ]
        if _is_undefined(_with_module(document, alone), target_flags(context.configuration)):
            text = with_line(document, line, f"    {write}\n{reader}")
            yield Fault(section.name, text, f"line {line + 1}: {write} above {reader.strip()}")


def _with_module(document: Document, function: list[str]) -> str:
    return "\n".join([*document.buffer.lines[: machine_functions(document)[0].start], *function, ""])


def _is_undefined(text: str, flags: list[str]) -> bool:
    errors = run(["llc-22", "-x", "mir", *flags, "-run-pass=none", "-o", "-"], text).errors
    return any(
        record.startswith(" Using an undefined physical register") and record.count("$scc") > 1
        for record in errors.split("*** Bad machine code:")
    )


KINDS = [Kind("clobber-scc", ("scc-clobbered",), clobber)]
