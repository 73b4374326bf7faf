from amdgpu_ls.workspace.previews.assembly import without_debug_info

PRINTED = """\
f:
\t.file\t1 "." "k.py"
\t.loc\t1 6 0 prologue_end              ; k.py:6:0
\t.cfi_startproc
.Ltmp0:
\t.loc\t2 314 12 is_stmt 1              ; lib.py:314:12 @[ k.py:11:43 ]
\ts_mov_b32 s0, .Ltmp1
\t.loc\t1 0 0 is_stmt 0                 ; :0:0
.Ltmp1:
\ts_endpgm
\t.section\t.debug_info,"",@progbits
\t.quad\t.Ltmp0
\t.amdgpu_metadata
"""


def test_debug_information_shrinks_to_a_comment_and_the_code_stays():
    assert [" ".join(line.split()) for line in without_debug_info(PRINTED).splitlines()] == [
        "f:",
        "s_mov_b32 s0, .Ltmp1 ; lib.py:314:12",
        ".Ltmp1:",
        "s_endpgm",
        ".amdgpu_metadata",
    ]
