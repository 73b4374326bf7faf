"""Whether compiled code behaves as its source does. It may be more defined than the source, never less."""
