"""The command line that a terminal, a log or a bug report shows above a dump. It is only ever read."""

import re

from amdgpu_ls.memo import analysis
from amdgpu_ls.syntax.dump.banners import without_margin
from amdgpu_ls.syntax.run_lines import RunLine, Script
from amdgpu_ls.syntax.section import Section
from amdgpu_ls.syntax.shell_words import Command

_COMPILER = re.compile(
    r"""(?:^|[\s/\\"'`])(?:llc|opt|(?:amd)?clang(?:\+\+)?|hipcc)(?:-\d+)?(?:\.exe)?["']?\s"""
)
_FLAG = re.compile(
    r"""(?<![^\s"'])--?(mtriple|target|triple|mcpu|target-cpu|offload-arch|mattr)"""
    r"""["']?[= ]+["']?([-+\w,.:]+)"""
)
_FLAG_OF_LLC = {"target": "mtriple", "triple": "mtriple", "target-cpu": "mcpu", "offload-arch": "mcpu"}
_WAVE_FLAG = re.compile(r" -m(no-)?wavefrontsize64\b")


@analysis
def command_in(section: Section) -> Script | None:
    """The last one, as a RUN line with its target alone. What ran is for the banners to say."""
    text = "\n".join(map(without_margin, section.lines)).replace("\\\n", " ")
    commands = [line for line in text.split("\n") if " -" in line and _COMPILER.search(line)]
    if not commands:
        return None
    flags = [(_FLAG_OF_LLC.get(name, name), value) for name, value in _FLAG.findall(commands[-1])]
    # clang compiles for each of several processors in turn, and then nothing tells their dumps apart.
    cpus = {value for name, value in flags if name == "mcpu"}
    words = [f"-{name}={value}" for name, value in flags if name != "mcpu"]
    if len(cpus) == 1:
        cpu, *features = cpus.pop().split(":")
        words += [f"-mcpu={cpu}", *(f"-mattr={each[-1]}{each[:-1]}" for each in features if each)]
    words += [f"-mattr=+wavefrontsize{32 if no else 64}" for no in _WAVE_FLAG.findall(commands[-1])[-1:]]
    return Script((RunLine(0, 0, (Command(("opt", *words, "%s")),)),))
