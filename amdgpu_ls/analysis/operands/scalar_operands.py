"""Where one scalar is required. The intrinsics' operands are those for which llc 22 builds no loop."""

from enum import Enum
from typing import NamedTuple

from amdgpu_ls.isa.registers import Bank
from amdgpu_ls.isa.target import Target
from amdgpu_ls.machine.inline_asm import AsmStatement, InlineAssembly


class Outcome(Enum):
    FIRST_LANE = "every lane gets the first active lane's value"
    STAYS_VECTOR = "LLVM leaves it in a VGPR"
    FAILS = "LLVM cannot move it to an SGPR"


class Place(NamedTuple):
    argument: int
    role: str
    outcome: Outcome = Outcome.FIRST_LANE


def _named(names: str, *places: Place) -> dict[str, tuple[Place, ...]]:
    return {f"llvm.amdgcn.{name}": places for name in names.split()}


INTRINSIC_PLACES = {
    **_named("readlane", Place(1, "lane")),
    **_named("writelane", Place(0, "value"), Place(1, "lane")),
    **_named("permlane16 permlanex16", Place(2, "lane selects"), Place(3, "lane selects")),
    **_named(
        "permlane.bcast permlane.up permlane.down permlane.xor", Place(1, "lane"), Place(2, "group size")
    ),
    **_named("permlane.idx.gen", Place(1, "group size")),
    **_named("inverse.ballot s.bitreplicate s.quadmask s.wqm", Place(0, "mask")),
    **_named("load.to.lds global.load.lds raw.buffer.load.lds raw.ptr.buffer.load.lds", Place(1, "LDS base")),
    **_named("struct.buffer.load.lds struct.ptr.buffer.load.lds", Place(1, "LDS base")),
    **_named("ds.append ds.consume ds.ordered.add ds.ordered.swap lds.direct.load", Place(0, "address")),
    **_named("ds.gws.init ds.gws.barrier ds.gws.sema.br", Place(1, "resource")),
    **_named("ds.gws.sema.p ds.gws.sema.v ds.gws.sema.release.all", Place(0, "resource")),
    **_named("s.barrier.init s.barrier.signal.var", Place(0, "barrier"), Place(1, "member count")),
    **_named(
        "s.barrier.join s.wakeup.barrier s.get.barrier.state s.get.named.barrier.state", Place(0, "barrier")
    ),
    **_named("s.sendmsg s.sendmsghalt", Place(1, "payload")),
    **_named("s.sleep.var s.ttracedata", Place(0, "operand")),
    **_named("s.setreg", Place(1, "value", Outcome.STAYS_VECTOR)),
    **_named("lds.param.load", Place(2, "m0 operand")),
    **_named("interp.mov interp.p1", Place(3, "m0 operand")),
    **_named("interp.p2 interp.p1.f16", Place(4, "m0 operand")),
    **_named("interp.p2.f16", Place(5, "m0 operand")),
    **_named("exp.row", Place(7, "row")),
    **_named("cluster.load.b32 cluster.load.b64 cluster.load.b128", Place(2, "broadcast mask")),
    **_named(
        " ".join(f"cluster.load.async.to.lds.b{bits}" for bits in (8, 32, 64, 128)),
        Place(4, "broadcast mask"),
    ),
    **_named("tensor.load.to.lds tensor.store.from.lds", *(Place(index, "descriptor") for index in range(4))),
    **_named(
        "tensor.load.to.lds.d2 tensor.store.from.lds.d2", Place(0, "descriptor"), Place(1, "descriptor")
    ),
    **_named(
        "cs.chain", Place(0, "callee"), Place(1, "mask", Outcome.STAYS_VECTOR), Place(2, "SGPR arguments")
    ),
}


class AsmUses(NamedTuple):
    """What the text of inline assembly does with one operand."""

    scalar_reader: AsmStatement | None
    takes_vector: bool
    """It is used, and a VGPR would do each time."""


def asm_uses(assembly: InlineAssembly, number: int, target: Target) -> AsmUses:
    uses = [each for each in assembly.statements if number in each.references]
    scalar = (each for each in uses if each.is_certain and (each.opcode.is_salu or each.opcode.is_smrd))
    return AsmUses(
        next(scalar, None), bool(uses) and all(_takes_vector(each, number, target) for each in uses)
    )


def _takes_vector(statement: AsmStatement, number: int, target: Target) -> bool:
    slots = [statement.opcode.operands[index] for index in statement.references[number]]
    classes = [each for slot in slots for each in slot.possible_classes(target)]
    return bool(classes) and all(Bank.VGPR in each.banks for each in classes)
