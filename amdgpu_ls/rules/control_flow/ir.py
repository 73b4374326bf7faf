"""Control-flow faults in IR."""

from collections.abc import Callable, Iterator

from amdgpu_ls.memo import block_analysis
from amdgpu_ls.model.context import IrContext
from amdgpu_ls.model.ir.function import IrBlock, IrFunction, has_label
from amdgpu_ls.model.ir.instruction import IrInstruction, Operand
from amdgpu_ls.rules.control_flow.phis import Entry, label_of, late_phi, mismatches
from amdgpu_ls.rules.finding import Finding

_IsCertain = Callable[[IrBlock], bool]


def check_ir(context: IrContext) -> Iterator[Finding]:
    function = context.function
    if not function.blocks and not function.problems:
        yield Finding(function.span, "this function's body is empty; it needs at least a `ret`")
    unended = [block for block in function.blocks if not block.has_parse_error and not _is_terminated(block)]
    yield from (_unended(function, block) for block in unended)
    if function.blocks and not function.has_damaged_header:
        yield from _branches_to_entry(function)
    if not function.redefinitions:
        edges = _Edges(function)
        for block in function.blocks:
            if not _has_sound_phis(edges, block):
                yield from _phis(block, edges, edges.are_certain)


def _is_terminated(block: IrBlock) -> bool:
    return bool(block.instructions) and block.instructions[-1].is_terminator


def _unended(function: IrFunction, block: IrBlock) -> Finding:
    """To LLVM, code after a terminator starts a block with no label, which then needs its own."""
    if block.index and not has_label(block):
        terminator = function.blocks[block.index - 1].instructions[-1]
        message = f"this never runs: the block has already ended with `{terminator.opcode}`"
        return Finding(block.instructions[0], message, related=[(terminator, "the block ends here")])
    message = f"`{label_of(block)}` does not end with a terminator, such as `br` or `ret`"
    return Finding(block.instructions[-1] if block.instructions else block, message)


def _branches_to_entry(function: IrFunction) -> Iterator[Finding]:
    entry = function.blocks[0]
    for block in () if entry.has_parse_error else entry.predecessors:
        for target in block.instructions[-1].targets:
            if target.name == entry.name:
                yield Finding(target, "nothing may branch to a function's first block")


class _Edges:
    """How often each block branches to each other. A phi has one entry for each time."""

    def __init__(self, function: IrFunction) -> None:
        self.labels = function.labels
        self._targets: dict[IrBlock, dict[str, int]] = {}
        self._is_certain: dict[IrBlock, bool] = {}

    def count(self, source: IrBlock, target: IrBlock) -> int:
        return self._targets_of(source).get(target.name, 0)

    def are_certain(self, source: IrBlock) -> bool:
        if source not in self._is_certain:
            is_whole = _is_terminated(source) and not source.has_parse_error
            self._is_certain[source] = is_whole and self._targets_of(source).keys() <= self.labels.keys()
        return self._is_certain[source]

    def _targets_of(self, source: IrBlock) -> dict[str, int]:
        if source not in self._targets:
            targets = source.instructions[-1].targets if source.instructions else ()
            self._targets[source] = _counted(targets)
        return self._targets[source]


def _counted(labels: tuple[Operand, ...]) -> dict[str, int]:
    """A `Counter` takes several times as long to build."""
    counts: dict[str, int] = {}
    for label in labels:
        counts[label.name] = counts.get(label.name, 0) + 1
    return counts


@block_analysis
def _has_sound_phis(edges: _Edges, block: IrBlock) -> bool:
    """However certain its edges are."""
    return not any(_phis(block, edges, lambda _: True))


def _phis(block: IrBlock, edges: _Edges, is_certain: _IsCertain) -> Iterator[Finding]:
    first_other = None
    for instruction in () if block.has_parse_error else block.instructions:
        if instruction.opcode != "phi":
            first_other = first_other or instruction
        elif first_other:
            passed = block.instructions[first_other.index : instruction.index]
            # The numbers of values must rise.
            can_move = not (instruction.name.isdigit() and any(each.name.isdigit() for each in passed))
            yield late_phi(instruction, first_other, can_move=can_move)
        else:
            yield from _phi(instruction, edges, is_certain)


def _phi(phi: IrInstruction, edges: _Edges, is_certain: _IsCertain) -> Iterator[Finding]:
    named, block = _counted(phi.labels), phi.block
    if not named.keys() <= edges.labels.keys():
        return
    if named.keys() != {source.name for source in block.predecessors}:
        entries = [Entry(edges.labels[label.name], value.span, label.span) for value, label in phi.incoming]
        yield from mismatches(phi, entries, is_certain)
        return
    for source in block.predecessors:
        if (have := named[source.name]) != (want := edges.count(source, block)) and is_certain(source):
            message = f"this phi needs one entry for each edge from `{label_of(source)}`: {want}, not {have}"
            yield Finding(phi, message, related=[(source.instructions[-1], "the edges start here")])
