"""Requests to the real server, with their answers as text. `‸` in a needle is where the cursor stands."""

from lsprotocol import types

from amdgpu_ls.text.span import Position


def text_in(file, where):
    start, end = (
        file.buffer.decode(Position(at.line, at.character), file.encoding) for at in (where.start, where.end)
    )
    return file.buffer.lines[start.line][start.column : end.column]


def line_of(file, where):
    return file.buffer.lines[where.start.line].strip()


async def definitions(file, needle, nth=0):
    """Each as the text that it covers, and its line."""
    params = types.DefinitionParams(file.id, file.at(needle, nth))
    found = await file.client.text_document_definition_async(params)
    return [(text_in(file, each.range), line_of(file, each.range)) for each in found]


async def references(file, needle, with_definition=True):
    params = types.ReferenceParams(types.ReferenceContext(with_definition), file.id, file.at(needle))
    return [each.range for each in await file.client.text_document_references_async(params)]


async def rename(file, needle, name):
    params = types.RenameParams(file.id, file.at(needle), name)
    file.apply(await file.client.text_document_rename_async(params))
    return file.text


def open_at_mark(editor, text):
    """A file, and the position of the `‸` that was in it."""
    before = text.partition("‸")[0].split("\n")
    position = types.Position(len(before) - 1, editor.encoding.units(before[-1]))
    return editor.open(text.replace("‸", "")), position
