"""Runs LLVM IR, on whole waves."""
