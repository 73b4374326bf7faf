"""Turn text into machine functions, each with a source map."""
