"""Functions, blocks and instructions of IR and MIR, with their target and stage."""
