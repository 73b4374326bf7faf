"""Requests to the real server, with their answers as text. `‸` in a needle is where the cursor stands."""

from lsprotocol import types

from amdgpu_ls.text.span import Position


def place(file, needle, nth=0):
    before = needle.partition("‸")[0] if "‸" in needle else ""
    start = file.at(needle.replace("‸", ""), nth)
    return types.Position(start.line, start.character + file.encoding.units(before))


def text_in(file, where):
    start, end = (
        file.buffer.decode(Position(at.line, at.character), file.encoding) for at in (where.start, where.end)
    )
    return file.buffer.lines[start.line][start.column : end.column]


def line_of(file, where):
    return file.buffer.lines[where.start.line].strip()


async def definitions(file, needle, nth=0):
    """Each as the text that it covers, and its line."""
    params = types.DefinitionParams(file.id, place(file, needle, nth))
    found = await file.client.text_document_definition_async(params)
    return [(text_in(file, each.range), line_of(file, each.range)) for each in found]


async def references(file, needle, with_definition=True):
    params = types.ReferenceParams(types.ReferenceContext(with_definition), file.id, place(file, needle))
    return [each.range for each in await file.client.text_document_references_async(params)]


async def rename(file, needle, name):
    params = types.RenameParams(file.id, place(file, needle), name)
    file.apply(await file.client.text_document_rename_async(params))
    return file.text


async def hover(file, needle, nth=0):
    answer = await file.client.text_document_hover_async(types.HoverParams(file.id, place(file, needle, nth)))
    return answer.contents.value if answer else ""


def open_at_mark(editor, text):
    """A file, and the position of the `‸` that was in it."""
    before = text.partition("‸")[0].split("\n")
    position = types.Position(len(before) - 1, editor.encoding.units(before[-1]))
    return editor.open(text.replace("‸", "")), position
