"""Fuzzes the parsers, rules and editor features with atheris (`pip install atheris`). It is not part of CI.

    nice python -m tools.fuzz mir OUT -max_total_time=180

The targets are `ir`, `mir`, `asm`, `dump` and `script` (RUN and CHECK lines). Further flags are libFuzzer's.
An exception, an `internal-error`, a place outside the file or a slow input is a crash: the first input of
each kind is saved in OUT, and the run goes on.
"""

import logging
import os
import random
import re
import sys
import time
import traceback
from collections.abc import Callable
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["amdgpu_ls"]):
    from amdgpu_ls.ide.hints import hints
    from amdgpu_ls.ide.hovers import hover
    from amdgpu_ls.ide.outline import outline
    from amdgpu_ls.passes.registry import NotApplicable, built_in_passes
    from amdgpu_ls.rules.rule import all_rules
    from amdgpu_ls.syntax.section import Language
    from amdgpu_ls.text.buffer import edited
    from amdgpu_ls.text.span import Position
    from amdgpu_ls.workspace.documents.document import Document
    from amdgpu_ls.workspace.files.reading import document_class
    from amdgpu_ls.workspace.settings import Settings
    from tools.corpus import final_assembly

    all_rules()
    built_in_passes()

_TESTS = Path(__file__).parents[1] / "tests"
_LANGUAGES = {
    "ir": Language.IR,
    "mir": Language.MIR,
    "asm": Language.ASM,
    "dump": Language.DUMP,
    "script": Language.IR,
}
_LONGEST_INPUT = 6000
_SLOW_SECONDS = 2.0
_WORD = re.compile(r'[-\w.%$@!#]+|"[^"\n]*"|\S')
_ODD_WORDS = ["", "-1", "0", "64", "4294967296", "9" * 5000, "²", "undef", "$noreg", "$exec", "%bb.0", "\n"]
_SCRIPT = r"""; DEFINE: %{llc} = llc -mtriple=amdgcn-amd-amdhsa -mattr=+wavefrontsize64
; RUN: %if asserts %{ not %} %else %{ env A=1 %} %{llc} -mcpu=gfx1100 -start-after=greedy,1 < %s 2>&1 \
; RUN:   | FileCheck -check-prefixes=GCN,NEW "%s" && sed 's/a/b/' %s | opt -passes='function(sroa)' -S
; XFAIL: *
; GCN-LABEL: {{^}}f:
; NEW-COUNT-2: v_mov [[A:v[0-9]+]] ; amdgpu-ls: ignore[dead-check]
define void @f() {
  ret void
}
"""


def seeds(target: str) -> list[str]:
    """The cases and the rules' examples. For assembly, what llc makes of the cases."""
    if target == "script":
        return [_SCRIPT]
    if target == "dump":
        return [_as_dump(text) for text in seeds("mir") + seeds("ir")]
    if target == "asm":
        compiled = filter(None, map(final_assembly, sorted(_TESTS.rglob("*.ll"))))
        return [text[:_LONGEST_INPUT] for text in compiled]
    suffix, tag = (".mir", "mir") if target == "mir" else (".ll", "llvm")
    texts = [path.read_text("utf-8") for path in sorted(_TESTS.rglob(f"*{suffix}"))]
    manual = "".join(rule.documentation for rule in all_rules().values())
    texts += re.findall(rf"```{tag}\n(.*?)```", manual, re.DOTALL)
    return [text[:_LONGEST_INPUT] for text in texts]


def _as_dump(text: str) -> str:
    if body := re.search(r"\nbody: *\|\n(.*?)(?:\n\.\.\.|\Z)", text, re.DOTALL):
        text = f"# Machine code for function f: NoPHIs\n{body[1]}\n# End machine code for function f.\n"
    return "".join(f"# *** IR Dump After A Pass ({name}) ***:\n{text}" for name in ("si-wqm", "greedy"))


def exercise(text: str, language: Language) -> None:
    document = document_class(language)(
        "fuzz", text, language, Settings(llvm="none"), every_configuration=True
    )
    document.check()
    for found in document.diagnostics():
        for span in (found.span, *(other.span for other in found.related)):
            assert 0 <= span.line <= span.end_line < len(document.buffer.lines), found.code
        if found.fix:
            edited(text, found.fix_edits())
    _browse(document, random.Random(text))


def _browse(document: Document, chance: random.Random) -> None:
    list(outline(document.source.sections))
    for section in document.source.functions():
        context = document.context(section)
        list(hints(context, range(len(section.code.lines)), {}))
        for each in (
            built_in_passes().values() if document.source.language in (Language.IR, Language.MIR) else ()
        ):
            try:
                each.run(context).edits(section)
            except NotApplicable:
                continue
    for line in chance.choices(range(len(document.buffer.lines)), k=3):
        hover(document.cursor(Position(line, chance.randint(0, len(document.buffer.lines[line])))))


def mutator(texts: list[str]) -> Callable[[bytes, int, int], bytes]:
    """Changing bytes seldom gets past the grammar, so most changes swap a word or a line for another."""
    all_lines = [line for text in texts for line in text.split("\n")]
    all_words = sorted(set(_WORD.findall("\n".join(texts))))

    def mutate(data: bytes, most: int, seed: int) -> bytes:
        chance, text = random.Random(seed), data.decode(errors="replace")
        words, lines = list(_WORD.finditer(text)), text.split("\n")
        kind, row = chance.randrange(8), chance.randrange(len(lines))
        if kind == 0 or not words:
            return bytes(atheris.Mutate(data, most))
        if kind < 4:
            lines[row : row + chance.randrange(2)] = chance.choice(
                [[], [chance.choice(lines)], [chance.choice(all_lines)]]
            )
            return "\n".join(lines).encode()[:most]
        old = chance.choice(words)
        new = chance.choice(chance.choice([all_words, _ODD_WORDS, [word[0] for word in words]]))
        return (text[: old.start()] + new + text[old.end() :]).encode()[:most]

    return mutate


class _Raise(logging.Handler):
    """A rule's bug is logged and becomes a diagnostic. Here it is to stop the input."""

    def emit(self, record: logging.LogRecord) -> None:
        if record.exc_info and record.exc_info[1]:
            raise record.exc_info[1]


def main(target: str, folder: Path, flags: list[str]) -> None:
    texts, language = seeds(target), _LANGUAGES[target]
    (corpus := folder / f"corpus-{target}").mkdir(parents=True, exist_ok=True)
    logging.getLogger().addHandler(_Raise())
    for number, text in enumerate(texts):
        exercise(text, language)  # loads the tables, which is no slow input
        (corpus / str(number)).write_text(text, "utf-8")
    kinds: set[str] = set()

    def attempt(data: bytes) -> None:
        started = time.process_time()
        try:
            exercise(data.decode(errors="replace"), language)
            if time.process_time() - started > _SLOW_SECONDS:
                raise TimeoutError
        except Exception as error:
            frame = traceback.extract_tb(error.__traceback__)[-1]
            kind = f"{target}-{type(error).__name__}-{Path(frame.filename).stem}-{frame.lineno}"
            if kind not in kinds:
                kinds.add(kind)
                (folder / f"{kind}.input").write_bytes(data)
                (folder / f"{kind}.txt").write_text(traceback.format_exc(), "utf-8")
                print(f"crash: {folder / kind}.txt", flush=True)

    limits = [f"-max_len={2 * _LONGEST_INPUT}", "-timeout=60", f"-artifact_prefix={folder}{os.sep}"]
    atheris.Setup([sys.argv[0], *limits, *flags, str(corpus)], attempt, custom_mutator=mutator(texts))
    atheris.Fuzz()


if __name__ == "__main__":
    if len(sys.argv) < 3 or sys.argv[1] not in _LANGUAGES:
        sys.exit(__doc__)
    main(sys.argv[1], Path(sys.argv[2]), sys.argv[3:])
