"""Facts about a function, each with its reason. Nothing here reports a fault."""
