"""What lane modes need to know of a function, whether it is IR or MIR."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import Generic

from amdgpu_ls.analysis.wqm.modes import Role
from amdgpu_ls.blocks import Block, Function, Inst
from amdgpu_ls.model.context import AnyContext

WQM_OUTPUTS = "amdgpu-ps-wqm-outputs"


class Code(ABC, Generic[Inst]):
    """The defaults describe code that is not yet machine code."""

    function: Function[Inst]
    roles: Mapping[Inst, Role]
    """In the order of the text."""
    is_lowered = False
    edges_agree = True
    """Whether all edges into a block must carry one mode. Late passes merge blocks without regard to it."""

    @abstractmethod
    def sources(self, instruction: Inst) -> Iterable[Inst]:
        """The instructions whose results it may read."""

    @abstractmethod
    def inactive_sources(self, set_inactive: Inst) -> Iterable[Inst] | None:
        """What computes the value for the inactive lanes. None if that value is undefined."""

    @abstractmethod
    def is_terminator(self, instruction: Inst) -> bool: ...

    @abstractmethod
    def is_branch(self, instruction: Inst) -> bool: ...

    @abstractmethod
    def follows_exec(self, instruction: Inst) -> bool:
        """Whether it matters to it which lanes are on."""

    @abstractmethod
    def is_store(self, instruction: Inst) -> bool:
        """To vector memory. LLVM counts a sample with no result as one."""

    @abstractmethod
    def opening_in_wqm(self) -> int | None:
        """How many instructions at the top run in WQM for no need. None if WQM waits for the first need."""

    def returned_sources(self, instruction: Inst) -> Iterable[Inst] | None:
        """For a return that itself stands for the copies of WQM outputs, what computes them."""
        return None

    def has_constant_input(self, sample: Inst) -> bool:
        """Whether a coordinate will be set by a move, just above the sample, that the code does not show."""
        return False

    def predecessors(self, block: Block[Inst]) -> Sequence[Block[Inst]]:
        """As the wave runs them."""
        return block.predecessors

    def successors(self, block: Block[Inst]) -> Sequence[Block[Inst]]:
        return block.successors

    def writes_exec(self, instruction: Inst) -> bool:
        """As control flow does. Kills and initialisations do not count."""
        return False

    def rejoins_lanes(self, instruction: Inst) -> bool:
        """Whether it turns on lanes that an earlier block saved."""
        return False

    def minds_empty_exec(self, instruction: Inst) -> bool:
        """Whether it has an effect even when no lane is on."""
        return False

    def can_switch_at(self, block: Block[Inst], index: int) -> bool:
        return True

    def is_scc_live(self, block: Block[Inst], index: int) -> bool:
        return False


def takes_derivatives(context: AnyContext) -> bool:
    """Only pixel shaders have quads, and compute-only processors have no implicit derivatives."""
    target = context.target
    return context.calling_convention == "amdgpu_ps" and (
        target.processor is None or target.has("extended-image-insts")
    )
