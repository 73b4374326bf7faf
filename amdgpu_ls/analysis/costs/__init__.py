"""What allocated code costs: its registers and memory, its occupancy, and what is in its loops."""
