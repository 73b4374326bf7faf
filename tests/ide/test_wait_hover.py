from amdgpu_ls.ide.hovers.waits import describe
from amdgpu_ls.ide.prose import LineLink
from amdgpu_ls.text.span import Position
from tests.rules.test_missing_wait import END, LGKM1, SCALAR_LOAD, VM0, VM1, flat_load, late, lds_load, load
from tests.support.snippets import document


def hover_on_wait(*lines, cpu="gfx1030"):
    """As plain text, with a link as the place among `lines` that it leads to."""
    text = late(cpu, *lines, END).split("\n")
    first = text.index("  bb.0:") + 1
    line = next(number for number, each in enumerate(text) if "S_WAIT" in each)
    paragraphs = describe(document("\n".join(text)).cursor(Position(line, 6)))

    def plain(piece):
        return f"#{piece.line - first}" if isinstance(piece, LineLink) else getattr(piece, "text", piece)

    return ["".join(map(plain, paragraph)) for paragraph in paragraphs]


def test_it_lists_what_is_retired_and_what_stays():
    assert hover_on_wait(load(2), flat_load(3), VM1) == [
        "Retires the load of $vgpr2 on #0 (vmcnt).",
        "Still in flight: the load of $vgpr3 on #1 (vmcnt, lgkmcnt).",
    ]


def test_it_follows_a_back_edge():
    loop = ["bb.1:", VM0, load(2), "S_CBRANCH_SCC1 %bb.1, implicit $scc", "bb.2:"]
    assert hover_on_wait(*loop) == ["Retires the load of $vgpr2 on #2 (vmcnt)."]


def test_it_says_when_a_count_proves_nothing():
    retired, why, _ = hover_on_wait(SCALAR_LOAD, lds_load(2), LGKM1)
    assert retired.startswith("Retires nothing")
    assert why.startswith("lgkmcnt(1) proves nothing")


def test_a_long_list_is_cut():
    assert hover_on_wait(*map(load, range(2, 14)), VM0)[0].endswith("#7 (vmcnt) and 4 more.")


def test_it_is_silent_on_hazard_waits_and_with_no_processor():
    assert hover_on_wait(load(2), "S_WAITCNT_DEPCTR 0") == []
    assert hover_on_wait(load(2), "S_WAITCNT 0", cpu="") == []
