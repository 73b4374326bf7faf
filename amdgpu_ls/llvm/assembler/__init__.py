"""Runs llvm-mc and llvm-objdump, for the assembly that only they can spell out."""
