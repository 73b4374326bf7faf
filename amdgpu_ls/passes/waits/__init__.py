"""Placing waits and wait states, for the fixes and the passes that need them."""
