"""Many one-function MIR snippets as one file, so that llc verifies them in a single run."""

from tests.support.commands import assert_llvm_accepts


def assert_llvm_accepts_all(snippets):
    by_header = {}
    for number, text in enumerate(snippets):
        header, separator, function = text.rpartition("---\nname: f\n")
        if separator and "--- |" not in header:
            by_header.setdefault(header, []).append(f"---\nname: f{number}\n{function}")
        else:
            assert_llvm_accepts(text)
    for header, functions in by_header.items():
        assert_llvm_accepts(header + "".join(functions))
