"""Whether operands fit what their instruction takes."""
