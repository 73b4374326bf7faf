"""The order in which a wave runs the blocks of IR.

llc puts the arms of an if-else in a row, the false one first, with a flow block between them. A need for WQM
in the true arm therefore lies ahead of the false arm too.
"""

from collections import defaultdict

from amdgpu_ls.analysis.cfg import control_flow
from amdgpu_ls.blocks import Block
from amdgpu_ls.memo import flow_analysis
from amdgpu_ls.model.ir.function import IrBlock, IrFunction


class Layout:
    def __init__(self, function: IrFunction) -> None:
        self.successors = {block: list(block.successors) for block in function.blocks}
        self._flow = control_flow(function)
        for fork in self._flow.order:
            if len(fork.successors) == 2 and all(len(arm.predecessors) == 1 for arm in fork.successors):
                self._put_in_a_row(fork)
        self.predecessors: defaultdict[IrBlock, list[IrBlock]] = defaultdict(list)
        for block, targets in self.successors.items():
            for target in targets:
                self.predecessors[target].append(block)

    def _put_in_a_row(self, fork: IrBlock) -> None:
        (second, first), join = fork.successors, self._flow.post_dominators.parent(fork)
        if join is None or join in fork.successors:
            return
        between: IrBlock = Block("Flow", -1, fork.span)
        after = join
        for end in join.predecessors:
            if self._flow.dominators.dominates(first, end):
                # In the false arm of an outer branch with the same join, it already leads to a flow block.
                edge = end.successors.index(join)
                after, self.successors[end][edge] = self.successors[end][edge], between
        self.successors[fork][0] = between
        self.successors[between] = [second, after]


@flow_analysis
def layout_of(function: IrFunction) -> Layout:
    return Layout(function)
