"""Asks LLVM's assembler which mnemonics it takes on each processor, and its printer how they are written."""

import json
import re
import tempfile
from itertools import accumulate
from pathlib import Path

from tools.tables.programs import build, run
from tools.tables.rows import Json

_PRIVATE = re.compile(
    r"^\w+ (\w+) [rt] (_Z\w*?(MatchTable\d|MnemonicTable|FeatureBitsets|applyMnemonicAliases"
    r"|ComputeAvailableFeatures)\w*)$",
    re.MULTILINE,
)


def dump_assembler(llvm_config: str, backend: Json) -> Json:
    library = Path(run(llvm_config, "--libdir"), "libLLVMAMDGPUAsmParser.a")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        run("ar", "x", f"--output={folder}", library)
        parser = folder / "AMDGPUAsmParser.cpp.o"
        symbols = sorted(_PRIVATE.findall(run("nm", "-S", parser)), key=lambda symbol: symbol[2])
        run("objcopy", *(f"--redefine-sym={mangled}={plain}" for _, mangled, plain in symbols), parser)
        run("objcopy", *(f"--globalize-symbol={plain}" for _, _, plain in symbols), parser)
        sizes = ",".join(f"0x{size}" for size, _, plain in symbols if plain.startswith("MatchTable"))
        program = build("dump_assembler.cpp", folder, llvm_config, f"-DMATCH_TABLE_BYTES={sizes}", parser)
        return json.loads(run(program, text="\n".join(_possible_aliases(backend))))


def _possible_aliases(backend: Json) -> list[str]:
    """LLVM keeps aliases in code, so they are found by trying each start of every opcode's name and text."""
    names = {text.lower() for o in backend["opcodes"] for text in [o["name"], *o["assembly"].split()[:1]]}
    words = (name.split("_") for name in names if "_x_" not in name or not name.startswith("v_dual"))
    return sorted({start for parts in words for start in accumulate(parts, "{}_{}".format)})
