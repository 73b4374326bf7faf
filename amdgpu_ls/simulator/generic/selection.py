"""Selects the generic instructions that are about waves and not values, such as branches and barriers.

Their pseudos have a meaning already. The result is a copy of the function, on the same lines.
"""

from collections.abc import Iterator
from copy import copy
from dataclasses import fields

from amdgpu_ls.blocks import Block
from amdgpu_ls.isa import families
from amdgpu_ls.isa.opcodes import UNKNOWN, opcode
from amdgpu_ls.machine.decoded import DecodedInstr, decode
from amdgpu_ls.machine.function import MachineBlock, MachineFunction
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.machine.operands import Operand, OperandKind, immediate_operand
from amdgpu_ls.memo import analysis
from amdgpu_ls.simulator.errors import UnsupportedError

_PREFIX = "llvm.amdgcn."
_BRANCHES = {"if": "SI_IF", "else": "SI_ELSE", "loop": "SI_LOOP"}
_PSEUDOS: dict[str, tuple[str | int, ...]] = {
    # Each with the immediates that follow its own operands.
    "G_BR": ("S_BRANCH",),
    "G_SI_CALL": ("SI_CALL",),
    "G_TRAP": ("S_TRAP", 2),
    "if.break": ("SI_IF_BREAK",),
    "end.cf": ("SI_END_CF",),
    "s.barrier": ("S_BARRIER",),
    "s.barrier.wait": ("S_BARRIER_WAIT",),
    "s.barrier.signal": ("S_BARRIER_SIGNAL_IMM",),
    "endpgm": ("S_ENDPGM", 0),
    "kill": ("SI_KILL_I1_PSEUDO", 0),
    "wqm.demote": ("SI_DEMOTE_I1", 0),
    "ps.live": ("SI_PS_LIVE",),
    "live.mask": ("SI_LIVE_MASK",),
    "wqm": ("WQM",),
    "softwqm": ("SOFT_WQM",),
    "strict.wqm": ("STRICT_WQM",),
    "strict.wwm": ("STRICT_WWM",),
    "wwm": ("STRICT_WWM",),
    "init.exec": ("SI_INIT_EXEC",),
    "init.exec.from.input": ("SI_INIT_EXEC_FROM_INPUT",),
}
_CLAMPS = {
    "s16": "V_MAX_F16_e64",
    "s32": "V_MAX_F32_e64",
    "s64": "V_MAX_F64_e64",
    "<2 x s16>": "V_PK_MAX_F16",
}
_BOOLEANS = ("s1", "i1")
_NEEDS_NO_REGISTER = families.Family("G_BR|G_TRAP", families.GENERIC_INTRINSIC)


@analysis
def runnable(function: MachineFunction) -> MachineFunction:
    if not function.register_types and not _NEEDS_NO_REGISTER.is_among(function.opcodes):
        return function
    result = copy(function)
    for cached in vars(function).keys() - {each.name for each in fields(function)}:
        delattr(result, cached)
    blocks = {old: Block[MachineInstr](old.name, old.index, old.span) for old in function.blocks}
    for old, block in blocks.items():
        for successor in old.successors:
            block.link_to(blocks[successor])
        for at, decoded in _selected(function, old):
            block.append(MachineInstr(decoded, at.source, at.line))
    result.blocks, result.memo, result.live_ins = list(blocks.values()), {}, None
    result.register_types = function.register_types
    result.register_classes = function.register_classes | _mask_classes(function, result)
    return result


def _mask_classes(function: MachineFunction, selected: MachineFunction) -> dict[str, str]:
    """Booleans become lane masks. Saved masks, and the PHIs that they come through, are scalars."""
    classes, register_types = function.register_classes, function.register_types
    # The legalizer gives a branch's condition the class of a mask, but a generic phi still picks by lane.
    joined = {
        each.explicit[0].name for each in selected.instructions if each.name == "G_PHI" and each.explicit
    }
    masks = {name for name in joined if classes.get(name, "").startswith("sreg_")}
    found = {
        name: "vreg_1"
        for name, type_ in register_types.items()
        if type_ in _BOOLEANS and (name in masks or classes.get(name, "_") in ("_", "vcc"))
    }
    sources = {
        each.explicit[0].name: each.uses
        for each in selected.instructions
        if each.explicit and (each.is_phi or each.name in families.COPY)
    }
    work = [
        operand
        for each in selected.instructions
        if each.name in families.STRUCTURED_BRANCH or each.name in ("SI_IF_BREAK", "SI_END_CF")
        for operand in each.explicit
    ]
    while work:
        name = work.pop().name
        if name in register_types and register_types[name] not in _BOOLEANS and name not in found:
            found[name] = f"sreg_{function.wave_size}"
            work += sources.get(name, ())
    return found


def _key(at: MachineInstr) -> str:
    return at.intrinsic_name.removeprefix(_PREFIX) if at.name in families.GENERIC_INTRINSIC else at.name


def _own_operands(at: MachineInstr) -> list[Operand]:
    return [each for each in at.operands if each.kind is not OperandKind.INTRINSIC]


def _made(at: MachineInstr, name: str, *operands: Operand | int) -> DecodedInstr:
    given = tuple(immediate_operand(each) if isinstance(each, int) else each for each in operands)
    return decode(name, opcode(name) or UNKNOWN, given, at.decoded.target)


def _selected(function: MachineFunction, block: MachineBlock) -> Iterator[tuple[MachineInstr, DecodedInstr]]:
    test = next((each for each in block.instructions if _key(each) in _BRANCHES), None)
    absorbed, branches = _structured_branch(function, test) if test else ([], [])
    for at in block.instructions:
        if at not in absorbed:
            yield at, _pseudo_for(function, at)
    yield from branches


def _pseudo_for(function: MachineFunction, at: MachineInstr) -> DecodedInstr:
    types, classes, own = function.register_types, function.register_classes, _own_operands(at)
    if pseudo := _PSEUDOS.get(key := _key(at)):
        return _made(at, str(pseudo[0]), *own, *map(int, pseudo[1:]))
    match key, own:
        case "COPY", [result, source] if types.get(result.name) in _BOOLEANS and (
            source.is_scc
            or (types.get(source.name) in _BOOLEANS and classes.get(source.name) != classes.get(result.name))
        ):
            return _made(at, "G_BITCAST", result, source)  # a boolean has another form in each bank
        case "G_AMDGPU_CVT_PK_I16_I32", [result, low, high]:
            return _made(at, "V_CVT_PK_I16_I32_e64", result, low, high)
        case "G_AMDGPU_CLAMP", [result, source] if name := _CLAMPS.get(types.get(result.name, "")):
            return _made(at, name, result, 0, source, 0, source, 1, *[0] * (5 if "PK" in name else 1))
        case "set.inactive", [result, source, inactive] if types.get(result.name) == "s32":
            return _made(at, "V_SET_INACTIVE_B32", result, 0, source, 0, inactive, 0)
    return at.decoded


def _structured_branch(
    function: MachineFunction, test: MachineInstr
) -> tuple[list[MachineInstr], list[tuple[MachineInstr, DecodedInstr]]]:
    """The intrinsic, perhaps a negation, and the branches on it; and the two that stand for them."""
    block, (condition, *masks) = test.block, _own_operands(test)
    absorbed, is_negated = [test], False
    for at in block.instructions[test.index + 1 :]:
        reads_it = any(each.name == condition.name for each in at.uses)
        if at.name == "G_XOR" and reads_it:
            condition, is_negated = at.explicit[0], not is_negated
        elif not (at.name == "G_BR" or (at.name in families.GENERIC_BRANCH and reads_it)):
            continue
        absorbed.append(at)
    branch = next((each for each in absorbed if each.name in families.GENERIC_BRANCH), None)
    targets = [operand for each in absorbed for operand in each.explicit if operand.kind is OperandKind.BLOCK]
    targets += [
        Operand(OperandKind.BLOCK, each.name, each.name) for each in function.blocks[block.index + 1 :][:1]
    ]
    if not branch or len(targets) < 2:
        raise UnsupportedError(f"no branch follows `{test.intrinsic_name}`")
    taken, other = targets[1::-1] if is_negated else targets[:2]
    pseudo = _made(test, _BRANCHES[_key(test)], *masks, other)
    return absorbed, [(test, pseudo), (branch, _made(branch, "S_BRANCH", taken))]
