"""Some analyses outlive an edit. Whatever the edit, they must say what a fresh read says."""

import gc
import re
from random import Random

import pytest

from amdgpu_ls.analysis.cfg import control_flow
from amdgpu_ls.analysis.wqm.exec_contents import exec_contents
from amdgpu_ls.gc_tuning import bulk_work
from amdgpu_ls.ide.hovers import hover
from amdgpu_ls.model.context import is_machine
from amdgpu_ls.rules.rule import all_rules
from amdgpu_ls.syntax.source import language_of
from amdgpu_ls.text.span import Edit, Position, Span
from amdgpu_ls.workspace.commands.explaining import mode_runs
from benchmarks.editing import literals
from benchmarks.inputs import DIALECTS, FinalMir, generate
from benchmarks.inputs.writer import Shape
from tests.support.snippets import mir
from tests.workspace.test_edits import checked, state
from tests.workspace.test_edits_in_a_block import model, random_edit

FINAL = "-mcpu=gfx900 -start-after=branch-relaxation"
LOOP = """
    bb.0:
      liveins: $vgpr0, $vgpr1, $sgpr0
      $sgpr2_sgpr3 = S_MOV_B64 $exec
      $vgpr9 = V_WRITELANE_B32 $sgpr2, 0, $vgpr9
      $vgpr9 = V_WRITELANE_B32 $sgpr3, 1, $vgpr9
      $exec = S_WQM_B64 $exec, implicit-def $scc
    bb.1:
      liveins: $vgpr0, $vgpr1, $sgpr0
      $sgpr4_sgpr5 = S_MOV_B64 0
      $sgpr6 = S_MOV_B32 0
      $vgpr3 = GLOBAL_LOAD_DWORD $vgpr0_vgpr1, 0, 0, implicit $exec
    bb.2:
      liveins: $vgpr0, $vgpr1, $sgpr6
      $sgpr6 = S_ADD_I32 $sgpr6, 1, implicit-def $scc
      $sgpr7 = V_READFIRSTLANE_B32 $vgpr2, implicit $exec
      $vgpr8 = V_WRITELANE_B32 $sgpr6, 0, $vgpr8
      $vgpr2 = V_MOV_B32_e32 $sgpr0, implicit $exec
      V_CMP_GT_U32_e32 $sgpr6, $vgpr0, implicit-def $vcc, implicit $exec
      $sgpr4_sgpr5 = S_OR_B64 $vcc, $sgpr4_sgpr5, implicit-def $scc
      $exec = S_ANDN2_B64 $exec, $sgpr4_sgpr5, implicit-def $scc
      S_CBRANCH_EXECNZ %bb.2, implicit $exec
    bb.3:
      liveins: $vgpr0, $vgpr8, $sgpr6, $sgpr7
      $exec = S_OR_B64 $exec, $sgpr4_sgpr5, implicit-def $scc
    bb.4:
      S_WAITCNT 0
      $sgpr8 = V_READLANE_B32 $vgpr8, 0
      $vgpr4 = V_ADD_U32_e32 $sgpr8, $vgpr3, implicit $exec
      $vgpr5 = V_MOV_B32_e32 $sgpr7, implicit $exec
      S_CMP_EQ_U32 $sgpr0, 0, implicit-def $scc
    bb.5:
      $sgpr9 = S_CSELECT_B32 1, 2, implicit $scc
      $sgpr10 = V_READLANE_B32 $vgpr9, 0
      $sgpr11 = V_READLANE_B32 $vgpr9, 1
      $exec = S_AND_B64 $exec, $sgpr10_sgpr11, implicit-def $scc
    bb.6:
      $sgpr12 = S_LOAD_DWORD_IMM $sgpr14_sgpr15, 0, 0
    bb.7:
      $sgpr14 = S_LOAD_DWORD_IMM $sgpr16_sgpr17, 0, 0
      EXP_DONE 0, $vgpr4, $vgpr5, $vgpr4, $vgpr5, -1, 0, 15, implicit $exec
      S_ENDPGM 0"""
TEXTS = {
    "loop": mir(LOOP, FINAL),
    **{each.title: generate(each, Shape(1, 60, run=4)).text for each in DIALECTS},
    **{
        f"{code} {number}": text
        for code in (
            "helper-lane-store",
            "sgpr-after-divergent-loop",
            "scc-clobbered",
            "missing-wait",
            "hazard",
            "missing-exec-mask",
        )
        for number, text in enumerate(re.findall(r"(?s)```mir\n(.*?)```", all_rules()[code].documentation))
    },
}
STRANGERS = [
    "$exec = S_MOV_B64 -1",
    "$exec = S_MOV_B64 0",
    "$exec = S_MOV_B64 $sgpr2_sgpr3",
    "$sgpr20_sgpr21 = S_MOV_B64 $exec",
    "$sgpr20_sgpr21 = S_OR_SAVEEXEC_B64 -1, implicit-def $exec, implicit-def $scc, implicit $exec",
    "$sgpr30_sgpr31 = SI_CALL $sgpr4_sgpr5, 0, csr_amdgpu",
    "$sgpr40 = V_READFIRSTLANE_B32 $vgpr0, implicit $exec",
    "$vgpr40 = V_MOV_B32_e32 $sgpr40, implicit $exec",
    "$vgpr40 = V_MOV_B32_e32 1, implicit $exec",
    "%new:vgpr_32 = COPY %next",
    "BUNDLE implicit $exec {\n      S_NOP 0\n    }",
    'INLINEASM &"s_mov_b64 exec, -1", 1',
    "S_NOP 0",
    "S_WAITCNT 0",
]
_KINDS_OF_WORD = [
    r"\$sgpr\d+\b",
    r"\$vgpr\d+\b",
    r"\$(?:sgpr\d+_sgpr\d+|exec|vcc)\b",
    r"%(?!bb)\w+",
    r" \d+\b",
]
_KINDS_OF_WORD += [r":\w+", r"\b[SV]_\w+"]


def likely_edit(random, lines):
    """As someone at work on the code makes them. Most leave it readable."""
    rows = [row for row, line in enumerate(lines) if line.startswith("  ") and not line.endswith(":")]
    row, choice = random.choice(rows), random.randrange(10)
    if choice < 3:
        line = lines[random.choice(rows)] if choice else "    " + random.choice(STRANGERS)
        row += random.randrange(2)
        return Edit(Span(row, 0, row, 0), line + "\n")
    if choice == 3:
        return Edit(Span(row, 0, row + 1, 0), "")
    if choice == 4:
        return Edit(Span(row, 0, row + 1, len(lines[row + 1])), f"{lines[row + 1]}\n{lines[row]}")
    words = [(kind, word) for kind in _KINDS_OF_WORD for word in re.finditer(kind, lines[row])]
    if choice == 5 or not words:
        return random_edit(random, lines)
    kind, word = random.choice(words)
    return Edit(Span.on_line(row, *word.span()), random.choice(re.findall(kind, "\n".join(lines))))


def answers(document, rows):
    document.check()
    yield state(document)
    yield [*model(document)]
    for section in document.source.functions():
        if is_machine(context := document.context(section)):
            contents = exec_contents(context).items()
            yield [(at.line, *lanes[:2], lanes.origin and lanes.origin.line) for at, lanes in contents]
        yield [*mode_runs(document, section)]
    for row in rows:
        yield hover(document.cursor(Position(row, 5)))


def assert_as_if_fresh(document, rows):
    text = document.buffer.text()
    assert [*answers(document, rows)] == [*answers(checked(text, document.source.language), rows)], text


@pytest.mark.parametrize("name", TEXTS)
@pytest.mark.parametrize("seed", [0, *(pytest.param(each, marks=pytest.mark.slow) for each in range(1, 4))])
def test_edits_equal_a_fresh_read(name, seed):
    random, text = Random(seed), TEXTS[name]
    document = checked(text, language_of("", text))
    for _ in range(80 if seed else 20):
        if document.buffer.text() != text and random.random() < 0.4:
            document.follow(document.buffer.replace_all(text))
        else:
            document.follow(document.buffer.apply(likely_edit(random, document.buffer.lines)))
        if random.random() < 0.2:  # the next keystroke comes before the check
            for section in document.source.functions():
                document.context(section)
        else:
            assert_as_if_fresh(document, random.choices(range(len(document.buffer.lines)), k=5))


def test_a_line_that_is_typed_letter_by_letter():
    text = TEXTS["loop"]
    document = checked(text, language_of("", text))
    row = next(row for row, line in enumerate(document.buffer.lines) if "V_CMP_GT" in line)
    document.follow(document.buffer.apply(Edit(Span(row, 0, row, 0), "    \n")))
    for column, letter in enumerate("$vgpr8 = V_MOV_B32_e32 7", 4):
        document.follow(document.buffer.apply(Edit(Span.on_line(row, column, column), letter)))
        assert_as_if_fresh(document, [row])


@pytest.mark.parametrize(
    ("line", "solves_again"),
    [(FinalMir.typed, False), ("    $vgpr40 = ?", False), ("    $sgpr4_sgpr5 = S_MOV_B64 1", True)],
)
def test_masks_are_solved_again_only_if_the_edit_touches_them(monkeypatch, line, solves_again):
    text = TEXTS["loop"]
    document = checked(text, language_of("", text))
    flow = control_flow(document.context(*document.source.functions()).function)
    monkeypatch.delattr("amdgpu_ls.analysis.masks.interpreter.MaskInterpreter.mask_at")
    row = next(row for row, each in enumerate(document.buffer.lines) if "V_CMP_GT" in each)
    document.follow(document.buffer.apply(Edit(Span(row, 0, row, 0), line + "\n")))
    document.check()
    assert ("internal-error" in [each.code for each in document.diagnostics()]) == solves_again
    assert control_flow(document.context(*document.source.functions()).function) is flow


IN_WQM = "$sgpr2_sgpr3 = S_MOV_B64 $exec\n$exec = S_WQM_B64 $exec, implicit-def $scc"
EXPORT = "EXP_DONE 0, $vgpr0, $vgpr0, $vgpr0, $vgpr0, -1, 0, 15, implicit $exec\nS_ENDPGM 0"
VECTOR = "$vgpr40 = V_MOV_B32_e32 1, implicit $exec"
INVALIDATE = """
    $vgpr2 = GLOBAL_LOAD_DWORD $vgpr0_vgpr1, 0, 1, implicit $exec :: (load monotonic (s32), addrspace 1)
    GLOBAL_INV 16, implicit $exec"""
ACQUIRE = (
    "GLOBAL_ATOMIC_ADD $vgpr0_vgpr1, $vgpr3, 0, 0, implicit $exec :: (load store acquire (s32), addrspace 1)"
)
VIRTUAL = TEXTS["sgpr-after-divergent-loop 0"].replace(
    "$vgpr0 = V_MOV_B32_e32 %next, implicit $exec", "%c:vgpr_32 = COPY %next\n    S_NOP 0, implicit %c"
)


def blocks(*bodies, flags=FINAL):
    labelled = (
        f"bb.{number}:\n" + "".join(f"  {line.strip()}\n" for line in body.strip().split("\n"))
        for number, body in enumerate(bodies)
    )
    return mir("".join(labelled), flags)


FAR_EFFECTS = {
    "below a branch": (
        blocks(f"{IN_WQM}\nS_BRANCH %bb.1", "S_CBRANCH_EXECZ %bb.3, implicit $exec", "S_ENDPGM 0", EXPORT),
        "%bb.3, implicit $exec",
        "%bb.3, implicit $exec\n    S_NOP 0",
    ),
    "live-ins": (
        TEXTS["loop"].replace("body:", "tracksRegLiveness: true\nbody:"),
        "$vgpr0, $vgpr8, $sgpr6, $sgpr7",
        "$vgpr0",
    ),
    "a class": (VIRTUAL, "implicit %c", "implicit %c:sreg_32"),
    "a call": (TEXTS["loop"], "  bb.5:\n", "  bb.5:\n    SI_CALL $sgpr50_sgpr51, 0, csr_amdgpu\n"),
    "a spilt mask": (TEXTS["loop"], "$vgpr5 = V_MOV_B32_e32 $sgpr7", "$vgpr9 = V_MOV_B32_e32 $sgpr7"),
    "a use after a loop": (TEXTS["loop"], "V_MOV_B32_e32 $sgpr7", "V_MOV_B32_e32 $sgpr0"),
    "a def in a loop": (
        TEXTS["loop"].replace("e32 $sgpr7", "e32 $sgpr40").replace("$sgpr6, $sgpr7", "$sgpr6, $sgpr40"),
        "V_CMP_GT",
        "$sgpr40 = V_READFIRSTLANE_B32 $vgpr41, implicit $exec\n    V_CMP_GT",
    ),
    "above a write of exec": (
        blocks(
            "$sgpr2_sgpr3 = S_OR_SAVEEXEC_B64 -1, implicit-def $exec, implicit-def $scc, implicit $exec",
            EXPORT,
        ),
        "  bb.0:\n",
        f"  bb.0:\n    {VECTOR}\n",
    ),
    "an empty block": (blocks(IN_WQM, "", EXPORT), "  bb.1:\n", f"  bb.1:\n    {VECTOR}\n"),
    "an atomic elsewhere": (
        blocks(
            INVALIDATE,
            "S_WAIT_LOADCNT 0\nS_NOP 0\nS_WAIT_STORECNT 0\nS_ENDPGM 0",
            flags=FINAL.replace("gfx900", "gfx1200"),
        ),
        "S_NOP 0",
        ACQUIRE,
    ),
    "a wait above": (TEXTS["loop"].replace("S_WAITCNT 0", "S_NOP 0"), "$vgpr3 = GLOBAL", "$vgpr13 = GLOBAL"),
    "a clause above": (TEXTS["loop"], "IMM $sgpr14_sgpr15", "IMM $sgpr18_sgpr19"),
}


@pytest.mark.parametrize("name", FAR_EFFECTS)
def test_an_edit_whose_effect_is_elsewhere(name):
    text, old, new = FAR_EFFECTS[name]
    assert text.count(old) == 1
    document = checked(text, language_of("", text))
    for each in (text.replace(old, new), text):
        document.follow(document.buffer.replace_all(each))
        assert_as_if_fresh(document, [])


@pytest.mark.parametrize("dialect", DIALECTS)
def test_a_keystroke_leaves_nothing_for_the_collector(dialect):
    given = generate(dialect, Shape(1, 300))
    document = checked(given.text, language_of("", given.text))
    row, column = literals(given)[-1]
    with bulk_work():
        for digit in "12":
            gc.collect()
            document.follow(document.buffer.apply(Edit(Span.on_line(row, column, column + 1), digit)))
            document.check()
            hover(document.cursor(Position(row, 5)))
        assert gc.collect() < 100
