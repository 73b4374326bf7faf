"""What pip is asked to install."""

import tomllib
from importlib.metadata import version
from pathlib import Path

import pytest
from packaging.requirements import Requirement

PROJECT = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text("utf-8"))["project"]
REQUIRED = {each.name: each for each in map(Requirement, PROJECT["dependencies"])}


@pytest.mark.parametrize(
    ("system", "machine", "python", "has_wheel"),
    [
        ("linux", "x86_64", "3.11", True),
        ("linux", "aarch64", "3.14", True),
        ("darwin", "arm64", "3.13", True),
        ("win32", "AMD64", "3.11", True),
        ("darwin", "x86_64", "3.13", False),
        ("linux", "ppc64le", "3.11", False),
        ("win32", "ARM64", "3.11", False),
        ("freebsd14", "amd64", "3.11", False),
    ],
)
def test_llvmlite_is_asked_for_only_where_it_has_a_wheel(system, machine, python, has_wheel):
    place = {"sys_platform": system, "platform_machine": machine, "python_version": python}
    assert REQUIRED["llvmlite"].marker.evaluate(place) == has_wheel


def test_pygls_is_pinned_to_the_version_whose_private_members_are_tested():
    assert str(REQUIRED["pygls"].specifier) == f"=={version('pygls')}"
