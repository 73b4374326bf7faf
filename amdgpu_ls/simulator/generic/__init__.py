"""Runs GlobalISel's generic MIR, by saying each instruction in the operations of IR."""
