"""The line of the file that a machine instruction comes from."""

from collections.abc import Callable, Iterator
from itertools import chain

from amdgpu_ls.analysis.changes.matching import Matching
from amdgpu_ls.audit.locations import counterparts, own_line
from amdgpu_ls.audit.run_rules import Sighting
from amdgpu_ls.audit.states import Input, State
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.text.span import Span

Lines = dict[MachineInstr, int]


class Origins:
    def __init__(self, source: Input, located_twin: Callable[[State], State | None]) -> None:
        """`located_twin` gives the same state from a compile of IR with line numbers."""
        self._source = source
        self._located_twin = located_twin
        self._known: dict[State | None, Lines] = {}

    def line_of(self, state: State | None, instruction: MachineInstr) -> int | None:
        if state not in self._known:
            self._known[state] = self._lines(state)
        return self._known[state].get(instruction)

    def place(self, sighting: Sighting) -> int | None:
        """What LLVM made up goes by the others in its block that the fault involves, or by what is near."""
        at = sighting.instruction
        if at is None:
            return None
        involved = [each for each, _ in sighting.related if each.block is at.block]
        involved.sort(key=lambda each: (each.index < at.index, abs(each.index - at.index)))
        lines = (self.line_of(sighting.seen_in, each) for each in chain([at], involved, _neighbours(at)))
        return next((line for line in lines if line is not None), None)

    def _lines(self, state: State | None) -> Lines:
        source = self._source
        if written := source.machine_code:
            own = {each: source.part.file_line(each.line) for each in written.function.instructions}
            if state is None:
                return own
            matching = Matching(written.function, state.context.function, source.names)
            return {after: own[before] for after, before in matching.earlier.items()}
        twin = state and self._located_twin(state)
        if not state or not twin:
            return {}
        lines = self._lines_in_locations(twin)
        pairs = counterparts(state.context.function, twin.context.function)
        return {each: lines[other] for each, other in pairs.items() if other in lines}

    def _lines_in_locations(self, state: State) -> Lines:
        locations = state.listing.locations
        return {
            instruction: line
            for instruction in state.context.function.instructions
            if (line := own_line(self._source.part, locations.get(instruction.line, ""))) is not None
        }


def span_of_line(source: Input, line: int | None) -> Span:
    """The instruction on a line of the file, or else the function's name."""
    part, function = source.part, source.context.function
    rows = part.section.code_lines_in(range(line, line + 1)) if line is not None else range(0)
    instruction = function.instruction_at(rows[0]) if rows else None
    return part.section.to_file((instruction or function).span)


def _neighbours(instruction: MachineInstr) -> Iterator[MachineInstr]:
    code = instruction.block.instructions
    yield from code[instruction.index + 1 :]
    yield from reversed(code[: instruction.index])
