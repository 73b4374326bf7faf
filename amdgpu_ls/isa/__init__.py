"""What LLVM knows of AMD GPUs: opcodes, registers, processors, intrinsics and operand encodings."""
