"""LLVM IR, one statement at a time."""
