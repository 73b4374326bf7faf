"""`amdgpu-ls doctor`."""

import json
from typing import TypedDict

import click

from amdgpu_ls import __version__
from amdgpu_ls.cli.options import format_option, settings_options
from amdgpu_ls.cli.terminal import printable
from amdgpu_ls.isa.versions import OLDEST_VERSION, TABLES_VERSION
from amdgpu_ls.llvm.programs.discovery import embedded_llvm, installed_llvms
from amdgpu_ls.llvm.programs.toolchain import Llvm
from amdgpu_ls.simulator.availability import NO_NUMPY, has_numpy
from amdgpu_ls.syntax.section import Language
from amdgpu_ls.workspace.background.with_llvm import llvm_for
from amdgpu_ls.workspace.settings import Settings

_NEEDS_LLVM = {
    Language.IR: "LLVM's IR verifier, the audit of compiled IR, blame, and previews of LLVM's passes on IR",
    Language.MIR: "the machine verifier, the audit of compiled MIR, and previews of LLVM's passes on MIR",
}
_NEEDS_TOOL = {"llvm-mc": "macros in assembly", "llvm-objdump": "code objects", "llvm-reduce": "`reduce`"}
_ADVICE = "Install LLVM (Debian: apt install llvm-22), or name a build with --llvm DIR."


class _Entry(TypedDict):
    name: str
    version: str
    path: str
    used_for: list[str]
    note: str


@click.command("doctor", short_help="Show which LLVMs were found, and which is used.")
@format_option()
@settings_options
def command(output_format: str, settings: Settings) -> None:
    """Show which LLVMs were found, which is used, and what is off without one."""
    chosen = {language: llvm_for(settings.llvm, language) for language in _NEEDS_LLVM}
    found = [*(llvm for llvm, _ in chosen.values()), *installed_llvms(), embedded_llvm()]
    by_binary = {llvm.path.resolve(): llvm for llvm in reversed(found) if llvm}
    report = [
        _entry(llvm, [language.name for language, (used, _) in chosen.items() if used == llvm])
        for llvm in sorted(by_binary.values(), key=lambda llvm: llvm.version, reverse=True)
    ]
    if output_format == "json":
        click.echo(json.dumps(report, indent=2))
        return
    lines = [f"amdgpu-ls {__version__}, with the tables of LLVM {TABLES_VERSION}", "", "Found:"]
    lines += [_line(entry) for entry in report] or ["  no LLVM"]
    lines.append("")
    for language, (llvm, absence) in chosen.items():
        if llvm:
            lines.append(f"{language.name} uses {llvm.name}.")
        else:
            lines.append(f"{language.name} uses no LLVM" + (f": {absence}." if absence else ", as asked."))
            lines.append(f"  Off: {_NEEDS_LLVM[language]}.")
    installed, _ = chosen[Language.MIR]
    for tool, use in _NEEDS_TOOL.items():
        if not installed or not installed.program(tool):
            lines.append(f"There is no {tool} beside the chosen llc. It is for {use}.")
    if not has_numpy():
        lines.append(f"Nothing is simulated: {NO_NUMPY}.")
    if not all(llvm for llvm, _ in chosen.values()):
        lines += ["", "The rules, hovers and built-in passes work without LLVM.", _ADVICE]
    click.echo("\n".join(map(printable, lines)))


def _entry(llvm: Llvm, used_for: list[str]) -> _Entry:
    return {
        "name": llvm.name,
        "version": ".".join(map(str, llvm.version)),
        "path": str(llvm.path.parent if llvm.is_embedded else llvm.path),
        "used_for": used_for,
        "note": _note(llvm),
    }


def _line(entry: _Entry) -> str:
    note = f"  ({entry['note']})" if entry["note"] else ""
    return f"{'*' if entry['used_for'] else ' '} {entry['name']:<22} {entry['path']}{note}"


def _note(llvm: Llvm) -> str:
    if not llvm.version:
        return "does not answer --version"
    if not llvm.has_amdgpu:
        return "has no AMDGPU target"
    if llvm.major < OLDEST_VERSION:
        return f"too old: {OLDEST_VERSION} is the oldest that works"
    if llvm.is_embedded:
        return "cannot read MIR, and has few of opt's passes"
    return "" if llvm.has("opt") else "has no opt, so IR passes cannot be previewed"
