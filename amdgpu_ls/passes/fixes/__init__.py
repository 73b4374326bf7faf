"""Changes that only a quick fix makes."""
