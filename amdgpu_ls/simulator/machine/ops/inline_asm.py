"""Inline assembly in machine code."""

from collections.abc import Mapping, Sequence
from itertools import chain

from amdgpu_ls.isa import families
from amdgpu_ls.isa.immediates.inline_asm import describe_asm_flags
from amdgpu_ls.machine.decoded import DecodedInstr
from amdgpu_ls.machine.inline_asm import InlineAssembly, Role
from amdgpu_ls.machine.operands import Operand
from amdgpu_ls.memo import keyed_analysis
from amdgpu_ls.model.ir.inline_asm import assembly_of, registers_printed
from amdgpu_ls.simulator.call_sites import calls_in, comment_at
from amdgpu_ls.simulator.inline_asm import Comment, comment_of
from amdgpu_ls.simulator.machine.abi.interface import machine_function
from amdgpu_ls.simulator.machine.abi.state import LinkedWaves
from amdgpu_ls.simulator.machine.effects import copied, run_effect
from amdgpu_ls.simulator.machine.registry import handler_of, handles
from amdgpu_ls.simulator.machine.waves import Waves
from amdgpu_ls.simulator.program import Program
from amdgpu_ls.simulator.run import UnsupportedError

_UNKNOWN_ROLES = "it is not known what the inline assembly of this comment reads and writes"


@handles("INLINEASM")
def _inline_asm(waves: Waves, at: DecodedInstr) -> None:
    if not (assembly := at.assembly):
        _run_printed_comment(waves, at.operands[0].name if at.operands else "")
        return
    groups = assembly.operands
    _tie(waves, assembly)
    if assembly.statements:
        run_statements(waves, assembly)
        return
    flags = at.operands[1]
    has_side_effects = "sideeffect" in (
        flags.text if flags.value is None else describe_asm_flags(flags.value)
    )
    is_register = [bool(each.registers) for each in groups]
    comment = comment_of(at.operands[0].name, groups, is_register, has_side_effects=has_side_effects)
    _run_comment(waves, comment, {number: each.machine for number, each in enumerate(groups)})


def _tie(waves: Waves, assembly: InlineAssembly) -> None:
    """Until `twoaddressinstruction`, a tied input may be in another register than its output."""
    for group in assembly.operands:
        if group.role is Role.INPUT and group.tied_to is not None and group.tied_to < len(assembly.operands):
            for source, result in zip(group.machine, assembly.operands[group.tied_to].machine, strict=False):
                if source.spelling != result.spelling:
                    waves.write(result, copied(waves, source, result))


def run_statements(waves: Waves, assembly: InlineAssembly) -> None:
    for statement in assembly.statements:
        decoded, opcode = statement.decoded, statement.decoded.opcode
        if not (decoded.is_known and statement.is_certain):
            raise UnsupportedError(f"`{statement.mnemonic}` in inline assembly is not understood")
        stops = decoded.name in families.WHOLE_BARRIER or decoded.name == "S_BARRIER_WAIT"
        if opcode.is_terminator or opcode.is_call or (stops and statement is not assembly.statements[-1]):
            raise UnsupportedError(f"`{statement.mnemonic}` in inline assembly is not simulated")
        (handler_of(opcode) or run_effect)(waves, decoded)


def _run_comment(waves: Waves, comment: Comment, operands: Mapping[int, Sequence[Operand]]) -> None:
    values = [word for number in comment.inputs for each in operands[number] for word in waves.read(each)]
    shapes = {
        number: (sum(map(waves.size_of, operands[number])), waves.is_scalar(operands[number][0]))
        for number in comment.outputs
    }
    for number, words in zip(comment.outputs, [*comment.results(waves, values, shapes)], strict=True):
        rest = iter(words)
        for each in operands[number]:
            waves.write(each, [next(rest) for _ in range(waves.size_of(each))])


def _run_printed_comment(waves: Waves, text: str) -> None:
    """In assembly only the IR can tell which of the registers in the text are read, and which are written."""
    if not isinstance(waves, LinkedWaves) or not waves.frame.program:
        return
    source = waves.source
    comments = _comments_printed_as(source, waves.frame.program.name, text)
    is_unknown = not comments if source.is_ir else machine_function(source).names_all_operands
    if is_unknown:
        raise UnsupportedError(_UNKNOWN_ROLES)
    if not any(each.inputs or each.outputs for each in comments):
        return
    comment, *others = comments
    printed = registers_printed(comment.text, text) or {}
    if others or not printed.keys() >= {*comment.inputs, *comment.outputs}:
        raise UnsupportedError(_UNKNOWN_ROLES)
    _run_comment(waves, comment, {number: [register] for number, register in printed.items()})


@keyed_analysis
def _comments_printed_as(source: Program, function: str, text: str) -> list[Comment]:
    calls = chain.from_iterable(calls_in(source, function))
    assemblies = ((each, assembly_of(each, source.context.target)) for each in calls)
    comments = {comment_at(each) for each, assembly in assemblies if assembly and not assembly.statements}
    return [each for each in comments if registers_printed(each.text, text) is not None]
