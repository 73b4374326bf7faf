import pytest

from tests.simulator.workgroup.kernels import kernel, loop, when
from tests.support.snippets import check

OUT = " ; expect: lds-out-of-bounds"
DYNAMIC = "external addrspace(3) global [0 x i32]"


def store(index, mark="", type_="i32"):
    return f"%p = getelementptr i32, ptr addrspace(3) @tile, i32 {index}\nstore {type_} 0, ptr addrspace(3) %p, align 4{mark}"


@pytest.mark.parametrize(
    "text",
    [
        kernel("%at = sub i32 %id, 1", store("%at", OUT)),
        kernel("%at = mul i32 %id, 4096", store("%at", OUT)),
        kernel(store("%id", OUT, "i64")),
        kernel("%at = add i32 %id, 64", when("%low", store("%at"))),
        kernel("%at = add i32 %id, 1", "%is = icmp slt i32 %id, %n", when("%is", store("%at", OUT))),
        kernel("%at = add i32 %id, 20", "%is = icmp slt i32 %id, %n", when("%is", store("%at"))),
        kernel("%at = add i32 %id, 20", "%is = icmp sgt i32 %n, 0", when("%is", store("%at", OUT))),
        kernel("%at = add i32 %id, %n", store("%at")),
        kernel(loop("%at = add i32 %id, %i", store("%at"))),
        kernel(loop("%at = add i32 %id, %i", store("%at", OUT), bound=128)),
        kernel("%x = load i32, ptr addrspace(1) %slot", store("%x")),
        kernel("call void @llvm.memset.p3.i32(ptr addrspace(3) @tile, i8 0, i32 516, i1 false)" + OUT),
    ],
)
def test_static_lds(text):
    check(text)


def test_dynamic_lds_has_the_size_that_the_user_gives():
    check(kernel(store("%id"), tile=DYNAMIC))
    check(kernel(store("%id"), tile=DYNAMIC), dynamic_lds="512")
    (found,) = check(kernel(store("%id", OUT), tile=DYNAMIC), dynamic_lds="508")
    assert found.message.startswith(
        "work-item 127 (wave 1) writes bytes 508 to 511 of `@tile`, which has 508 bytes"
    )
