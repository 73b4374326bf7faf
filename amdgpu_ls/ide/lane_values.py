"""The hover of a function that has been run: which lanes are on, and what a value holds in each."""

from collections.abc import Iterator
from itertools import groupby

from amdgpu_ls.ide.cursor import Cursor
from amdgpu_ls.ide.prose import Listing, Paragraph, Piece, Quoted, Strong
from amdgpu_ls.ide.trace import Held, Trace, Visit
from amdgpu_ls.isa.immediates import float_text

_QUAD = 4
_WIDEST_ROW = 64
_MOST_ELEMENTS = 16
_MOST_RESULTS = 2
_MOST_RANGES = 6
_LARGEST_DECIMAL = 9999
_OFF, _HELPER = "·", "*"


def describe_values(cursor: Cursor, trace: Trace) -> list[Paragraph]:
    """Of the operand under the cursor, or else of the instruction's results."""
    if not (position := cursor.in_code) or not cursor.context:
        return []
    if trace.arguments and any(each.span.touches(position) for each in trace.arguments.operands):
        visits = [trace.arguments]
    elif instruction := cursor.instruction:
        visits = trace.visits.get(instruction.span, [])
    else:
        return []
    if not visits:
        return [[f"In the run, {_who(trace)} {'stopped before' if trace.stop else 'never reached'} this."]]
    paragraphs: list[Paragraph] = []
    for visit in visits:
        pointed = [each for each in visit.operands if each.span.touches(position)]
        shown = pointed or [each for each in visit.operands if each.is_result]
        paragraphs.append(_lanes(trace, visit, visits[-1].number))
        paragraphs += [part for each in shown[:_MOST_RESULTS] for part in _value(trace, visit, each)]
    return paragraphs


def _who(trace: Trace) -> str:
    return f"wave {trace.wave} of {trace.waves}" if trace.waves > 1 else "the wave"


def _lanes(trace: Trace, visit: Visit, count: int) -> list[Piece]:
    opening = f"Visit {visit.number} of {count:,}" if count > 1 else "In the run"
    opening += f", in {_who(trace)}" if trace.waves > 1 else ""
    if not visit.lanes:
        return [Strong(opening), ": no lane is on."]
    is_whole = visit.lanes.bit_count() == trace.wave_size
    said = f"all {trace.wave_size} lanes are on" if is_whole else f"{_named(visit.lanes)} on"
    helpers = f"; of them, {_named(visit.helpers)} helping ({_HELPER})" if visit.helpers else ""
    return [Strong(opening), f": {said}{helpers}."]


def _named(mask: int) -> str:
    """With the verb."""
    ranges = []
    for is_on, group in groupby(range(mask.bit_length()), lambda lane: mask >> lane & 1):
        lanes = list(group)
        ranges += [_range(lanes[0], lanes[-1])] * is_on
    if mask.bit_count() == 1:
        return f"lane {ranges[0]} is"
    if len(ranges) > _MOST_RANGES:
        return f"{mask.bit_count()} lanes ({mask:#x}) are"
    return f"lanes {', '.join(ranges)} are"


def _range(first: int, last: int) -> str:
    return str(first) if first == last else f"{first}-{last}"


def _value(trace: Trace, visit: Visit, held: Held) -> Iterator[Paragraph]:
    name, verb = Quoted(held.name), " becomes " if held.is_result else " is "
    if held.is_scalar:
        yield [name, verb, Quoted(_text(held, 0)), "."]
        return
    texts = [_text(held, lane) for lane in range(trace.wave_size)]
    on = {text for lane, text in enumerate(texts) if visit.lanes >> lane & 1}
    cells = [_cell(visit, held, lane, text) for lane, text in enumerate(texts)]
    kept = any(cell.startswith("[") for cell in cells)
    if len(on) == 1 and not visit.helpers and not kept:
        yield [name, verb, Quoted(on.pop()), " in each lane that is on."]
        return
    legend = [f"{_OFF} is off"] * (_OFF in cells) + ["[ ] is off, and keeps this"] * kept
    yield [name, verb.rstrip(), f" ({'; '.join(legend)}):" if legend else ":"]
    yield Listing("\n".join(_rows(cells)), "text")


def _cell(visit: Visit, held: Held, lane: int, text: str) -> str:
    if visit.lanes >> lane & 1:
        return text + _HELPER * (visit.helpers >> lane & 1)
    return f"[{text}]" if held.outlasts_exec and not all(each.at(lane)[1] for each in held.elements) else _OFF


def _rows(cells: list[str]) -> Iterator[str]:
    """A quad to a row where that fits. Rows that repeat are shown once."""
    width = max(map(len, cells))
    count = next((each for each in (_QUAD, 2) if each * (width + 2) <= _WIDEST_ROW), 1)
    starts = range(0, len(cells), count)
    for row, group in groupby(starts, lambda start: cells[start : start + count]):
        own = list(group)
        label = _range(own[0], own[-1] + count - 1)
        yield f"{label:>5} │ {'  '.join(cell.ljust(width) for cell in row)}".rstrip()


def _text(held: Held, lane: int) -> str:
    pairs = zip(held.kinds[:_MOST_ELEMENTS], held.elements, strict=False)
    texts = [_number(kind, *element.at(lane)) for kind, element in pairs]
    return (
        texts[0] if len(held.kinds) == 1 else f"<{', '.join(texts + ['…'] * (len(held.kinds) > len(texts)))}>"
    )


def _number(kind: str, value: int, undefined: int) -> str:
    letters, bits = kind.rstrip("0123456789"), int(kind.lstrip("bfi"))
    if undefined == (1 << bits) - 1 or (undefined and "f" in letters):
        return "undef"
    if undefined:
        digits = f"{value:0{-(-bits // 4)}x}"
        return (
            "0x"
            + "".join("?" if undefined >> 4 * n & 15 else each for n, each in enumerate(digits[::-1]))[::-1]
        )
    if "f" in letters:
        return float_text(value, kind)
    if kind == "i1":
        return "true" if value else "false"
    if letters == "i" and bits > 8 and (1 << bits) - value <= _LARGEST_DECIMAL:
        return str(value - (1 << bits))
    return str(value) if value <= (_LARGEST_DECIMAL if letters == "i" else 9) else hex(value)
