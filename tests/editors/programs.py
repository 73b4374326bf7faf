"""The programs that these tests drive."""

import fcntl
import os
import shutil
import subprocess
import sys
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[2]
EXTENSION = PROJECT / "editors" / "vscode"
_INSTALLED = PROJECT / ".venv" / "editors"


def program(name):
    """From what .ci/editors has installed, or else from PATH."""
    found = shutil.which(
        name, path=os.pathsep.join([*map(str, _INSTALLED.glob("*/bin")), os.environ["PATH"]])
    )
    assert found, f"{name} is not on PATH; .ci/editors installs it"
    return found


def built_vsix():
    """Builds it if a source is newer. Test processes that run side by side take turns."""
    vsix = EXTENSION / "amdgpu-ls.vsix"
    listing = ["git", "ls-files", "-z", "-co", "--exclude-standard", "amdgpu_ls", "editors", "pyproject.toml"]
    with (EXTENSION / "build").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        sources = [
            PROJECT / name for name in subprocess.check_output(listing, cwd=PROJECT, text=True).split("\0")
        ]
        newest = max(source.stat().st_mtime for source in sources if source.is_file())
        if not vsix.exists() or vsix.stat().st_mtime < newest:
            subprocess.run([EXTENSION / "build"], env=os.environ | {"PYTHON": sys.executable}, check=True)
    return vsix
