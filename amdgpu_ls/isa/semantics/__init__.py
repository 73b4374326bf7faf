"""What arithmetic computes, as NumPy functions, one file per family. IR and machine code share them.

Only the simulator imports this folder, so that a keystroke never waits for NumPy.
"""
