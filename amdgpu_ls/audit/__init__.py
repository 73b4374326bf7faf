"""Compiles functions, runs the rules on what LLVM makes of them, and finds the pass at fault."""
