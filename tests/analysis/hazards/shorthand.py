"""Short machine code: `!` is `implicit $exec`, `~` is `implicit $mode`, and `$v[0:3]` is a tuple."""

import re

from tests.support.snippets import alarms, mir
from tools.corpus import run_uncached

HAZARD_PASSES = "post-RA-hazard-rec,amdgpu-wait-sgpr-hazards"
GFX11_WAVE64 = "gfx1100 -mattr=+wavefrontsize64"
_FILES = {"v": "vgpr", "s": "sgpr", "a": "agpr"}


def spelt_out(text):
    def registers(found):
        return "$" + "_".join(f"{_FILES[found[1]]}{n}" for n in range(int(found[2]), int(found[3]) + 1))

    text = re.sub(r"\$([vsa])\[(\d+):(\d+)\]", registers, text)
    return text.replace("!", "implicit $exec").replace("~", "implicit $mode")


def late(body, cpu="gfx900", stage="-start-after=branch-relaxation", **parts):
    return mir(spelt_out(body), f"-mcpu={cpu} {stage}", **parts)


def hazards_in(text):
    return [found for found in alarms(text) if found.code == "hazard"]


def after_llc(text, passes=HAZARD_PASSES):
    """Also verifies the text. The result keeps its RUN line."""
    run_line = text.partition("\n")[0]
    flags = [word for word in run_line.split() if word.startswith("-m")]
    status, output, errors = run_uncached(["llc-22", "-x=mir", *flags, f"-run-pass={passes}", "-o=-"], text)
    assert not status, errors
    return run_line + "\n" + re.sub(r"(implicit(?:-def)? (?:\w+ )*)\$vcc_lo", r"\1$vcc", output)
