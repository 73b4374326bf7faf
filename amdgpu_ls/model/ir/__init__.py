"""LLVM IR: functions, their instructions, and what stands between them."""
