"""Source snippets with their answers marked in place: `; expect: CODE` at the end of a line."""

import re
from contextlib import suppress
from textwrap import dedent, indent

from amdgpu_ls.passes.registry import NotApplicable, built_in_passes
from amdgpu_ls.syntax.source import language_of
from amdgpu_ls.text.buffer import edited
from amdgpu_ls.workspace.background.with_llvm import check_without_llvm
from amdgpu_ls.workspace.files.reading import document_class
from amdgpu_ls.workspace.settings import Settings

_MARKER = re.compile(r" *[;#] (expect|expect-compiled|expect-run|needs): ([-\w, ]+)$", re.MULTILINE)


def mir(body, flags="-mcpu=gfx900 -run-pass=none", *, fields="", ir=""):
    """A whole file around one body. The function is `f`, and `bb.0:` may be left out."""
    body = dedent(body).strip("\n")
    if not body.lstrip().startswith("bb."):
        body = "bb.0:\n" + indent(body, "  ")
    module = f"--- |\n{indent(dedent(ir).strip(), '  ')}\n...\n" if ir else ""
    fields = dedent(fields).strip() + "\n" if fields else ""
    run = f"# RUN: llc -mtriple=amdgcn {flags} %s -o -\n"
    return f"{run}{module}---\nname: f\n{fields}body: |\n{indent(body, '  ')}\n...\n"


def ir(text, flags="-mcpu=gfx900"):
    return f"; RUN: llc -mtriple=amdgcn {flags} %s -o -\n{dedent(text).strip()}\n"


def assembly(body, cpu="gfx942"):
    """A whole file around one kernel's code, which is taken for hand-written."""
    return f'.amdgcn_target "amdgcn-amd-amdhsa--{cpu}"\nf:\n{indent(dedent(body).strip(chr(10)), "  ")}\n'


def markers(text, kind="expect"):
    """The (line, word) of each marker of that kind. Lines count from 1. `expect-run` counts as `expect`."""
    return sorted(
        (text.count("\n", 0, found.start()) + 1, word.strip())
        for found in _MARKER.finditer(text)
        if found[1].removesuffix("-run") == kind
        for word in found[2].split(",")
    )


def unmarked(text):
    return _MARKER.sub("", text)


def document(text, **settings):
    """Checked in every configuration, with no LLVM."""
    text = unmarked(text)
    options = Settings(llvm="none", **settings)
    language = language_of("", text)
    opened = document_class(language)("snippet", text, language, options, every_configuration=True)
    check_without_llvm(opened)
    return opened


def alarms(text, **settings):
    return [found for found in document(text, **settings).diagnostics() if found.severity.is_alarm]


def check(text, **settings):
    """The errors and warnings are exactly those marked. Returns them."""
    found = alarms(text, **settings)
    actual = sorted({(each.span.line + 1, each.code) for each in found})
    assert actual == markers(text), "\n".join(f"{d.span.line + 1}: {d.code}: {d.message}" for d in found)
    return found


def fixed(text, code, **settings):
    """The text after the quick fix of the first finding with this code."""
    found = next(each for each in alarms(text, **settings) if each.code == code)
    assert found.fix, f"{code} offers no fix"
    return edited(unmarked(text), found.fix_edits())


def check_fix(before, after, **settings):
    """The marked findings are there, and the fix of the first one gives `after`, markers and all."""
    found = check(before, **settings)
    assert fixed(before, found[0].code, **settings) == unmarked(after)
    check(after, **settings)


def after_pass(name, text, **settings):
    """The text after a built-in pass has run on each function to which it applies."""
    opened = document(text, **settings)
    edits, declared = [], set()
    for section in opened.source.functions():
        with suppress(NotApplicable):
            edits += built_in_passes()[name].run(opened.context(section)).edits(section, declared)
    return edited(unmarked(text), edits)
