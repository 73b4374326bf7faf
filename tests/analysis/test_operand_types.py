import pytest

from tests.support.commands import llvm_tool
from tests.support.snippets import check, ir

FILE = """
%word = type i32
@lds = addrspace(3) global i32 poison
define void @f(i32 %i, float %f, <2 x half> %v) {{
  {}
  ret void
}}
"""
WRONG = [
    ("%r = add i64 %i, 1", "`%i` is `i32`, not `i64`"),
    ("%r = load i32, ptr @lds", "`@lds` is `ptr addrspace(3)`, not `ptr`"),
    ("%r = fadd float %f, 1", "write `1.0`"),
    ("%r = add i32 %i, 1.0", "is a float"),
    ("%r = add float %f, %f", "takes an integer"),
    ("%r = icmp eq <2 x half> %v, %v", "takes an integer or a pointer"),
    ("store i32 0, i32 %i", "takes a pointer"),
    ("%r = select i1 true, i32 %i, float %f", "the other choice"),
    ("%r = zext i32 %i to i16", "must widen"),
    ("%r = bitcast <2 x half> %v to i64", "must keep the size"),
    ("ret i32 %i", "returns `void`"),
    ("%r = call i32 @llvm.amdgcn.mbcnt.lo(i32 %i)", "takes 2 arguments, not 1"),
    (
        "%r = call i32 @llvm.amdgcn.mbcnt.lo(i32 %i, float %f)",
        "argument 2 of `llvm.amdgcn.mbcnt.lo` is `i32`",
    ),
    ("%r = call i64 @llvm.amdgcn.workitem.id.x()", "the result"),
    ("%r = call i32 @llvm.amdgcn.wqm.i32(float %f)", "argument 1"),
    ("%r = call i32 @llvm.sqrt.i32(i32 %i)", "is a float"),
    ("call void @llvm.amdgcn.s.sleep(i32 %i)", "must be a constant"),
]
RIGHT = [
    "%r = add %word %i, 1",
    "%r = load i32, i32 addrspace(3)* @lds",
    "%r = call { <2 x half>, <2 x i32> } @llvm.frexp.v2f16.v2i32(<2 x half> %v)",
    "%r = call <2 x i1> @llvm.is.fpclass.v2f16(<2 x half> %v, i32 3)",
    "%r = call i32 @llvm.ctlz.i32(i32 %i)",
    "call void @f(i64 0)",
]


@pytest.mark.parametrize(("statement", "message"), WRONG)
def test_wrong(statement, message):
    (found,) = check(ir(FILE.format(statement + " ; expect: operand")))
    assert message in found.message


@pytest.mark.parametrize("statement", RIGHT)
def test_right(statement):
    check(ir(FILE.format(statement)))


def test_a_wrong_instruction_does_not_blame_its_users():
    check(ir(FILE.format("%r = add i64 %i, 1 ; expect: operand\n  store i32 %r, ptr null")))


@pytest.mark.llvm
@pytest.mark.parametrize("statement", RIGHT + [statement for statement, _ in WRONG])
def test_llvm_agrees(statement):
    result = llvm_tool("llvm-as", "--disable-output", text=FILE.format(statement))
    assert (result.returncode == 0) == (statement in RIGHT), result.stderr
