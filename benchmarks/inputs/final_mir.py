"""MIR as it is emitted: physical registers, writes to exec, waits and wait states."""

from benchmarks.inputs.mir import SAMPLE, Mir, registers

_IMAGE = f"{registers('sgpr', 0, 8)}, {registers('sgpr', 8, 4)}"
_LIVE_LANES = registers("sgpr", 24, 2)
_ALWAYS_LIVE = [registers("vgpr", 0, 32), registers("sgpr", 0, 16), registers("sgpr", 16, 8), _LIVE_LANES]
_FIRST_SAVED = 28
_MEANWHILE = "{new_vector} = V_SUB_U32_e32 {literal}, {vector}, implicit $exec"
_USE = "{new_vector} = V_OR_B32_e32 {vector}, $vgpr32, implicit $exec"
_VMCNT_0, _LGKMCNT_0 = "S_WAITCNT 3952", "S_WAITCNT 49279"


class FinalMir(Mir):
    title = "final MIR"
    last_pass = "branch-relaxation"
    typed = "    $vgpr40 = V_MOV_B32_e32 7, implicit $exec"

    loads = f"""
        $vgpr32 = GLOBAL_LOAD_DWORD {{address}}, {{offset}}, 0, implicit $exec :: (load (s32), addrspace 1) \
            | {_MEANWHILE} | {_VMCNT_0} | {_USE}
        $vgpr32 = DS_READ_B32_gfx9 {{vector}}, {{offset}}, 0, implicit $exec :: (load (s32), addrspace 3) \
            | {_MEANWHILE} | {_LGKMCNT_0} | {_USE}
        {{new_scalar}} = S_LOAD_DWORD_IMM $sgpr12_sgpr13, {{offset}}, 0 :: (load (s32), addrspace 4) \
            | {_MEANWHILE} | {_LGKMCNT_0}
        S_NOP 1 | $vgpr2 = V_MOV_B32_dpp $vgpr2, {{vector}}, {{small}}, 15, 15, 0, implicit $exec"""
    stores = """
        GLOBAL_STORE_DWORD {address}, {vector}, {offset}, 0, implicit $exec :: (store (s32), addrspace 1)
        DS_WRITE_B32_gfx9 {vector}, {vector}, {offset}, 0, implicit $exec :: (store (s32), addrspace 3)"""
    samples = f"""
        $vgpr32 = IMAGE_SAMPLE_V1_V2 $vgpr2_vgpr3, {_IMAGE}, {SAMPLE} | {_MEANWHILE} | {_VMCNT_0} | {_USE}"""
    branch_lines, loop_lines, end_lines = 8, 10, 4

    def kinds(self) -> list[str]:
        """A shader's body runs in whole quads, where it must not store."""
        return [kind for kind in super().kinds() if kind != self.stores or not self.is_shader]

    def begin(self) -> None:
        self._saved: list[str] = []
        self.open_body()
        self.label(0)
        if self.is_shader:
            self.write(f"{_LIVE_LANES} = S_MOV_B64 $exec", "$exec = S_WQM_B64 $exec, implicit-def $scc")
        self.write("{new_vector} = V_MOV_B32_e32 {literal}, implicit $exec")

    def label(self, block: int) -> None:
        super().label(block)
        self.write("liveins: " + ", ".join([*_ALWAYS_LIVE, *self._saved]))

    def branch(self, run: int) -> None:
        then, join, saved = next(self.blocks), next(self.blocks), self._save()
        self.write(
            "V_CMP_GT_U32_e32 {literal}, {vector}, implicit-def $vcc, implicit $exec",
            f"{saved} = S_AND_SAVEEXEC_B64 $vcc, implicit-def $exec, implicit-def $scc, implicit $exec",
            f"S_CBRANCH_EXECZ %bb.{join}, implicit $exec",
        )
        self.label(then)
        self.straight(run)
        self._restore(join)

    def loop(self, depth: int, run: int) -> None:
        head, done = next(self.blocks), self._save()
        self.write(f"{done} = S_MOV_B64 0")
        self.label(head)
        self.straight(run)
        if depth > 1:
            self.loop(depth - 1, run)
        self.write(
            "V_CMP_NE_U32_e32 {literal}, {vector}, implicit-def $vcc, implicit $exec",
            f"{done} = S_OR_B64 killed $vcc, {done}, implicit-def $scc",
            f"$exec = S_ANDN2_B64 $exec, {done}, implicit-def $scc",
            f"S_CBRANCH_EXECNZ %bb.{head}, implicit $exec",
        )
        self._restore(next(self.blocks))

    def end(self) -> None:
        self.write(
            f"$exec = S_AND_B64 $exec, {_LIVE_LANES}, implicit-def $scc" if self.is_shader else "S_NOP 0"
        )
        self.close_body()

    def _save(self) -> str:
        self._saved.append(registers("sgpr", _FIRST_SAVED + 2 * len(self._saved), 2))
        return self._saved[-1]

    def _restore(self, block: int) -> None:
        self.label(block)
        self.write(f"$exec = S_OR_B64 $exec, killed {self._saved.pop()}, implicit-def $scc")

    def vector(self) -> str:
        return f"$vgpr{self.random.randrange(2, 32)}"

    def scalar(self) -> str:
        return f"$sgpr{self.random.randrange(16, 24)}"

    def uniform(self) -> str:
        """One that no loop writes, so that vector code may read it anywhere."""
        return f"$sgpr{self.random.randrange(16)}"

    def mask(self) -> str:
        return "$sgpr26_sgpr27"

    def address(self) -> str:
        return "$vgpr0_vgpr1"

    new_vector, new_scalar, new_mask = vector, scalar, mask
