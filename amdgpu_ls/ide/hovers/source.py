"""The line of the original source that an instruction was compiled from."""

from amdgpu_ls.ide.cursor import Cursor
from amdgpu_ls.ide.hovers import Topic
from amdgpu_ls.ide.navigation import original_source
from amdgpu_ls.ide.prose import Paragraph, Piece


def describe(cursor: Cursor) -> list[Paragraph]:
    said: list[Piece] = []
    for lead, location in zip(("Compiled from ", ", inlined at "), original_source(cursor), strict=False):
        said += [lead, location]
    return [[*said, "."]] if said else []


TOPIC = Topic(25, describe)
