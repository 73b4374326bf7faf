"""A checkout of llvm-project that names its own programs, before and after the user trusts it."""

import json
import sys
import zipfile

import pytest
from playwright.async_api import expect

from tests.editors.programs import PROJECT
from tests.editors.vscode import start_vscode

pytestmark = pytest.mark.editors


def write_program(path, script):
    """It leaves NAME.ran beside itself."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f'#!/bin/sh\ntouch "$0.ran"\n{script}\n')
    path.chmod(0o755)


def write_llc(folder, version):
    write_program(folder / "llc", f'[ "$1" = --version ] && echo "LLVM version {version}" || cat > /dev/null')


def rival_extension(vsix):
    """It claims a file for a language id of its own."""
    language = {"id": "mir", "aliases": ["Rival MIR"], "filenamePatterns": ["*.mir"]}
    manifest = {"name": "rival", "publisher": "test", "version": "1.0.0", "engines": {"vscode": "^1.91.0"}}
    with zipfile.ZipFile(vsix, "w") as archive:
        archive.writestr(
            "extension/package.json", json.dumps(manifest | {"contributes": {"languages": [language]}})
        )
    return vsix


async def test_nothing_of_the_workspace_runs_until_it_is_trusted(tmp_path):
    checkout = tmp_path / "llvm-project"
    (checkout / "llvm" / "lib" / "Target").mkdir(parents=True)
    write_llc(checkout / "build" / "bin", "23.0.1")
    write_llc(checkout / "named", "23.0.2")
    write_program(checkout / "python", f'exec "{sys.executable}" "$@"')
    (checkout / ".vscode").mkdir()
    named = {
        "amdgpu-ls.python": str(checkout / "python"),
        "amdgpu-ls.llvm": str(checkout / "named"),
        "amdgpu-ls.trusted": True,
    }
    (checkout / ".vscode" / "settings.json").write_text(json.dumps(named))
    own = {"amdgpu-ls.llvm": "build/bin", "amdgpu-ls.python": "./python", "amdgpu-ls.audit": False}
    rival = rival_extension(tmp_path / "rival.vsix")

    async with start_vscode(
        tmp_path / "vscode", checkout, settings=own, extensions=[rival], asks_for_trust=True
    ) as window:
        await window.open("branch.mir", (PROJECT / "examples" / "negated-mask.mir").read_text())
        await expect(window.status_bar).to_contain_text("Restricted Mode")
        await expect(window.status_bar).to_contain_text("Rival MIR")
        await expect(window.squiggles).to_have_count(1)
        await window.command("AMDGPU: Choose LLVM")
        await expect(window.rows.first).to_contain_text("Automatic")
        await window.page.keyboard.press("Escape")
        assert list(checkout.rglob("*.ran")) == []

        await window.command("Manage Workspace Trust")
        await window.page.get_by_role("button", name="Trust", exact=True).first.click()
        await expect(window.status_bar).not_to_contain_text("Restricted Mode")
        dialog = window.page.locator(".monaco-modal-editor-block")
        await dialog.get_by_role("button", name="Close Modal Editor").click()
        await expect(dialog).to_be_hidden()
        await window.open("branch.mir")
        await window.status_bar.get_by_text("LLVM 23.0.2").click()
        assert (checkout / "python.ran").exists()
        await expect(window.rows.first).to_contain_text("build/bin")
        assert not (checkout / "build" / "bin" / "llc.ran").exists()
        await window.pick("build/bin")
        await expect(window.status_bar).to_contain_text("LLVM 23.0.1")
        write_llc(checkout / "build" / "bin", "23.0.3")
        await expect(window.status_bar).to_contain_text("LLVM 23.0.3")

        (checkout / ".vscode" / "settings.json").write_text('{"amdgpu-ls.llvm": "auto"}')
        await window.toasts.get_by_role("button", name="Use build/bin").click()
