"""Lines, spans and edits."""
