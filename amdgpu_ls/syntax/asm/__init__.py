"""AMDGPU assembly: its lines, and each instruction as the opcode and operands that MIR has for it."""
