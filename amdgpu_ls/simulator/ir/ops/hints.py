"""What only informs the optimizer, and what stops the program."""

import re

from amdgpu_ls.simulator.ir.operation import Operation
from amdgpu_ls.simulator.ir.registry import operation
from amdgpu_ls.simulator.run import Run, UnsupportedError
from amdgpu_ls.simulator.values import Value, literal, poison

_BUNDLE = re.compile(r'"(\w+)"\s*\(([^"]*)')
_IDLE_BUNDLES = frozenset({"ignore", "cold", "noundef", "dereferenceable"})


@operation(
    r"llvm\.(lifetime\.(start|end)|invariant\.(start|end)|dbg\.\w+|donothing|sideeffect|fake\.use)",
    r"llvm\.(pseudoprobe|var\.annotation|codeview\.annotation|debugtrap|amdgcn\.unreachable)",
    r"llvm\.experimental\.(noalias\.scope\.decl|convergence\.(entry|anchor|loop))",
)
def _nothing(run: Run, op: Operation, *operands: Value) -> Value:
    return poison(op.type)


@operation(
    "freeze",
    r"llvm\.(expect(\.with\.probability)?|(launder|strip)\.invariant\.group|ssa\.copy|(ptr\.)?annotation)",
    "llvm.arithmetic.fence",
)
def _same(run: Run, op: Operation, value: Value, *others: Value) -> Value:
    """What `freeze` makes of poison is the compiler's choice, so it stays unfit to compare."""
    return value


@operation("llvm.is.constant", "llvm.objectsize", r"llvm\.allow\.(ubsan|runtime)\.check")
def _compilers_choice(run: Run, op: Operation, *operands: Value) -> Value:
    if op.name == "llvm.is.constant" and op.constants[0] is not None:
        return [literal(1, 1)]
    run.leave_open(f"the result of `{op.name}` is the compiler's choice")
    return poison(op.type)


@operation("llvm.assume", only_ir=True)
def _assume(run: Run, op: Operation, condition: Value, *bundled: Value) -> None:
    is_false, rest = (condition[0].value == 0) | condition[0].is_undefined, list(bundled)
    assert op.instruction
    for tag, operands in _BUNDLE.findall(op.instruction.text) if bundled else ():
        count = operands.rpartition(")")[0].count(",") + bool(operands.strip(" )],"))
        own, rest = rest[:count], rest[count:]
        if tag == "align" and count == 2:
            is_false = is_false | (own[0][0].value & max(own[1][0].value.item(0) - 1, 0) % (1 << 32) != 0)
        elif tag == "nonnull" and count == 1:
            is_false = is_false | (own[0][0].value == 0)
        elif tag not in _IDLE_BUNDLES:
            raise UnsupportedError(f"this `{tag}` assumption has no semantics")
    run.undefined_behaviour(is_false & run.exec, "an assumption is false")


@operation("llvm.trap", "llvm.ubsantrap")
def _trap(run: Run, op: Operation, *operands: Value) -> None:
    run.undefined_behaviour(run.exec, "it traps")
