"""Control dependence: the branches that decide whether a block runs."""

from collections import defaultdict
from collections.abc import Iterator

from amdgpu_ls.analysis.cfg import control_flow
from amdgpu_ls.blocks import Block, Function, Inst
from amdgpu_ls.memo import flow_analysis


def deciding_blocks(function: Function[Inst], block: Block[Inst]) -> Iterator[Block[Inst]]:
    """Those whose branch decides whether or how often it runs, directly or not. The nearest come first."""
    direct = _direct_deciders(function)
    work, seen = [block], set()
    for current in work:
        for decider in direct.get(current, ()):
            if decider not in seen:
                seen.add(decider)
                work.append(decider)
                yield decider


@flow_analysis
def _direct_deciders(function: Function[Inst]) -> dict[Block[Inst], list[Block[Inst]]]:
    flow, found = control_flow(function), defaultdict[Block[Inst], list[Block[Inst]]](list)
    for branch in flow.order:
        if len(branch.successors) > 1:
            meeting = flow.post_dominators.parent(branch)
            work = list(branch.successors)
            for block in work:
                if block is not meeting and found[block][-1:] != [branch]:
                    found[block].append(branch)
                    if after := flow.post_dominators.parent(block):
                        work.append(after)
                    elif len(block.successors) == 1:  # on the way into an endless loop
                        work += block.successors
    return found
