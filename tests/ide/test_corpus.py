"""Navigation and rename on LLVM's own tests, with the parsers and LLVM as the judges."""

import random
import re

import pytest

from amdgpu_ls.ide.names.search import name_at, names_on
from amdgpu_ls.ide.names.symbol import Space
from amdgpu_ls.ide.navigation import definitions_of
from amdgpu_ls.ide.rename import RenameError, rename
from amdgpu_ls.model.context import is_ir
from amdgpu_ls.model.ir.globals import read_ir_globals
from amdgpu_ls.readers.mir.source_map import mentions_in, register_span
from amdgpu_ls.syntax.ir.forms import NameKind
from amdgpu_ls.text.buffer import edited
from amdgpu_ls.text.span import Position
from tools.corpus import files_in, opened, run, text_of, validity

pytestmark = [pytest.mark.corpus, pytest.mark.llvm]

_NEW_NAMES = ("renamed", "re.named-$", "1 'ö\"", "4711")


def parsed_uses(document, section):
    """Where the parsers, which navigation does not use, see a name that the file must define."""
    if not section.is_function:
        mentions = read_ir_globals(section.code.lines).mentions if section.is_ir else []
    elif is_ir(context := document.context(section)):
        mentions = context.function.mentions
    else:
        return list(_machine_uses(context.function, document.module.has_ir))
    return [each.span for each in mentions if not each.is_definition and not _is_implied(each, document)]


def _is_implied(mention, document):
    """LLVM declares an intrinsic itself, and takes an attribute group that is not there as empty."""
    may_be_missing = mention.kind is NameKind.GROUP or mention.symbol.startswith("@llvm.")
    return may_be_missing and not document.module.defines(mention.symbol)


def _machine_uses(function, has_ir):
    for header in function.headers.values():
        yield from (span for _, span in [*(header.successors or []), *(header.mentions if has_ir else [])])
    for instruction in function.instructions:
        for index, operand in enumerate(instruction.operands):
            if operand.is_virtual:
                yield register_span(instruction, index)
        for text, span in mentions_in(instruction):
            if not text.startswith(("%subreg.", "@llvm.", '@"llvm.')):
                yield span


def test_every_use_of_a_name_finds_its_definition(corpus, sample):
    missed, uses = [], 0
    for path in sample(files_in(corpus), 80):
        document = opened(text_of(path), path.name)
        for section in document.source.sections if validity(path).reads else ():
            for span in parsed_uses(document, section):
                cursor = document.cursor(section.to_file(span).start)
                name = name_at(cursor)
                uses += 1
                if not (name and name.span.start == span.start and definitions_of(cursor, name)):
                    missed.append(f"{path}:{cursor.position.line + 1}:{span.column + 1}")
    print(f"{uses} uses")
    assert uses
    assert not missed, "\n".join(missed[:40])


def _places(document):
    """By kind of name, and whether it is numbered."""
    places = {}
    for section in document.source.sections:
        for line in range(len(section.code.lines)):
            for name in names_on(section, line, document.module):
                kind = name.symbol.space.name, name.symbol.is_numbered, section.is_ir, name.spelling.name
                if name.symbol.space is not Space.PHYSICAL:
                    places.setdefault(kind, []).append(Position(section.file_line(line), name.name_column))
    return places


def _renamed(path, text, chance):
    """The text after one rename, of a kind of name that is chosen first so that rare kinds get their turn."""
    document = opened(text, path.name)
    places = _places(document)
    if not places:
        return text
    cursor = document.cursor(chance.choice(places[chance.choice(sorted(places))]))
    for name in chance.sample(_NEW_NAMES, len(_NEW_NAMES)):
        try:
            return edited(text, rename(cursor, name + str(chance.randrange(1000))).edits)
        except RenameError:
            continue
    return text


def test_llvm_reads_renamed_files(corpus, sample, tmp_path):
    refused, changed = [], 0
    for path in sample(files_in(corpus), 60):
        if validity(path).reads:
            text, chance = text_of(path), random.Random(path.name)
            for _ in range(6):
                text = _renamed(path, text, chance)
            changed += text != text_of(path)
            (tmp_path / path.name).write_text(text, "utf-8")
            if validity(tmp_path / path.name) != validity(path):
                refused.append(f"{path} as {tmp_path / path.name}")
    print(f"{changed} files changed")
    assert changed
    assert not refused, "\n".join(refused[:20])


def test_naming_numbered_values_keeps_the_program(corpus, sample):
    """A wrong renumbering can still parse, so this compares what is left without names."""
    strip, compared = ["opt-22", "-passes=strip", "-S"], 0
    numbered = [
        path for path in files_in(corpus) if path.suffix == ".ll" and re.search(r"%\d+\)", text_of(path))
    ]
    for path in sample(numbered, 20):
        text, chance = text_of(path), random.Random(path.name)
        if (before := run(strip, text)).status:
            continue
        for count in range(3):
            document = opened(text, path.name)
            if places := _places(document).get(("LOCAL", True, True, "PLAIN")):
                text = edited(text, rename(document.cursor(chance.choice(places)), f"named.{count}").edits)
        compared += text != text_of(path)
        assert run(strip, text).output == before.output, path
    print(f"{compared} files compared")
    assert compared
