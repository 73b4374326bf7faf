"""Facts about a function, each with its reason. Nothing here reports a fault.

Most analyses build on `control_flow`, `dataflow` and `register_flow`. Before recognising an instruction or an
operand by its name, look in `exec_writes`, `banks`, `spill_places` and `inline_asm`.
"""
