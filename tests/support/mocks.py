"""Stand-ins for llc, and small files to give them."""

import shutil
from pathlib import Path
from textwrap import dedent

import pytest

from tests.support.commands import cli_json
from tests.support.snippets import unmarked

needs_shell = pytest.mark.skipif(not shutil.which("sh"), reason="the mock llc is a shell script")


class MockLlc:
    """A folder with an `llc` that logs each run and then does `script`. `$input` is what it was given."""

    def __init__(self, folder, script="exit 0", version="22.1.0"):
        self.folder = folder / "mock llvm"
        self.folder.mkdir(exist_ok=True)
        self.path = self.folder / "llc"
        self.rebuild(script, version)

    def rebuild(self, script, version="22.1.0"):
        new = self.folder / "new"
        new.write_text(
            f"""#!/bin/sh
            [ "$1" = --version ] && echo "LLVM version {version}" && exit
            here=$(dirname "$0"); input="$here/$$.input"
            cat > "$input"; printf '%s\\0%s\\0%s\\n' $$ "$PWD" "$*" >> "$here/log"
            {dedent(script)}
            """
        )
        new.chmod(0o755)
        new.replace(self.path)

    @classmethod
    def real(cls, folder):
        return cls(folder, 'exec llc-22 "$@" < "$input"')

    @property
    def runs(self):
        """The process id, working folder, flags and input of each."""
        log = self.folder / "log"
        rows = [line.split("\0") for line in log.read_text().splitlines()] if log.exists() else []
        return [
            (int(pid), Path(cwd), flags, (self.folder / f"{pid}.input").read_text())
            for pid, cwd, flags in rows
        ]


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def machine_file(flags="-mcpu=gfx900", **bodies):
    documents = (
        f"---\nname: {name}\ntracksRegLiveness: true\nbody: |\n  bb.0:\n    {body}\n    S_ENDPGM 0\n...\n"
        for name, body in bodies.items()
    )
    return f"# RUN: llc -mtriple=amdgcn {flags} -run-pass=none %s\n" + "".join(documents)


def findings(text, *options):
    return cli_json("check", "-", *options, stdin=unmarked(dedent(text)))


def places(text, *options):
    return sorted({(item["line"], item["code"]) for item in findings(text, *options)})
