"""Opcodes that do one thing, where LLVM's tables have no flag for it. Ask `name in KILL`."""

import re
from collections.abc import Iterable


class Family:
    def __init__(self, *members: "str | Family") -> None:
        """Each member is a pattern for whole names, or a smaller family."""
        self._pattern: str = "|".join(each if isinstance(each, str) else each._pattern for each in members)
        self._known: dict[str, bool] = {}

    def __contains__(self, name: str) -> bool:
        if (found := self._known.get(name)) is None:
            found = self._known[name] = bool(re.fullmatch(self._pattern, name))
        return found

    def is_among(self, names: Iterable[str]) -> bool:
        return any(map(self.__contains__, names))


# Copies and spills
COPY = Family("COPY")
SCALAR_MOVE = Family(r"S_MOV_B(32|64)(_term)?")
MOVE = Family(COPY, SCALAR_MOVE)
VECTOR_MOVE = Family(r"V_MOV_B(32|64)_(e32|e64|PSEUDO)|V_ACCVGPR_(READ|WRITE|MOV)_B32(_e64)?|WWM_COPY")
PAIRING = Family("REG_SEQUENCE|INSERT_SUBREG|G_MERGE_VALUES")
UNDEFINED = Family("(G_)?IMPLICIT_DEF")
READ_LANE = Family("V_READLANE_B32|SI_RESTORE_S32_FROM_VGPR")
WRITE_LANE = Family("V_WRITELANE_B32|SI_SPILL_S32_TO_VGPR")
READ_FIRST_LANE = Family("V_READFIRSTLANE_B32")
READS_ONE_LANE = Family(READ_LANE, READ_FIRST_LANE)
SCALAR_SPILL = Family(r"SI_SPILL_S\d+_(SAVE|RESTORE)")
SPILL_PSEUDO = Family(r"SI_SPILL_\w+_(SAVE|RESTORE)")
INDEXED = Family(r"\w*(MOVREL|indirect|INDIRECT_REG)\w*")
"""These reach any register of a tuple that they name implicitly."""

# Control flow
VCC_BRANCH = Family(r"S_CBRANCH_VCCN?Z(_pad_s_nop)?")
SCC_BRANCH = Family(r"S_CBRANCH_SCC[01](_pad_s_nop)?")
BRANCH_IF_NO_LANE = Family(r"S_CBRANCH_EXECZ(_pad_s_nop)?")
BRANCH_IF_ANY_LANE = Family(r"S_CBRANCH_EXECNZ(_pad_s_nop)?")
EXEC_BRANCH = Family(BRANCH_IF_NO_LANE, BRANCH_IF_ANY_LANE)
WATERFALL_LOOP = Family("SI_WATERFALL_LOOP")
ELSE = Family("SI_ELSE")
STRUCTURED_BRANCH = Family("SI_IF|SI_LOOP", ELSE, WATERFALL_LOOP)
END_PROGRAM = Family(r"S_ENDPGM\w*")
TAIL_JUMP = Family(r"SI_TCRETURN\w*|SI_CS_CHAIN\w*|S_SETPC\w*")

# Lane modes
MODE_MARKER = Family("WQM|SOFT_WQM|STRICT_WQM|STRICT_WWM")
KILL = Family(r"SI_KILL_\w+")
DEMOTE = Family("SI_DEMOTE_I1")
DROPS_LANES = Family(KILL, DEMOTE)
LIVE_MASK_QUERY = Family("SI_PS_LIVE|SI_LIVE_MASK")
INIT_EXEC = Family("SI_INIT_EXEC|SI_INIT_EXEC_FROM_INPUT|SI_INIT_WHOLE_WAVE")
LANE_MODE_PSEUDO = Family(MODE_MARKER, r"SI_KILL_\w+_TERMINATOR", DEMOTE, LIVE_MASK_QUERY, INIT_EXEC)
"""None of these is left once lane modes are lowered."""
ENTER_STRICT = Family("ENTER_STRICT_W[QW]M")
EXIT_STRICT = Family("EXIT_STRICT_W[QW]M")
EARLY_TERMINATE = Family("SI_EARLY_TERMINATE_SCC0")
