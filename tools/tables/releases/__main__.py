"""Regenerates the tables of other LLVMs: `python -m tools.tables.releases --wheel DIR LLVM_CONFIG...`."""

import argparse
import json
import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from amdgpu_ls.isa.versions import KNOWN_VERSIONS
from tools.tables.__main__ import run, update
from tools.tables.releases.additions import intrinsic_tables, name_tables, processor_tables
from tools.tables.releases.layouts import layout_tables
from tools.tables.releases.probes import listed_by, mir_words
from tools.tables.releases.wheel import read_wheel
from tools.tables.rows import Json

_WORD = re.compile(rb"(?<![\w.$-])(?![iusbf]\d|cc\d)[a-z][a-z_0-9]{0,40}(?![\w.$-])")


def candidate_keywords(library: Path, llvm_configs: list[str]) -> list[str]:
    """Lexers keep no list of their words, but printers and headers hold them."""
    texts = [run("strings", "-n2", "-d", library).encode()]
    for llvm_config in llvm_configs:
        tokens = Path(run(llvm_config, "--includedir"), "llvm/AsmParser/LLToken.h")
        texts.append(tokens.read_bytes().replace(b"kw_", b" "))
    return sorted({word.decode() for text in texts for word in _WORD.findall(text)})


def dump_release(llvm_config: str, words: list[str]) -> Json:
    compiling = shlex.split(run(llvm_config, "--cxxflags"))
    parts = ("amdgpudesc", "amdgpuinfo", "amdgpuutils", "asmparser")
    linking = shlex.split(run(llvm_config, "--link-static", "--ldflags", "--libs", *parts, "--system-libs"))
    with tempfile.TemporaryDirectory() as folder:
        program, source = Path(folder, "dump"), Path(__file__).with_name("dump.cpp")
        run(
            "g++",
            "-w",
            *compiling,
            source,
            "-o",
            program,
            *linking,
            f"-Wl,-rpath,{run(llvm_config, '--libdir')}",
        )
        done = subprocess.run([program], input="\n".join(words), check=True, capture_output=True, text=True)
    return json.loads(done.stdout)


def write_tables(releases: dict[int, Json], llcs: dict[int, Path], *, write: bool) -> list[str]:
    spelt = mir_words(llcs)
    for version, llc in llcs.items():
        releases[version]["words"] = spelt[version] | listed_by(llc)
    tables = layout_tables(releases) | processor_tables(releases) | intrinsic_tables(releases)
    return update(tables | name_tables(releases), write=write)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "llvm_configs", nargs="+", metavar="LLVM_CONFIG", help="one for each of LLVM 16 to 22"
    )
    parser.add_argument(
        "--wheel", type=Path, required=True, help="holds bin/llc and wheel/triton, of LLVM 24"
    )
    parser.add_argument("--check", action="store_true", help="write nothing; fail if a table would change")
    options = parser.parse_args()
    configs = {int(run(each, "--version").partition(".")[0]): each for each in options.llvm_configs}
    if missing := set(KNOWN_VERSIONS[:-1]) - configs.keys():
        parser.error(f"no llvm-config of LLVM {', '.join(map(str, sorted(missing)))} was given")
    library = options.wheel / "wheel/triton/_C/libtriton.so"
    words = candidate_keywords(library, options.llvm_configs)
    releases = {version: dump_release(configs[version], words) for version in sorted(configs)}
    releases[KNOWN_VERSIONS[-1]] = read_wheel(library, words)
    llcs = {version: Path(run(each, "--bindir"), "llc") for version, each in sorted(configs.items())}
    stale = write_tables(
        releases, llcs | {KNOWN_VERSIONS[-1]: options.wheel / "bin/llc"}, write=not options.check
    )
    print("out of date:" if options.check else "rewritten:", ", ".join(stale) or "none")
    return 1 if options.check and stale else 0


if __name__ == "__main__":
    sys.exit(main())
