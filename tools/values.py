"""Runs LLVM's tests before and after llc, as the audit does, and counts the verdicts and their reasons.

python -m tools.values CORPUS --sample 60 --match 'llvm.amdgcn.perm'
"""

import argparse
import json
import logging
import math
import random
import re
import shlex
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import takewhile
from pathlib import Path
from typing import Any, NamedTuple

from amdgpu_ls.audit.auditor import compilable
from amdgpu_ls.audit.batching import batches
from amdgpu_ls.audit.compiling import Compiled, compile_all
from amdgpu_ls.audit.llc_invocation import Recipe, recipe_for
from amdgpu_ls.audit.sides import sides_of
from amdgpu_ls.audit.values import NOT_IN_OUTPUT
from amdgpu_ls.gc_tuning import bulk_work
from amdgpu_ls.llvm.inputs.snapshot import Snapshot
from amdgpu_ls.llvm.invoke import target_flags
from amdgpu_ls.llvm.programs.discovery import choose_llvm
from amdgpu_ls.llvm.programs.failures import TroubleError
from amdgpu_ls.llvm.programs.process import Ending, Limits, Outcome
from amdgpu_ls.llvm.programs.toolchain import Llvm, Tool
from amdgpu_ls.model.configuration import target_for
from amdgpu_ls.rules.wrong_value import RULE
from amdgpu_ls.simulator.comparison.explanation import explained
from amdgpu_ls.simulator.comparison.search import compare
from amdgpu_ls.simulator.comparison.verdict import DIFFERS, SAME, UNKNOWN
from amdgpu_ls.syntax.section import Language
from tools.corpus import files_in, in_parallel, opened, run, text_of, use_cache
from tools.rates import Alarm, is_true, name_in_list

_FIRST_GENERATION = 9
_NAMES = re.compile(r"`[%@$][^`]*`|(?<![\w.])\d[\d,]*\b")


class Result(NamedTuple):
    file: str
    function: str
    command: str
    verdict: str
    reason: str
    seconds: float

    @property
    def is_known(self) -> bool:
        """As a fault of LLVM, or of the test."""
        return is_true(Alarm(name_in_list(Path(self.file)), RULE.code, self.function))


@dataclass(frozen=True)
class _Cached(Llvm):
    def run(self, tool: Tool, flags: Sequence[str], text: str = "", **limits: Any) -> Outcome:
        status, output, errors = run([str(self.path), *flags], text)
        return Outcome(Ending.CRASHED if status < 0 else Ending.EXITED, abs(status), output, errors, Limits())


def results_of(path: Path, options: argparse.Namespace) -> list[Result]:
    if options.cache:
        use_cache(options.cache)
    with bulk_work():
        try:
            return [result for each in _compiled(path, options) if (result := _result(path, each, options))]
        except TroubleError:
            return []


def _compiled(path: Path, options: argparse.Namespace) -> Iterator[Compiled]:
    document, chance = opened(text_of(path), path.name), random.Random(f"{path.name} {options.seed}")
    snapshot, llvm = Snapshot(document.source), choose_llvm(options.llvm, Language.MIR)
    assert llvm, "there is no llc"

    def is_wanted(recipe: Recipe, name: str) -> bool:
        target = target_for(recipe.configuration, snapshot.module.function_attributes(name))
        text = "\n".join([name, *snapshot.functions[name][-1].section.code.lines])
        is_chosen = re.search(options.match, text) and re.search(options.mcpu, target.cpu or "")
        return bool(is_chosen) and (target.generation or 0) >= _FIRST_GENERATION

    work = []
    for configuration in (each for each in document.configurations if not each.expects_failure):
        if recipe := recipe_for(_Cached(**vars(llvm)), configuration, snapshot.language):
            names = compilable(snapshot, [*snapshot.functions], recipe.configuration, needs_processor=True)
            if names := [name for name in names if is_wanted(recipe, name)]:
                work.append((_adjusted(recipe, options), names))
    for recipe, names in work if options.all_configurations or not work else [chance.choice(work)]:
        chosen = set(chance.sample(names, min(options.functions or len(names), len(names))))
        for batch in batches(snapshot, [name for name in names if name in chosen]):
            yield from compile_all(recipe, snapshot, batch)


def _adjusted(recipe: Recipe, options: argparse.Namespace) -> Recipe:
    flags = (*recipe.configuration.flags, *options.flags.split())
    recipe = replace(recipe, configuration=replace(recipe.configuration, flags=flags))
    return recipe.stopping(f"-stop-after={options.stop}") if options.stop and not recipe.listed else recipe


def _result(path: Path, compiled: Compiled, options: argparse.Namespace) -> Result | None:
    """None for a function that does not compile."""
    source, start = compiled.source, time.process_time()
    if compiled.failure or compiled.status:
        return None
    if not (sides := sides_of(source)):
        return Result(str(path), source.name, "", UNKNOWN, NOT_IN_OUTPUT, 0) if compiled.states else None
    if not re.search(options.match_output, "\n".join(sides.after.context.function.lines)):
        return None
    recipe = source.compilation.recipe
    flags = [
        each for each in recipe.configuration.flags if not each.startswith(("-verify-", "-run-pass", "-st"))
    ]
    words = [*target_flags(recipe.configuration), *flags, *recipe.passes]
    verdict = compare(sides, options.rounds)
    reason, seconds = verdict.reason, time.process_time() - start
    if verdict.witness:
        example = explained(sides, verdict.witness).example
        reason = "\n    ".join([example.summary, *example.details])
    if options.keep and verdict.kind != SAME:
        stem = options.keep / re.sub(r"[^\w.-]", "_", f"{path.stem}.{source.name}")[:200]
        mark = ";" if path.suffix != ".mir" else "#"
        text = re.sub(r"\n{3,}", "\n\n", source.compilation.excerpt.text)
        stem.parent.mkdir(parents=True, exist_ok=True)
        Path(f"{stem}{path.suffix}").write_text(f"{mark} RUN: llc {shlex.join(words)} %s\n{text}")
        Path(f"{stem}.out.{'mir' if recipe.prints_mir else 's'}").write_text(source.compilation.output)
    return Result(str(path), source.name, shlex.join(words), verdict.kind, reason, seconds)


def report(results: Sequence[Result], most: int) -> Iterator[str]:
    for each in results:
        if each.verdict == DIFFERS and not each.is_known:
            yield f"DIFFERS {each.file} @{each.function} ({each.command})\n    {each.reason}"
    reasons: dict[str, list[Result]] = {}
    for each in results:
        if each.verdict == UNKNOWN:
            reasons.setdefault(_NAMES.sub("_", each.reason), []).append(each)
    for reason, group in sorted(reasons.items(), key=lambda each: -len(each[1]))[:most]:
        yield f"{len(group):6} {reason}  [{Path(group[0].file).name} @{group[0].function}]"
    known = sum(each.verdict == DIFFERS and each.is_known for each in results)
    counts, total = Counter(each.verdict for each in results), max(len(results), 1)
    yield (
        f"{len(results)} functions in {len({each.file for each in results})} files: {counts[SAME]} same, "
        f"{counts[DIFFERS]} differ ({known} known to), {counts[UNKNOWN]} unknown; "
        f"{1 - counts[UNKNOWN] / total:.1%} have a verdict; "
        f"{1000 * sum(each.seconds for each in results) / total:.0f} ms each"
    )


def parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    add = parser.add_argument
    add("paths", nargs="+", type=Path, help="files, or folders of them")
    add("--sample", type=int, metavar="N", help="only so many files, by a seeded choice")
    add("--slice", default="0/1", metavar="K/N", help="only every Nth file, from the Kth")
    add("--functions", type=int, default=8, metavar="N", help="at most so many of a file; 0 for all (8)")
    add("--seconds", type=float, default=math.inf, help="with one job, begin no file after so long")
    add("--seed", type=int, default=0)
    add("--files", default="", metavar="REGEX", help="only files whose path has this")
    add("--match", default="", metavar="REGEX", help="only functions whose name or code has this")
    add("--match-output", default="", metavar="REGEX", help="the same for what they compile to")
    add("--mcpu", default="", metavar="REGEX", help="only RUN lines for such a processor")
    add("--all-configurations", action="store_true", help="every RUN line, not one for each file")
    add("--flags", default="", help="more for llc, as in --flags='-O0 -global-isel'")
    add("--stop", metavar="PASS", help="compare with the MIR after this pass")
    add("--llvm", default="auto", help="a folder with llc, or llc itself")
    add("--rounds", type=int, default=1)
    add("--cache", type=Path, metavar="DIR", help="for llc's answers (~/.cache/amdgpu-ls-corpus)")
    add("--keep", type=Path, metavar="DIR", help="save both sides of all that is not `same`")
    add("--json", type=Path, metavar="FILE", help="also write each result there, one a line")
    add("--reasons", type=int, default=25, metavar="N", help="how many reasons for `unknown` to list")
    add("--tracebacks", action="store_true", help="of the simulator's own bugs")
    add("--jobs", type=int, default=1, help="more than 1 takes all cores")
    return parser


def survey(options: argparse.Namespace) -> list[Result]:
    files = [each for path in options.paths for each in (files_in(path) if path.is_dir() else [path])]
    files = [each for each in files if re.search(options.files, str(each))]
    random.Random(options.seed).shuffle(files)
    first, step = map(int, options.slice.split("/"))
    wanted = (each for each in files[first::step] if _may_match(text_of(each), options.match))
    chosen = [each for each, _ in zip(wanted, range(options.sample or len(files)), strict=False)]
    work = partial(results_of, options=options)
    end = time.monotonic() + options.seconds
    in_time = takewhile(lambda _: time.monotonic() < end, chosen)
    return [each for found in (in_parallel if options.jobs > 1 else map)(work, in_time) for each in found]


def _may_match(text: str, pattern: str) -> bool:
    return bool(re.search(r"gfx(9|1\d)", text) and re.search(pattern, text))


def main() -> None:
    options = parser().parse_args()
    if options.tracebacks:
        logging.basicConfig(level=logging.INFO)
    results = survey(options)
    if options.json:
        options.json.write_text("".join(json.dumps(each._asdict()) + "\n" for each in results))
    print("\n".join(report(results, options.reasons)))


if __name__ == "__main__":
    main()
