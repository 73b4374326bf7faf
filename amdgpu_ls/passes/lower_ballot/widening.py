"""Whether the code that uses a ballot means the same when the ballot has more lanes."""

from amdgpu_ls.model.ir.function import IrFunction
from amdgpu_ls.model.ir.instruction import IrInstruction

# A comparison with a constant on the right, and the test against zero that it amounts to.
_ZERO_TESTS = {
    ("eq", 0): "eq",
    ("ule", 0): "eq",
    ("ult", 1): "eq",
    ("ne", 0): "ne",
    ("ugt", 0): "ne",
    ("uge", 1): "ne",
}
_SWAPPED = {"ult": "ugt", "ugt": "ult", "ule": "uge", "uge": "ule"}
_SHIFTS = ("shl", "lshr", "ashr")
_PASS_A_NUMBER_ON = ("zext", "sext", "trunc", "freeze", "phi", "select", "add", "sub")
_NARROWEST_COUNT = 8


def real_users(function: IrFunction, name: str) -> list[IrInstruction]:
    return [user for user in function.users(name) if not user.callee_name.startswith("llvm.dbg.")]


def zero_test(compare: IrInstruction) -> str | None:
    """`eq` for an `icmp` that asks for no lane, and `ne` for any lane."""
    predicate, (left, right) = compare.flags[-1], compare.operands
    if left.integer is not None:
        predicate, right = _SWAPPED.get(predicate, predicate), left
    return None if right.integer is None else _ZERO_TESTS.get((predicate, right.integer))


def takes_any_width(function: IrFunction, user: IrInstruction, bits: int, wave: int) -> bool:
    """Any lane, no lane, how many lanes, the first lane, and the mask at the wave's width."""
    if not user.form.is_named:
        return False
    if user.opcode == "icmp":
        return zero_test(user) is not None
    if user.opcode == "zext":
        return user.type == f"i{wave}"
    # Unless it is poison there, `cttz` says "no lane" with the width, which is a lane of the wider ballot.
    is_first = user.callee_name.startswith("llvm.cttz.") and any(each.integer for each in user.arguments[1:])
    is_count = user.callee_name.startswith("llvm.ctpop.")
    return (is_first or is_count) and bits >= _NARROWEST_COUNT and not _assumes_width(function, user, bits)


def _assumes_width(function: IrFunction, number: IrInstruction, bits: int) -> bool:
    """Whether a lane's number, or a count of lanes, goes on to meet the old width."""
    work, seen = [number], {number}
    while work:
        for user in real_users(function, work.pop().name):
            if any(operand.integer in (bits - 1, bits) for operand in user.operands):
                return True
            if user.opcode in _SHIFTS and function.definition(user.operands[1]) in seen:
                if user.type == f"i{bits}":
                    return True
            elif user.opcode in _PASS_A_NUMBER_ON and user not in seen:
                seen.add(user)
                work.append(user)
    return False
