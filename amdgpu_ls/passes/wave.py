"""Spells mask instructions for one wave size, and hands out registers for them."""

from amdgpu_ls.machine.operands import Operand
from amdgpu_ls.model.context import MachineContext

SETS_EXEC_AND_SCC = "implicit-def $exec, implicit-def dead $scc, implicit $exec"


class Wave:
    def __init__(self, context: MachineContext) -> None:
        self._function = context.function
        self.size = context.function.wave_size
        self.exec, self.vcc = ("$exec_lo", "$vcc_lo") if self.size == 32 else ("$exec", "$vcc")
        self.mask_class = "sreg_32_xm0_xexec" if self.size == 32 else "sreg_64_xexec"
        self.taken: set[str] = set()
        self._counts: dict[str, int] = {}

    def fresh(self, stem: str) -> str:
        count = self._counts[stem] = self._counts.get(stem, 0) + 1
        return self._function.fresh_register(stem if count == 1 else f"{stem}{count}", self.taken)

    def define(self, mask: str) -> str:
        return f"{mask}:{self.mask_class}" if mask.startswith("%") else mask

    def logic(
        self, result: str, operation: str, *sources: str, term: bool = False, keeps_scc: bool = False
    ) -> str:
        """`keeps_scc` says that the SCC which it sets is read."""
        scc = "" if operation == "MOV" else f", implicit-def {'' if keeps_scc else 'dead '}$scc"
        return f"{self.define(result)} = {self.opcode(operation, term)} {', '.join(sources)}{scc}"

    def save_exec(self, result: str, operation: str, source: str, *, term: bool = False) -> str:
        name = self.opcode(f"{operation}_SAVEEXEC", term)
        return f"{self.define(result)} = {name} {source}, {SETS_EXEC_AND_SCC}"

    def enter_strict(self, result: str, mode: str) -> str:
        return f"{self.define(result)} = ENTER_{mode} -1, {SETS_EXEC_AND_SCC}"

    def around_scc(self, statements: list[str]) -> list[str]:
        saved = self.fresh("saved_scc")
        return [f"{saved}:sreg_32_xm0 = COPY $scc", *statements, f"$scc = COPY {saved}"]

    def opcode(self, operation: str, term: bool) -> str:
        return f"S_{operation}_B{self.size}{'_term' if term else ''}"


def as_source(operand: Operand) -> str:
    """As a new instruction reads it."""
    return f"undef {operand.spelling}" if operand.is_undef else operand.spelling
