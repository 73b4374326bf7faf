"""Shows what the name under the cursor stands for: its type, and the text that defines it."""

from textwrap import dedent

from amdgpu_ls.blocks import Block, Inst
from amdgpu_ls.ide.cursor import Cursor
from amdgpu_ls.ide.hovers import Topic
from amdgpu_ls.ide.names.search import name_at
from amdgpu_ls.ide.names.symbol import IN_MODULE, Found, Occurrence, Role, Space, Symbol
from amdgpu_ls.ide.navigation import definitions_of, ir_model
from amdgpu_ls.ide.prose import LineLink, Listing, Paragraph, Piece, Quoted, Strong
from amdgpu_ls.ide.reference import class_summary
from amdgpu_ls.ide.value_types import ir_type, register_type
from amdgpu_ls.isa.registers import register_class
from amdgpu_ls.model.context import is_assembly
from amdgpu_ls.model.ir.function import Argument
from amdgpu_ls.readers.mir.function import MirFunction
from amdgpu_ls.syntax.section import Language

_MOST_DEFINITIONS = 4
_MOST_NEIGHBOURS = 12
_LONGEST_LISTING = 600


def describe_name(cursor: Cursor) -> list[Paragraph]:
    if (name := name_at(cursor)) is None:
        return []
    symbol, function = name.symbol, cursor.function
    if symbol.space in IN_MODULE and (declaration := cursor.module.declaration(str(symbol))):
        paragraphs: list[Paragraph] = [Listing(_shortened(declaration.text), "llvm")]
        groups = (cursor.module.declaration(key) for key in declaration.attributes if key.startswith("#"))
        return paragraphs + [Listing(_shortened(group.text), "llvm") for group in groups if group]
    found = definitions_of(cursor, name)
    if symbol.space is Space.LOCAL:
        return _local(cursor, name, found[0]) if found else []
    if cursor.is_in_assembly:
        return _label(cursor, name, found) or _listed(name, found, Language.ASM)
    if not isinstance(function, MirFunction):
        return []
    if symbol.space is Space.BLOCK:
        block = function.blocks_by_name.get(f"bb.{symbol.name}")
        return _block(symbol, block) if block else []
    heading = _virtual_register(function, symbol) if symbol.space is Space.VIRTUAL else []
    return heading + _listed(name, found, Language.MIR)


def _local(cursor: Cursor, name: Occurrence, found: Found) -> list[Paragraph]:
    function, symbol = ir_model(cursor, found.section), name.symbol
    if block := function.labels.get(symbol.name):
        return _block(symbol, block)
    heading: list[Piece] = [Strong(str(symbol))]
    if type_ := ir_type(function, symbol.name):
        heading += [": ", Quoted(type_)]
    value = function.values.get(symbol.name)
    if isinstance(value, Argument):
        attributes = "".join(
            f" {key}({text})" if text else f" {key}" for key, text in value.attributes.items()
        )
        heading += [f", argument {value.index + 1} of ", Quoted(f"@{function.name}")]
        return [[*heading, ", with ", Quoted(attributes.strip())] if attributes else heading]
    if found.span.line == cursor.position.line:
        return [heading]
    text = value.text if value else _line(found)
    return [[*heading, ", defined on ", LineLink(found.span.line)], Listing(_shortened(text), "llvm")]


def _label(cursor: Cursor, name: Occurrence, found: list[Found]) -> list[Paragraph]:
    context = cursor.context
    if not (context and is_assembly(context) and found and found[0].section is cursor.section):
        return []
    code, at = context.function.instructions, found[0].occurrence.span
    labelled = [
        code[each.position] for each in context.function.labels if each.span == at and code[each.position :]
    ]
    return _block(name.symbol, labelled[0].block, sigil="") if labelled and not labelled[0].index else []


def _block(symbol: Symbol, block: Block[Inst], sigil: str = "%") -> list[Paragraph]:
    line: list[Piece] = [Strong(str(symbol)), ": block" if block.index else ": entry block"]
    for words, blocks in (("; reached from ", block.predecessors), ("; goes to ", block.successors)):
        for index, each in enumerate(blocks[:_MOST_NEIGHBOURS]):
            line += [", " if index else words, Quoted(sigil + each.name)]
        if len(blocks) > _MOST_NEIGHBOURS:
            line.append(f" and {len(blocks) - _MOST_NEIGHBOURS} more")
    return [line]


def _virtual_register(function: MirFunction, symbol: Symbol) -> list[Paragraph]:
    line: list[Piece] = [Strong(str(symbol))]
    if type_ := register_type(function, str(symbol)):
        line += [": ", Quoted(type_)]
    if known := register_class(function.register_classes.get(str(symbol), "")):
        line.append(f" ({class_summary(known)})")
    return [line]


def _listed(name: Occurrence, found: list[Found], language: Language) -> list[Paragraph]:
    defining = (each for each in found if each.occurrence.role is Role.DEFINITION)
    others = list({each.span.line: each for each in defining if each.occurrence.span != name.span}.values())
    if not others:
        return []
    shown = others[:_MOST_DEFINITIONS]
    verb = "Comes from " if name.symbol.space is Space.PHYSICAL else "Defined on "
    line: list[Piece] = ["Also defined on " if name.role is Role.DEFINITION else verb]
    for index, each in enumerate(shown):
        line += [", " if index else "", LineLink(each.span.line)]
    if len(others) > len(shown):
        line.append(f" and {len(others) - len(shown)} more")
    return [line, Listing("\n".join(_shortened(_line(each)) for each in shown), language)]


def _line(found: Found) -> str:
    return found.section.code.lines[found.occurrence.span.line].strip()


def _shortened(text: str) -> str:
    first, _, rest = text[:_LONGEST_LISTING].partition("\n")
    lines = [first, *(f"  {line}" for line in dedent(rest).splitlines())]
    return "\n".join(lines) + (" …" if len(text) > _LONGEST_LISTING else "")


TOPIC = Topic(13, describe_name)
