"""Regenerates the tables of other LLVMs: `python -m tools.tables.releases --wheel DIR LLVM_CONFIG...`."""

import argparse
import json
import re
import sys
import tempfile
from pathlib import Path

from amdgpu_ls.isa.versions import KNOWN_VERSIONS
from tools.tables.output import add_check_option, update
from tools.tables.programs import build, run
from tools.tables.releases.additions import intrinsic_tables, name_tables, processor_tables
from tools.tables.releases.layouts import layout_tables
from tools.tables.releases.probes import listed_by, mir_words
from tools.tables.releases.wheel import read_wheel
from tools.tables.rows import Json, Tables

_WORD = re.compile(rb"(?<![\w.$-])(?![iusbf]\d|cc\d)[a-z][a-z_0-9]{0,40}(?![\w.$-])")


def candidate_keywords(library: Path, llvm_configs: list[str]) -> list[str]:
    """Lexers keep no list of their words, but printers and headers hold them."""
    texts = [run("strings", "-n2", "-d", library).encode()]
    for llvm_config in llvm_configs:
        tokens = Path(run(llvm_config, "--includedir"), "llvm/AsmParser/LLToken.h")
        texts.append(tokens.read_bytes().replace(b"kw_", b" "))
    return sorted({word.decode() for text in texts for word in _WORD.findall(text)})


def dump_release(llvm_config: str, words: list[str]) -> Json:
    parts = ("amdgpudesc", "amdgpuinfo", "amdgpuutils", "asmparser")
    path = f"-Wl,-rpath,{run(llvm_config, '--libdir')}"
    with tempfile.TemporaryDirectory() as folder:
        program = build("releases/dump.cpp", Path(folder), llvm_config, path, components=parts)
        return json.loads(run(program, text="\n".join(words)))


def build_tables(releases: dict[int, Json], llcs: dict[int, Path]) -> Tables:
    spelt = mir_words(llcs)
    for version, llc in llcs.items():
        releases[version]["words"] = spelt[version] | listed_by(llc)
    tables = layout_tables(releases) | processor_tables(releases) | intrinsic_tables(releases)
    return tables | name_tables(releases)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "llvm_configs", nargs="+", metavar="LLVM_CONFIG", help="one for each of LLVM 16 to 22"
    )
    parser.add_argument(
        "--wheel", type=Path, required=True, help="holds bin/llc and wheel/triton, of LLVM 24"
    )
    add_check_option(parser)
    options = parser.parse_args()
    configs = {int(run(each, "--version").partition(".")[0]): each for each in options.llvm_configs}
    if missing := set(KNOWN_VERSIONS[:-1]) - configs.keys():
        parser.error(f"no llvm-config of LLVM {', '.join(map(str, sorted(missing)))} was given")
    library = options.wheel / "wheel/triton/_C/libtriton.so"
    words = candidate_keywords(library, options.llvm_configs)
    releases = {version: dump_release(configs[version], words) for version in sorted(configs)}
    releases[KNOWN_VERSIONS[-1]] = read_wheel(library, words)
    llcs = {version: Path(run(each, "--bindir"), "llc") for version, each in sorted(configs.items())}
    llcs[KNOWN_VERSIONS[-1]] = options.wheel / "bin/llc"
    return update(build_tables(releases, llcs), only_check=options.check)


if __name__ == "__main__":
    sys.exit(main())
