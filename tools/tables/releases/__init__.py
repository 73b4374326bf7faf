"""What other LLVMs than the tables' own have, and lack."""
