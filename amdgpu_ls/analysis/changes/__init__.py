"""What a pass did: one function before it and after it."""
