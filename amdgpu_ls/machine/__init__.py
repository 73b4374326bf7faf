"""Machine code, decoded: registers, instructions and functions. It knows no syntax."""
