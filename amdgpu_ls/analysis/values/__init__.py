"""Who defines a register, who uses it, and what it holds behind copies, halves and spills."""
