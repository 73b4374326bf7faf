"""One file per diagnostic code: its check, its fix and its documentation."""
