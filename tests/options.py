"""A plugin, so that pytest knows these before it could take the corpus for a folder of tests."""

from pathlib import Path


def pytest_addoption(parser):
    parser.addoption("--corpus", type=Path, metavar="DIR", help="a folder of LLVM's own tests")
    parser.addoption("--shared", type=Path, metavar="DIR", help="a folder with kernels/ and vectors/")
    parser.addoption(
        "--full", action="store_true", help="take the whole corpus where a sample is the default"
    )
    parser.addoption("--slow", action="store_true", help="also run the tests that take seconds each")
    parser.addoption("--editors", action="store_true", help="also drive real editors")
