"""What passes make of a file, for `run`, `pipeline` and the editor's previews."""
