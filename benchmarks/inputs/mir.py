"""What MIR looks like at any stage."""

from collections.abc import Sequence
from typing import ClassVar, Self

from benchmarks.inputs.writer import TARGET, Writer

SAMPLE = "2, 0, 0, 0, 0, 0, 0, 0, implicit $exec :: (dereferenceable load (s32), addrspace 8)"


def registers(bank: str, first: int, count: int) -> str:
    return "$" + "_".join(f"{bank}{number}" for number in range(first, first + count))


class Mir(Writer):
    suffix = ".mir"
    baseline = f"llc-22 {TARGET} -run-pass=none -o /dev/null"
    editable = r"= (V_(ADD_U32|XOR_B32|MOV_B32)_e32|S_MOV_B32) \d+"
    broken = "---\nname: f0\nbody: |\n  bb.0:\n    S_BRANCH %bb.9\n...\n"
    last_pass: ClassVar[str]

    arithmetic = """
        {new_vector} = V_MOV_B32_e32 {literal}, implicit $exec
        {new_vector} = V_ADD_U32_e32 {literal}, {vector}, implicit $exec
        {new_vector} = V_XOR_B32_e32 {literal}, {vector}, implicit $exec
        {new_vector} = V_AND_B32_e32 {uniform}, {vector}, implicit $exec
        {new_vector} = V_LSHLREV_B32_e32 {small}, {vector}, implicit $exec
        {new_vector} = V_MUL_LO_U32_e64 {vector}, {vector}, implicit $exec
        {new_vector} = V_BFE_U32_e64 {vector}, {small}, {small}, implicit $exec
        {new_vector} = V_ADD3_U32_e64 {vector}, {uniform}, {vector}, implicit $exec
        {new_vector} = V_CVT_F32_U32_e32 {vector}, implicit $mode, implicit $exec
        {new_vector} = nofpexcept V_MUL_F32_e32 {literal}, {vector}, implicit $mode, implicit $exec
        {new_vector} = nofpexcept V_RCP_F32_e32 {vector}, implicit $mode, implicit $exec
        {new_vector} = contract nofpexcept V_FMA_F32_e64 0, {vector}, 1, {vector}, 0, {vector}, 0, 0, \
implicit $mode, implicit $exec
        {new_mask} = V_CMP_LT_I32_e64 {vector}, {uniform}, implicit $exec \
            | {new_vector} = V_CNDMASK_B32_e64 0, {vector}, 0, {vector}, {mask}, implicit $exec
        {new_scalar} = S_MOV_B32 {literal}
        {new_scalar} = S_ADD_I32 {scalar}, {literal}, implicit-def dead $scc
        {new_scalar} = S_LSHL_B32 {scalar}, {small}, implicit-def dead $scc
        S_CMP_LT_U32 {scalar}, {literal}, implicit-def $scc \
            | {new_scalar} = S_CSELECT_B32 {scalar}, {small}, implicit $scc
        {new_scalar} = V_READFIRSTLANE_B32 {vector}, implicit $exec"""
    indent = "    "

    @classmethod
    def preamble(cls, functions: Sequence[Self]) -> list[str]:
        """A machine function's calling convention is that of its IR function."""
        stubs = [
            f"  define amdgpu_{'ps' if each.is_shader else 'kernel'} void @{each.name}() {{ ret void }}"
            for each in functions
        ]
        return [f"# RUN: llc {TARGET} -start-after={cls.last_pass} -o - %s", "--- |", *stubs, "..."]

    def open_body(self) -> None:
        self.lines += ["---", f"name: {self.name}", "tracksRegLiveness: true", "body: |"]

    def label(self, block: int) -> None:
        self.block = block
        self.lines.append(f"  bb.{block}:")

    def close_body(self) -> None:
        if self.is_shader:
            self.write("EXP_DONE 0, {vector}, {vector}, {vector}, {vector}, -1, 0, 15, implicit $exec")
        else:
            self.write("GLOBAL_STORE_DWORD {address}, {vector}, {offset}, 0, implicit $exec")
        self.write("S_ENDPGM 0")
        self.lines.append("...")
