import pytest

from tests.support.snippets import alarms, check, check_fix, ir, mir

MARK = " ; expect: unknown-name"
IR = """
%pair = type {{ i32, i32 }}
@counter = global i32 0
define void @f(i32 %value) {{
entry:
  {}
finish:
  ret void
}}
!0 = !{{}}
"""
MODULE = "@table = global i32 0\ndefine void @f(ptr %pointer) {\nentry:\n  ret void\n}"


@pytest.mark.parametrize(
    ("statement", "right", "wrong"),
    [
        ("store i32 %value, ptr null", "%value", "%valeu"),
        ("store i32 0, ptr @counter", "@counter", "@conter"),
        ("%slot = alloca %pair", "%pair", "%piar"),
        ("%x = fadd float 1.0, 2.0", "fadd", "fad"),
        ("%x = call i32 @llvm.amdgcn.workitem.id.x()", "workitem", "workitme"),
        ("%x = call i64 @llvm.amdgcn.ballot.i64(i1 true)", "ballot", "balot"),
        ("%x = call i32 @llvm.amdgcn.readfirstlane.i32(i32 0)", "readfirstlane", "read.first.lane"),
        ("fence seq_cst", "%finish", "%finsh"),
    ],
)
def test_ir_names_are_respelt(statement, right, wrong):
    good = ir(IR.format(f"{statement}\n  br label %finish"))
    lines = good.split("\n")
    number = max(index for index, line in enumerate(lines) if right in line)
    lines[number] = lines[number].replace(right, wrong) + MARK
    check_fix("\n".join(lines), good)


@pytest.mark.parametrize(
    "statement",
    ["br label %finish, !note !7", "br label %value", "br i1 %finish, label %finish, label %finish"],
)
def test_ir_names_with_no_near_one(statement):
    (found,) = check(ir(IR.format(statement + MARK)))
    assert not found.fix


@pytest.mark.parametrize(
    ("name", "mark"),
    [("amdgcn.brand.new.thing", ""), ("amdgcn.wave.reduce.smin.i32", ""), ("amdgcn.s.barier", MARK)],
)
def test_a_declared_intrinsic_is_a_fault_only_if_plainly_misspelt(name, mark):
    check(
        ir(
            f"declare void @llvm.{name}()\ndefine void @f() {{\n  call void @llvm.{name}(){mark}\n  ret void\n}}"
        )
    )


def test_what_llvm_lets_pass():
    call = "call i32 @llvm.amdgcn.atomic.inc.i32.p0(ptr null, i32 1, i32 0, i32 0, i1 false) #9"
    check(ir(IR.format(f"{call}\n  br label %finish")))


@pytest.mark.parametrize(
    ("statement", "right", "wrong"),
    [
        ("$vgpr0 = V_MOV_B32_e32 0, implicit $exec", "V_MOV_B32_e32", "v_mov_b32_e32"),
        ("$vgpr0 = V_MOV_B32_e32 0, implicit $exec", "V_MOV_B32_e32", "V_MOVE_B32_e32"),
        ("$vgpr0 = COPY $sgpr10", "$sgpr10", "$spgr10"),
        ("%0:vgpr_32 = IMPLICIT_DEF", "vgpr_32", "vgpr32"),
        ("undef %0.sub1:vreg_64 = IMPLICIT_DEF", "sub1", "sbu1"),
        ("%0:vreg_64 = REG_SEQUENCE $vgpr0, %subreg.sub0", ".sub0", ".sub_0"),
        ("liveins: $sgpr10", "$sgpr10", "$sgrp10"),
        ("S_NOP 0 :: (load (s32) from %ir.pointer)", "ir.pointer", "ir.pointr"),
        ("S_NOP 0 :: (load (s32) from @table)", "from @table", "from @tabel"),
        ("$vgpr0 = V_MOV_B32_e32 %stack.0, implicit $exec", "%stack.0", "%stack.0.other"),
        ("%value:vgpr_32 = IMPLICIT_DEF\n$vgpr0 = COPY %value", "COPY %value", "COPY %vaule"),
    ],
)
def test_mir_names_are_respelt(statement, right, wrong):
    def file(text):
        return mir(text, ir=MODULE, fields="stack:\n  - { id: 0, size: 4 }")

    check_fix(file(statement.replace(right, wrong) + MARK), file(statement))


@pytest.mark.parametrize(
    "statement",
    [
        "S_BRANCH %bb.4",
        "$vgpr0 = V_MOV_B32_e32 %stack.1, implicit $exec",
        "$vgpr0 = COPY %7",
        "S_NOP 0 :: (load (s32) from %ir.pointer)",
        "S_NOP 0 :: (load (s32) from @table)",
        "%0:_(s32) = G_INTRINSIC intrinsic(@llvm.amdgcn.nothing)",
    ],
)
def test_mir_names_that_are_not_there(statement):
    check(mir(statement + MARK))


def test_with_no_ir_llvm_makes_up_the_function():
    check(mir("bb.0.entry:\n  S_NOP 0 :: (load (s32) from @f)"))


def test_a_register_that_nothing_writes_needs_undef_once_liveness_is_tracked():
    check(mir("$vgpr0 = COPY %0:vgpr_32"))
    check(mir("$vgpr0 = COPY undef %0:vgpr_32", fields="tracksRegLiveness: true"))
    check(mir("$vgpr0 = COPY %0:vgpr_32" + MARK, fields="tracksRegLiveness: true"))


def test_other_targets_keep_their_own_names():
    check(mir("%0:gr32 = MOV32rr $eax\nJMP_1 %bb.3" + MARK).replace("amdgcn -mcpu=gfx900", "x86_64"))


@pytest.mark.parametrize("label", ["b", "bb", "bb.", "bb.1"])
def test_a_half_typed_label_is_no_evidence(label):
    check(mir(f"bb.0:\n  S_BRANCH %bb.1\n{label} ; expect: syntax\n  liveins: $sgpr0\n  S_ENDPGM 0"))


@pytest.mark.parametrize(
    "line",
    ["%sum:vgpr_32 = V_ADD_U32_e32 %first, %first, implicit $exec", "S_CBRANCH_SCC1 %bb.0, implicit $scc"],
)
def test_a_half_typed_instruction_costs_one_error(line):
    for length in range(1, len(line)):
        found = alarms(mir(f"bb.0:\n  %first:vgpr_32 = IMPLICIT_DEF\n  {line[:length]}\nbb.1:\n  S_ENDPGM 0"))
        assert [each.span.line for each in found] == [6], line[:length]
