"""The language server. Only this layer knows LSP."""
