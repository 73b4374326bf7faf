"""Runs the command line, and LLVM 22 as the oracle."""

import json
import os
import re
import subprocess

from click.testing import CliRunner

from amdgpu_ls.cli.main import main

_IS_MIR = re.compile(r"^(---|body:)", re.MULTILINE).search


def cli(*arguments, stdin=None):
    """Click's result: `exit_code`, `stdout` and `stderr`."""
    return CliRunner().invoke(main, [str(each) for each in arguments], input=stdin, catch_exceptions=False)


def cli_json(command, *arguments, stdin=None):
    return json.loads(cli(command, "--format", "json", *arguments, stdin=stdin).stdout)


def llvm_tool(name, *flags, text):
    return subprocess.run(
        [f"{name}-22", *flags],
        input=text,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        timeout=120,
        env={**os.environ, "LLVM_DISABLE_SYMBOLIZATION": "1"},
    )


def target_flags(text):
    """The target that the first RUN line names."""
    run = re.search(r"RUN:[^|\n]*", text)
    return re.findall(r"(?<= )--?m(?:triple|arch|cpu|attr)=\S+", run[0]) if run else []


def llc(text, *flags):
    """llc-22 on the text, for the target of its first RUN line unless `flags` name one."""
    named = {flag.partition("=")[0] for flag in flags}
    target = [flag for flag in target_flags(text) if flag.partition("=")[0] not in named]
    language = "mir" if _IS_MIR(text) else "ir"
    return llvm_tool("llc", "-x", language, *target, *flags, "-o", "-", text=text)


def assert_llvm_accepts(text):
    result = (
        llc(text, "-run-pass=none") if _IS_MIR(text) else llvm_tool("llvm-as", "-o", os.devnull, text=text)
    )
    assert result.returncode == 0, f"{result.stderr[-3000:]}\n{text}"
