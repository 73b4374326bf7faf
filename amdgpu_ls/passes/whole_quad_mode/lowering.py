"""Carries out a function's schedule of modes, block by block."""

from collections import deque

from amdgpu_ls.analysis.wqm import LaneModes, lane_modes
from amdgpu_ls.analysis.wqm.modes import Mode
from amdgpu_ls.analysis.wqm.schedule import Switch, opens_function
from amdgpu_ls.isa.families import DROPS_LANES, INIT_EXEC, LIVE_MASK_QUERY, MODE_MARKER
from amdgpu_ls.machine.function import MachineBlock
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.model.context import MirContext
from amdgpu_ls.passes.instruction_edits import become, drop_term
from amdgpu_ls.passes.registry import NotApplicable
from amdgpu_ls.passes.rewrite import Rewrite
from amdgpu_ls.passes.wave import Wave
from amdgpu_ls.passes.whole_quad_mode.copies import drop_inactive_value, lower_marker
from amdgpu_ls.passes.whole_quad_mode.initialisers import lowered_initialiser
from amdgpu_ls.passes.whole_quad_mode.kills import kills_nothing, lowered_kill
from amdgpu_ls.passes.whole_quad_mode.live_mask import LiveMask
from amdgpu_ls.text.span import Span


class Lowering:
    def __init__(self, context: MirContext) -> None:
        self.context, self.function = context, context.function
        self.modes: LaneModes[MachineInstr] = lane_modes(context)
        self.wave, self.rewrite = Wave(context), Rewrite()
        kills = [
            each
            for each in self.function.instructions
            if each.name in DROPS_LANES and not kills_nothing(each)
        ]
        self.live = LiveMask(context, self.wave, kills)
        courses = [*map(self.modes.schedule.course, context.function.blocks)]
        used = {
            mode for course in courses for mode in (course.start, *(each.new for each in course.switches))
        }
        is_queried = LIVE_MASK_QUERY.is_among(self.function.opcodes)
        self.saves_live_mask = bool(kills) or Mode.WQM in used or (is_queried and used != {Mode.EXACT})
        numbers = (int(block.name.removeprefix("bb.")) for block in self.function.blocks)
        self.preamble = f"bb.{max(numbers) + 1}"

    def run(self) -> Rewrite:
        for block in self.function.blocks:
            _BlockLowering(self, block).run()
        if self.wave.taken - {self.live.initial} or self.saves_live_mask:
            self._withdraw("noVRegs")
        if self.live.is_overwritten:
            self._withdraw("isSSA")
        return self.rewrite

    def _withdraw(self, claim: str) -> None:
        if self.function.setting(claim) == "true":
            line, value = self.function.fields[claim]
            self.rewrite.replace(value.span.shifted(line), "false")


class _BlockLowering:
    def __init__(self, whole: Lowering, block: MachineBlock) -> None:
        self.whole, self.block = whole, block
        self.wave, self.live, self.rewrite = whole.wave, whole.live, whole.rewrite
        self.code = whole.modes.code
        self.course = whole.modes.schedule.course(block)
        self.switches = deque(self.course.switches)
        self.saved_wqm = self.saved_by_strict = ""
        self.top = sum(each.is_phi for each in block.instructions)
        # A kill opens with plain instructions, so no terminator may stay above the last one.
        kills = [
            each.index
            for each in block.instructions
            if each.name in DROPS_LANES and each.opcode.is_terminator
        ]
        self.last_kill = max(kills, default=-1)
        self.is_among_terminators = False

    def run(self) -> None:
        self.insert(0, list(self.live.phi(self.block, self.whole.preamble)))
        self.open()
        for instruction in self.block.instructions:
            self.switch_at(instruction.index)
            self.lower(instruction)
        self.switch_at(len(self.block.instructions))

    def open(self) -> None:
        """Exec is initialised, then the live mask is saved, and only then may WQM start."""
        statements = []
        for init in self.block.instructions:
            if init.name in INIT_EXEC:
                statements += lowered_initialiser(self.whole.context, init, self.wave)
                self.rewrite.delete(init)
                self.rewrite.because(init, "exec is initialised first of all, at the top of the block")
        if self.block.index == 0 and self.whole.saves_live_mask:
            statements.append(f"{self.wave.define(self.live.initial)} = COPY {self.wave.exec}")
            self.rewrite.because(self.block, "the live mask is saved before any helper lane is turned on")
        if self.block.index == 0 and self.block.predecessors and statements:
            self.add_preamble(statements)
        else:
            self.insert(self.top, statements)

    def add_preamble(self, statements: list[str]) -> None:
        """The entry block is a loop's header, so what must run once gets a block above it."""
        function = self.whole.function
        if self.top:
            raise NotApplicable("the entry block has phis")
        if self.course.start is Mode.WQM:
            statements.append(self.wave.logic(self.wave.exec, "WQM", self.wave.exec))
        if liveins := [name for name, _ in function.headers[self.block].liveins]:
            statements.insert(0, f"liveins: {', '.join(liveins)}")
        self.rewrite.insert_before(self.block, f"{self.whole.preamble}:", *statements)

    def switch_at(self, index: int) -> None:
        while self.switches and self.switches[0].place == index:
            switch = self.switches.popleft()
            statement = self.spell(switch)
            if "$scc" in statement and self.code.is_scc_live(self.block, index):
                if self.is_among_terminators:
                    raise NotApplicable("a switch of mode falls between terminators that pass SCC on")
                self.insert(index, self.wave.around_scc([statement]))
            else:
                self.insert(index, [statement])
            self.explain(switch)

    def spell(self, switch: Switch[MachineInstr]) -> str:
        wave, term = self.wave, self.is_among_terminators
        if switch.new.is_strict:
            self.saved_by_strict = wave.fresh("outer_exec")
            return wave.enter_strict(self.saved_by_strict, switch.new.name)
        if switch.old.is_strict:
            return f"{wave.exec} = EXIT_{switch.old.name} {self.saved_by_strict}"
        if switch.new is Mode.WQM and opens_function(self.block):
            return wave.logic(wave.exec, "WQM", wave.exec)
        if switch.new is Mode.WQM:
            return (
                wave.logic(wave.exec, "MOV", self.saved_wqm, term=True)
                if term
                else f"{wave.exec} = COPY {self.saved_wqm}"
            )
        live = self.live.at(self.block, switch.place)
        # Below a branch, helper lanes have gone their own ways, so S_WQM cannot bring the right ones back.
        if not opens_function(self.block) and any(later.new is Mode.WQM for later in self.switches):
            self.saved_wqm = wave.fresh("wqm_exec")
            return wave.save_exec(self.saved_wqm, "AND", live, term=term)
        return wave.logic(wave.exec, "AND", wave.exec, live, term=term)

    def explain(self, switch: Switch[MachineInstr]) -> None:
        if switch.cause and not (switch.old.is_strict and self.is_followed(switch)):
            need = self.whole.modes.need(switch.cause)
            whose = "this needs" if need and need.mode is switch.new else "what feeds this needs"
            self.rewrite.because(switch.cause, f"{whose} {switch.new.phrase}, so exec switches to it above")

    def is_followed(self, switch: Switch[MachineInstr]) -> bool:
        return bool(self.switches) and self.switches[0].place == switch.place

    def lower(self, instruction: MachineInstr) -> None:
        name, mode = instruction.name, self.whole.modes.runs_in(instruction)
        if name in DROPS_LANES:
            self.lower_kill(instruction, mode)
        elif name in MODE_MARKER:
            lower_marker(self.rewrite, self.whole.function, instruction)
        elif name in LIVE_MASK_QUERY:
            live = (
                self.live.at(self.block, instruction.index) if self.whole.saves_live_mask else self.wave.exec
            )
            become(self.rewrite, instruction, f"COPY {live}")
            self.rewrite.because(instruction, f"`{live}` holds the live lanes here")
        elif name == "V_SET_INACTIVE_B32" and mode is Mode.STRICT_WWM and self.whole.modes.need(instruction):
            self.rewrite.replace(instruction.operand_span(5), self.saved_by_strict)
            self.rewrite.because(
                instruction, "all lanes are on here, and the saved exec tells the active ones"
            )
        elif name == "V_SET_INACTIVE_B32":
            drop_inactive_value(self.rewrite, instruction)
        elif instruction.opcode.is_terminator and instruction.index < self.last_kill:
            if not instruction.is_term_variant:
                raise NotApplicable(f"a kill follows `{name}` in one block")
            drop_term(self.rewrite, instruction)
        elif instruction.opcode.is_terminator:
            self.is_among_terminators = True

    def lower_kill(self, kill: MachineInstr, mode: Mode) -> None:
        if kills_nothing(kill):
            self.rewrite.delete(kill)
            self.rewrite.because(kill, "its condition is constant, and no lane leaves")
            return
        # The float form does not declare that it writes SCC, so SCC may be live across it.
        keeps_scc = self.code.is_scc_live(self.block, kill.index) and self.code.is_scc_live(
            self.block, kill.index + 1
        )
        term = self.is_among_terminators = kill.index == self.last_kill and not keeps_scc
        statements = lowered_kill(self.whole.function, kill, mode, self.wave, self.live, term=term)
        *before, last = self.wave.around_scc(statements) if keeps_scc else statements
        self.rewrite.insert_before(kill, *before)
        self.rewrite.replace(kill, last)
        stay = (
            ", but stay on as helpers in live quads"
            if kill.name == "SI_DEMOTE_I1" and mode is Mode.WQM
            else " and exec"
        )
        self.rewrite.because(kill, f"these lanes leave the live mask{stay}; the wave ends when none is live")

    def insert(self, index: int, statements: list[str]) -> None:
        function, instructions = self.whole.function, self.block.instructions
        if index < len(instructions):
            self.rewrite.insert_before(instructions[index], *statements)
            return
        line = instructions[-1].line if instructions else function.headers[self.block].last_line
        while instructions and instructions[-1].bundle and not function.lines[line].endswith("}"):
            line += 1
        text = function.lines[line]
        self.rewrite.insert_after(Span.on_line(line, len(text) - len(text.lstrip()), len(text)), *statements)
