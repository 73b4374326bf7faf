"""The names that llc gives to what a MIR function has numbered."""

from amdgpu_ls.readers.mir.function import MirFunction


def names_in_llc(function: MirFunction) -> dict[str, str]:
    """On reading MIR, llc numbers its blocks and its registers in order of appearance."""
    registers = dict.fromkeys(
        [
            *(f"%{item.text_of('id')}" for item in function.items("registers")),
            *filter(None, (item.text_of("virtual-reg") for item in function.items("liveins"))),
            *(
                each.name
                for instruction in function.instructions
                for each in instruction.operands
                if each.is_virtual
            ),
        ]
    )
    names = {name: f"%{number}" for number, name in enumerate(registers) if name[1:].isdecimal()}
    return names | {block.name: f"bb.{block.index}" for block in function.blocks}
