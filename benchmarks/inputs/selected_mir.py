"""MIR as instruction selection leaves it: virtual registers, phis, and pseudos for control flow."""

from benchmarks.inputs.mir import SAMPLE, Mir, registers
from benchmarks.inputs.writer import SsaWriter

_EXEC = "implicit-def dead $exec, implicit-def dead $scc, implicit $exec"
_IMAGE = registers("sgpr", 0, 8)


class SelectedMir(Mir, SsaWriter):
    title = "selected MIR"
    last_pass = "finalize-isel"
    typed = "    %typed:vgpr_32 = V_MOV_B32_e32 7, implicit $exec"

    loads = """
        {new_vector} = GLOBAL_LOAD_DWORD {address}, {offset}, 0, implicit $exec :: (load (s32), addrspace 1)
        {new_vector} = DS_READ_B32_gfx9 {vector}, {offset}, 0, implicit $exec :: (load (s32), addrspace 3)
        {new_scalar} = S_LOAD_DWORD_IMM %image.sub0_sub1, {offset}, 0 :: (invariant load (s32), addrspace 4)
        {new_vector} = V_MOV_B32_dpp {vector}, {vector}, {small}, 15, 15, 0, implicit $exec"""
    stores = """
        GLOBAL_STORE_DWORD {address}, {vector}, {offset}, 0, implicit $exec :: (store (s32), addrspace 1)
        DS_WRITE_B32_gfx9 {vector}, {vector}, {offset}, 0, implicit $exec :: (store (s32), addrspace 3)"""
    samples = f"""
        {{new_pair}} = REG_SEQUENCE {{vector}}, %subreg.sub0, {{vector}}, %subreg.sub1 \
            | {{new_vector}} = IMAGE_SAMPLE_V1_V2 {{pair}}, %image, %image.sub4_sub5_sub6_sub7, {SAMPLE}
        {{new_vector}} = WQM {{vector}}, implicit $exec"""
    branch_lines, loop_lines, end_lines = 8, 12, 3

    def begin(self) -> None:
        self.open_body()
        self.label(0)
        self.write(
            f"liveins: $vgpr0_vgpr1, {_IMAGE}",
            f"%image:sgpr_256 = COPY {_IMAGE}",
            "%address:vreg_64 = COPY $vgpr0_vgpr1",
            "{new_scalar} = S_MOV_B32 {literal}",
            "{new_vector} = V_ADD_U32_e32 {literal}, %address.sub0, implicit $exec",
        )

    def branch(self, run: int) -> None:
        above, values = self.block, self.values
        then, join = next(self.blocks), next(self.blocks)
        self.write(
            "{new_mask} = V_CMP_GT_U32_e64 {vector}, {scalar}, implicit $exec",
            f"%saved{join}:sreg_64 = SI_IF {{mask}}, %bb.{join}, {_EXEC}",
            f"S_BRANCH %bb.{then}",
        )
        self.label(then)
        self.straight(run)
        self.write(f"S_BRANCH %bb.{join}")
        result, self.values = self.last("vector"), values
        self.label(join)
        self.write(
            f"{{new_vector}} = PHI {{vector}}, %bb.{above}, {result}, %bb.{then}",
            f"SI_END_CF %saved{join}, {_EXEC}",
        )

    def loop(self, depth: int, run: int) -> None:
        above, head, after = self.block, next(self.blocks), next(self.blocks)
        scalars, first = self.values["scalar"], self.vector()
        self.write(f"%none{head}:sreg_64 = S_MOV_B64 0", f"S_BRANCH %bb.{head}")
        self.label(head)
        phis = len(self.lines)
        self.lines += ["", ""]
        self.offer("vector", f"%i{head}")
        self.straight(run)
        if depth > 1:
            self.loop(depth - 1, run)
        self.write(
            f"%next{head}:vgpr_32 = V_ADD_U32_e32 {{literal}}, %i{head}, implicit $exec",
            f"{{new_mask}} = V_CMP_NE_U32_e64 %next{head}, {{vector}}, implicit $exec",
            f"%done{head}:sreg_64 = SI_IF_BREAK {{mask}}, %left{head}, implicit-def dead $scc",
            f"SI_LOOP %done{head}, %bb.{head}, {_EXEC}",
            f"S_BRANCH %bb.{after}",
        )
        self.lines[phis : phis + 2] = [
            f"    %left{head}:sreg_64 = PHI %none{head}, %bb.{above}, %done{head}, %bb.{self.block}",
            f"    %i{head}:vgpr_32 = PHI {first}, %bb.{above}, %next{head}, %bb.{self.block}",
        ]
        self.label(after)
        self.write(f"SI_END_CF %done{head}, {_EXEC}")
        self.values = self.values | {"scalar": scalars}  # each lane left the loop with its own

    def end(self) -> None:
        self.close_body()

    def _new(self, kind: str, register_class: str) -> str:
        return f"{self.define(kind, f'%{next(self.numbers)}')}:{register_class}"

    def new_vector(self) -> str:
        return self._new("vector", "vgpr_32")

    def new_scalar(self) -> str:
        return self._new("scalar", "sreg_32_xm0_xexec")

    def new_mask(self) -> str:
        return self._new("mask", "sreg_64_xexec")

    def new_pair(self) -> str:
        return self._new("pair", "vreg_64")

    def vector(self) -> str:
        return self.use("vector")

    def scalar(self) -> str:
        return self.use("scalar")

    uniform = scalar

    def mask(self) -> str:
        return self.last("mask")

    def pair(self) -> str:
        return self.last("pair")

    def address(self) -> str:
        return "%address"
