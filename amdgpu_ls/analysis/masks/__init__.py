"""What lane masks and exec hold, and where exec is set up and restored."""
