"""The intrinsics of MFMA, WMMA and their sparse forms."""

from amdgpu_ls.isa.semantics.bits import Bits, constant
from amdgpu_ls.isa.semantics.matrices import bits_in, shape_named
from amdgpu_ls.simulator.errors import UnsupportedError
from amdgpu_ls.simulator.floats.matrices import Controls, multiply_add
from amdgpu_ls.simulator.ir.operation import Operation
from amdgpu_ls.simulator.ir.registry import operation
from amdgpu_ls.simulator.run import Run
from amdgpu_ls.simulator.values import Value, from_words, to_words


@operation(r"llvm\.amdgcn\.(s?mfmac?|s?wmmac?)\..*")
def _multiply_add(run: Run, op: Operation, *operands: Value) -> Value:
    shape, target = (
        shape_named(op.name.removeprefix("llvm.amdgcn.").replace(".", "_")),
        op.program.context.target,
    )
    if not shape or target.has("gfx1250-insts"):
        raise UnsupportedError(f"`{op.name}` has no semantics")
    # A WMMA's integer factor follows its sign. Controls come after the data.
    has_signs = shape.a.startswith("iu")
    places = [1, 3, 4, 5] if has_signs else [0, 1, 2, 3]
    places = places[: 3 + shape.is_sparse]
    last = [op.immediate(index) for index in range(places[-1] + 1, len(operands))]
    if has_signs:
        controls = Controls((op.immediate(0), op.immediate(2), 0), clamp=any(last))
    elif shape.is_wmma:
        controls = Controls(is_high=any(last))
    else:
        controls = Controls((0, 0, 0), last[0] & 7, last[1] & 15, sum(last[2:]) & 7)
    data = [to_words(operands[index], op.operand_types[index]) for index in places]
    words = multiply_add(run, target, shape, data, controls)
    if target.generation == 11 and bits_in(shape.result) == 16 and not op.name.endswith(".tied"):
        other_half = constant(0xFFFF if controls.is_high else 0xFFFF0000).value
        words = [Bits(word.value, word.undefined_bits | other_half) for word in words]
    return from_words(words, op.type)
