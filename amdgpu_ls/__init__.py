"""A language server for LLVM IR and MIR that understands AMD GPUs."""

__version__ = "0.1.0"
