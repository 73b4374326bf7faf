"""Starts the bundled server: `python -I -S run.py FOLDER...`, where llvmlite and NumPy may be."""

import sys
from pathlib import Path

if __name__ == "__main__":
    sys.path[:0] = [str(Path(__file__).with_name("libs")), *sys.argv[1:]]
    from amdgpu_ls.server.main import create_server
    from amdgpu_ls.workspace.settings import Settings

    create_server(Settings()).start_io()
