"""What generic opcodes are in terms of IR, one file per family."""
