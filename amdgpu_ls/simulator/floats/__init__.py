"""How IR and machine code run float operations: in which mode, and with what latitude."""
