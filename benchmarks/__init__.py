"""Times the real server and command line beside LLVM's own tools. See docs/performance.md."""
