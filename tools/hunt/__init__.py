"""Looks for miscompiles: runs generated programs before and after llc, as the audit does."""

import re
from collections.abc import Iterator, Sequence
from random import Random
from typing import NamedTuple

from amdgpu_ls.audit.bisection import guilty_pass
from amdgpu_ls.audit.compiling import compile_all
from amdgpu_ls.audit.llc_invocation import recipe_for
from amdgpu_ls.audit.sides import sides_of
from amdgpu_ls.audit.states import Input
from amdgpu_ls.isa.target import make_target
from amdgpu_ls.llvm.inputs.snapshot import Snapshot
from amdgpu_ls.llvm.programs.failures import TroubleError
from amdgpu_ls.llvm.programs.toolchain import Llvm
from amdgpu_ls.simulator.comparison.explanation import explained
from amdgpu_ls.simulator.comparison.search import Witness, compare
from amdgpu_ls.simulator.comparison.verdict import DIFFERS
from amdgpu_ls.simulator.sides import Sides
from amdgpu_ls.workspace.commands.comparing import comparisons
from tools.corpus import opened
from tools.programs import KINDS, PORTABLE, Function, functions, module

NOT_COMPILED = "not compiled"
PROCESSORS = (
    "gfx900",
    "gfx906",
    "gfx90a",
    "gfx942",
    "gfx950",
    "gfx1010",
    "gfx1030",
    "gfx1100",
    "gfx1151",
    "gfx1200",
)

_Judged = tuple[str, str, str]
"""A function's name, its verdict and the cause."""


class Batch(NamedTuple):
    """Functions for one run of llc."""

    kind: str
    seed: str
    cpu: str
    mattr: str
    flags: tuple[str, ...]

    @classmethod
    def drawn(cls, seed: str, kinds: Sequence[str] = (), processors: Sequence[str] = ()) -> "Batch":
        rng = Random(seed)
        kind, cpu = rng.choice(kinds or list(KINDS)), rng.choice(processors or PROCESSORS)
        if KINDS[kind].convention == "amdgpu_ps" and not make_target("amdgcn", cpu).has(
            "extended-image-insts"
        ):
            cpu = rng.choice(("gfx900", "gfx1030", "gfx1100", "gfx1200"))
        generation, features = make_target("amdgcn", cpu).generation or 0, []
        if generation >= 10 and not cpu.startswith("gfx125") and rng.random() < 0.3:
            features.append("+wavefrontsize64")
        if generation >= 11:
            features.append(rng.choice("+-") + "real-true16")
        if generation < 12 and rng.random() < 0.15:
            features.append("+enable-flat-scratch")
        flags = [rng.choice(("-O0", "-O1", *["-O2", "-O3"] * 3))]
        if rng.random() < 0.35:
            flags += ["-global-isel", "-global-isel-abort=0"]
        if kind not in PORTABLE and rng.random() < 0.15:  # for what `opt` knows of the intrinsics
            flags = ["-S", "-O2"]
        return cls(kind, seed, cpu, ",".join(features), tuple(flags))

    @property
    def tool(self) -> str:
        return "opt" if "-S" in self.flags else "llc"

    @property
    def command(self) -> str:
        system = "amdpal" if KINDS[self.kind].convention == "amdgpu_ps" else "amdhsa"
        features = [f"-mattr={self.mattr}"] if self.mattr else []
        return " ".join(
            [f"{self.tool} -mtriple=amdgcn-amd-{system} -mcpu={self.cpu}", *features, *self.flags]
        )

    def file(self, members: Sequence[Function]) -> str:
        return f"; RUN: {self.command} %s -o -\n{module(members)}"


class Result(NamedTuple):
    verdict: str
    cause: str
    """What the results that are alike have in common."""
    file: str
    """The function alone, with its RUN line."""


def results(batch: Batch, count: int, llvm: Llvm, *, blames: bool = True) -> Iterator[Result]:
    members = functions(batch.kind, batch.seed, count, make_target("amdgcn", batch.cpu, batch.mattr))
    text, left = batch.file(members), {each.name: each for each in members}
    try:
        for name, verdict, cause in (
            _optimised(batch, text, llvm) if batch.tool == "opt" else _compiled(text, [*left], llvm, blames)
        ):
            if name in left:
                yield Result(verdict, cause, batch.file([left.pop(name)]))
    except TroubleError as error:
        yield from (Result(NOT_COMPILED, str(error), batch.file([each])) for each in left.values())


def _optimised(batch: Batch, text: str, llvm: Llvm) -> Iterator[_Judged]:
    outcome = llvm.run("opt", batch.command.split()[1:], text)
    if not outcome.ok:
        raise TroubleError("`opt` fails")
    for found in comparisons(
        opened(text, "a.ll"), opened(f"; RUN: {batch.command} %s\n{outcome.stdout}", "b.ll")
    ):
        yield found.function, found.verdict, "opt" if found.verdict == DIFFERS else found.reason


def _compiled(text: str, names: Sequence[str], llvm: Llvm, blames: bool) -> Iterator[_Judged]:
    document = opened(text, "programs.ll")
    snapshot = Snapshot(document.source)
    recipe = recipe_for(llvm, document.configuration, snapshot.language)
    assert recipe
    for source, _, failure, status in compile_all(recipe, snapshot, names):
        if failure or status or not (sides := sides_of(source)):
            yield source.name, NOT_COMPILED, failure.message.split("\n")[0] if failure else status
        elif (verdict := compare(sides)).witness and blames:
            yield source.name, DIFFERS, _cause(source, sides, verdict.witness)
        else:
            yield source.name, verdict.kind, verdict.reason


def _cause(source: Input, sides: Sides, witness: Witness) -> str:
    """The guilty pass, and the operation whose value is the first to be wrong."""
    witness, _, start, *_ = explained(sides, witness, source.names)
    line = source.context.function.lines[start.line] if start else ""
    operation = re.search(r"@(llvm[a-z.]+)\.|= (\w+)\b(?!.*@llvm)", line)
    place = operation[operation.lastindex or 0] if operation else "a store or a return"
    return f"{guilty_pass(source, witness).name}, at {place}"
