"""Facts about a function, each with its reason. Nothing here reports a fault.

Most analyses build on `cfg`, `dataflow`, `scans` and `values`. Before recognising an instruction or an
operand by its name, look in `isa/families`, and in `effects`, `exec_mask` and `banks` of `machine/`.
"""
