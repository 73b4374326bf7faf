"""Reads MIR, and the dumps that LLVM prints between passes."""
