"""Finds LLVM, runs it in other processes, and maps its answers to lines. It never uses a shell."""
