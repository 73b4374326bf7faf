"""The image intrinsics."""

from amdgpu_ls.isa.semantics.bits import Bits, constant, select
from amdgpu_ls.memo import analysis
from amdgpu_ls.simulator.ir.operation import Operation
from amdgpu_ls.simulator.ir.registry import operation
from amdgpu_ls.simulator.lanes import images
from amdgpu_ls.simulator.lanes.reads import only_if_on
from amdgpu_ls.simulator.run import Run, UnsupportedError
from amdgpu_ls.simulator.values import Value, from_words, repacked, to_words, undefined

_DIMENSIONS = {each.name: each for each in images.DIMENSIONS}


@operation("llvm.amdgcn.image.bvh.intersect.ray")
def _intersect_ray(run: Run, op: Operation, node: Value, *rest: Value) -> Value:
    ray = [*to_words(node, op.operand_types[0]), *(scalar for value in rest[:-1] for scalar in value[:3])]
    return images.intersect_ray(run, ray, rest[-1])


@operation(r"llvm\.amdgcn\.image\..*")
def _image(run: Run, op: Operation, *operands: Value) -> Value | None:
    parts = op.name.split(".")[3:]
    what = images.Operation.named([part for part in parts if part not in _DIMENSIONS])
    is_atomic, is_store = what.name.startswith("atomic"), what.name.startswith("store")
    data = 1 + what.name.endswith("cmpswap") if is_atomic else int(is_store)
    resource = len(operands) - (5 if what.has_sampler else 3)
    dimension = next((_DIMENSIONS[part] for part in parts if part in _DIMENSIONS), None)
    if dimension is None or resource < data + (not is_atomic):
        raise UnsupportedError(f"`{op.name}` has no semantics")
    if not is_atomic and op.immediate(data) > 15:
        raise UnsupportedError("an image instruction's `dmask` names more than four channels")
    words = [word for value in operands[:data] for word in to_words(value, op.operand_types[0])]
    access = images.Access(
        what,
        op.program.context.target,
        dimension.name,
        dimension.is_layered,
        (1 << len(words)) - 1 if is_atomic else op.immediate(data) & 15,
        [value[0] for value in operands[data + (not is_atomic) : resource]],
        [word for value in operands[resource : resource + 1 + what.has_sampler] for word in value],
        what.has_sampler and bool(op.immediate(resource + 2)),
    )
    if is_atomic:
        return from_words(images.store(run, access, words), op.type)
    if is_store:
        if _is_repeat(op):
            run.undefined_behaviour(run.exec, "it repeats a write, which LLVM may drop")
        given = operands[0] if op.operand_types[0].scalar.bits == 16 else words
        if not access.elements:  # one selector drops it, and the other emits it
            raise UnsupportedError("an image store has no channel")
        images.store(run, access, [*given, *[undefined(32)] * 4][: access.elements])
        return None
    return _loaded(run, op, access, reports_failure=bool(op.immediate(len(operands) - 2) & 3))


@analysis
def _is_repeat(op: Operation) -> bool:
    """Stores to images are counted, but `early-cse` may drop one that only repeats another."""
    call = op.instruction
    return call is not None and any(each.text == call.text for each in call.block.instructions[: call.index])


def _loaded(run: Run, op: Operation, access: images.Access, *, reports_failure: bool) -> Value | None:
    if not op.type.widths:
        return None
    widths = op.type.members[0].widths if op.type.is_aggregate else op.type.widths
    bits = 16 if widths[0] == 16 else 32
    if reports_failure:
        access = access._replace(channels=access.channels or 1)
    texels, status = images.load(run, access, only_if_on(run, access.address), is_d16=bits == 16)
    if reports_failure:
        is_zeroed = "-enable-prt-strict-null" not in access.target.mattr
        missing = constant(0, texels[0].value.dtype.type) if is_zeroed else undefined(bits)
        texels = [select(status, missing, texel) for texel in texels]
    elements: list[Bits] = [*texels, *[undefined(bits)] * (sum(widths) // bits)]
    value = repacked(elements, (bits,) * len(elements), widths)
    return [*value, status if reports_failure else undefined(32)] if op.type.is_aggregate else value
