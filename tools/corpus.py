"""A folder of LLVM's own tests, and what llc 22 makes of them. Its answers are cached on disk."""

import json
import os
import random
import re
import subprocess
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple, TypeVar

from amdgpu_ls.llvm.invoke import target_flags
from amdgpu_ls.model.configuration import Configuration
from amdgpu_ls.model.context import is_assembly
from amdgpu_ls.readers.assembly.function import AsmFunction
from amdgpu_ls.syntax.section import Language
from amdgpu_ls.syntax.source import language_of
from amdgpu_ls.workspace.documents.assembly_document import AssemblyDocument
from amdgpu_ls.workspace.documents.document import Document
from amdgpu_ls.workspace.files.reading import document_class
from amdgpu_ls.workspace.settings import Settings

BEFORE_WAITS = "-stop-before=si-insert-waitcnts"

_CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "amdgpu-ls-corpus"
_KEPT_FLAGS = re.compile(r"-(O\d|global-isel(=\w+)?|new-reg-bank-select|amdgpu-enable-vopd=\w+)")
_IMPLICIT_VCC_LO = re.compile(r"(implicit(?:-def)? (?:\w+ )*)\$vcc_lo\b")
_RUN_LINE = re.compile(r"\A# RUN:.*")
# The later the stop, the more the code looks like final code, so the last comes up most.
_EARLY_STOPS = (
    *("-stop-after=finalize-isel", "-stop-after=si-fix-vgpr-copies", "-stop-after=prologepilog"),
    *("-stop-after=postrapseudos", "-stop-before=si-memory-legalizer"),
    *[BEFORE_WAITS] * 5,
)
_LEAST_SECONDS, _BYTES_A_SECOND = 20, 10_000
"""An old llc never ends on some small tests."""

Item = TypeVar("Item")
Result = TypeVar("Result")


class Outcome(NamedTuple):
    status: int
    output: str
    errors: str


class Validity(NamedTuple):
    reads: bool
    verifies: bool


def files_in(corpus: Path) -> list[Path]:
    return sorted(path for path in corpus.rglob("*") if path.suffix in (".ll", ".mir"))


def codegen_tests(corpus: Path) -> list[Path]:
    return sorted((corpus / "CodeGen" / "AMDGPU").rglob("*.ll"))


def sample(paths: Sequence[Path], count: int | None, seed: int = 0) -> list[Path]:
    """With no count, all of them."""
    return random.Random(seed).sample(paths, min(count or len(paths), len(paths)))


def text_of(path: Path) -> str:
    return path.read_text("utf-8", "replace")


def opened(text: str, name: str = "") -> Document:
    """Not yet checked, and with no LLVM."""
    language = language_of(name, text)
    return document_class(language)(name, text, language, Settings(llvm="none"), every_configuration=True)


def assembly_functions(text: str, cpu: str | None = None, mattr: str = "") -> list[AsmFunction]:
    document = AssemblyDocument("", text, Language.ASM, Settings(llvm="none", mcpu=cpu or "", mattr=mattr))
    return [each.function for each in map(document.context, document.source.functions()) if is_assembly(each)]


def validity(path: Path) -> Validity:
    """For MIR, on the target of the first RUN line."""
    text = text_of(path)
    if path.suffix == ".ll":
        status, _, errors = run(["llvm-as-22", "-disable-auto-upgrade-debug-info", "-disable-output"], text)
        return Validity(not status or not re.search(r":\d+:\d+: error", errors), not status)
    flags = target_flags(opened(text, path.name).configurations[0])
    status, _, errors = run(["llc-22", "-x=mir", *flags, "-run-pass=none", f"-o={os.devnull}"], text)
    return Validity(not status or "Bad machine code" in errors, not status)


def amdgcn_configurations(path: Path) -> list[Configuration]:
    found = opened(text_of(path), path.name).configurations
    return [
        each for each in found if each.target.is_amdgcn and each.tool == "llc" and not each.expects_failure
    ]


def compiled(path: Path, configuration: Configuration, stop: str, resume: str) -> str | None:
    """llc's MIR at `stop`, as a file whose RUN line has `resume`. None if llc fails."""
    target = target_flags(configuration)
    flags = [flag for flag in configuration.flags if _KEPT_FLAGS.fullmatch(flag)]
    status, output, _ = run(["llc-22", *target, *flags, stop, "-o=-"], text_of(path))
    if status:
        return None
    return f"# RUN: llc {' '.join(target)} {resume} %s -o -\n" + readable(output)


def readable(mir: str) -> str:
    """llc reads its own wave32 output only with this spelling."""
    return _IMPLICIT_VCC_LO.sub(r"\1$vcc", mir)


def final_mir(path: Path, stop: str = "-stop-after=stack-frame-layout") -> str | None:
    """Under one of the file's configurations, chosen by its name. GFX9 and later come first."""
    found = amdgcn_configurations(path)
    found = [each for each in found if (each.target.generation or 0) >= 9] or found
    if not found:
        return None
    chosen = random.Random(path.name).choice(found)
    return compiled(path, chosen, stop, "-start-after=branch-relaxation")


def final_assembly(path: Path) -> str | None:
    """What llc prints under one of the file's configurations that names a processor, chosen by its name."""
    found = [each for each in amdgcn_configurations(path) if each.target.processor]
    if not found:
        return None
    chosen = random.Random(path.name).choice(found)
    flags = [flag for flag in chosen.flags if _KEPT_FLAGS.fullmatch(flag)]
    status, output, _ = run(["llc-22", *target_flags(chosen), *flags, "-o=-"], text_of(path))
    return None if status else output


def printed(mir: str) -> str | None:
    """The assembly for a text from `final_mir`."""
    flags = target_flags(opened(mir).configuration)
    status, output, _ = run(["llc-22", "-x=mir", *flags, "-start-after=branch-relaxation", "-o=-"], mir)
    return None if status else output


def early_mir(path: Path, llc: str = "llc-22") -> str | None:
    """llc's MIR from before its wait pass, as llc prints it. The file's name chooses how it is compiled."""
    found = amdgcn_configurations(path)
    if not found:
        return None
    chance = random.Random(f"{path.name} {llc}")
    flags = [*target_flags(chance.choice(found)), f"-O{chance.choice('00123')}"]
    flags += chance.choice([[], [], ["-global-isel", "-global-isel-abort=2"]])
    status, output, _ = run([llc, *flags, chance.choice(_EARLY_STOPS), "-o=-"], text_of(path))
    return None if status else output


def without_run_line(mir: str) -> str:
    """As llc printed it, with every line where it was."""
    return _RUN_LINE.sub("", mir, count=1)


def in_parallel(work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    with ProcessPoolExecutor() as pool:
        return list(pool.map(work, items, chunksize=4))


def use_cache(folder: Path) -> None:
    global _CACHE
    _CACHE = folder


def run(command: Sequence[str], text: str) -> Outcome:
    entry = _CACHE / sha256(json.dumps([_version(command[0]), command, text]).encode()).hexdigest()
    if not entry.exists():
        _CACHE.mkdir(parents=True, exist_ok=True)
        partial = entry.with_suffix(f".{os.getpid()}")
        partial.write_text(json.dumps(run_uncached(command, text)))
        partial.replace(entry)
    return Outcome(*json.loads(entry.read_text()))


def run_uncached(command: Sequence[str], text: str) -> Outcome:
    environment = {**os.environ, "LLVM_DISABLE_SYMBOLIZATION": "1"}
    seconds = _LEAST_SECONDS + len(text) / _BYTES_A_SECOND
    try:
        done = subprocess.run(
            command, input=text.encode(), capture_output=True, timeout=seconds, env=environment
        )
    except subprocess.TimeoutExpired:
        return Outcome(1, "", "timed out")
    return Outcome(
        done.returncode, done.stdout.decode(errors="replace"), done.stderr.decode(errors="replace")
    )


@cache
def _version(program: str) -> str:
    return run_uncached([program, "--version"], "").output
