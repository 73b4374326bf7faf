import pytest

from tests.simulator.workgroup.kernels import BARRIER, SYNC, kernel, loop, when
from tests.support.snippets import check

STRAY = BARRIER + " ; expect: divergent-barrier"
HIGH = "%high = xor i1 %low, true"
CALLEE = f"define void @sync() convergent noinline {{\n{SYNC}\nret void\n}}"


@pytest.mark.parametrize(
    "text",
    [
        kernel(
            "br i1 %low, label %a, label %b\na:", STRAY, "br label %end\nb:", BARRIER, "br label %end\nend:"
        ),
        kernel("%bound = add i32 %id, 1", loop(STRAY, bound="%bound"), BARRIER),
        kernel("%bound = add i32 %id, 1", loop(BARRIER, bound="%bound")),
        kernel("%all = icmp sgt i32 %n, 100", when("%all", BARRIER), BARRIER),
        kernel("%some = icmp slt i32 %id, %n", when("%some", STRAY), BARRIER),
        kernel(
            "%x = load i32, ptr addrspace(1) %slot",
            "%y = and i32 %x, 1",
            "%odd = icmp ne i32 %y, %n",
            when("%odd", BARRIER),
            BARRIER,
        ),
        kernel(
            when("%low", "call void @sync() ; expect: divergent-barrier"), "call void @sync()", before=CALLEE
        ),
        kernel(when("%low", "call void @sync()"), before=CALLEE),
    ],
)
def test_meetings(text):
    check(text)


def test_a_stagger_must_be_made_up_for():
    check(kernel(HIGH, when("%low", BARRIER), SYNC, SYNC, when("%high", BARRIER, name="late"), SYNC))
    check(kernel(when("%low", STRAY), SYNC, SYNC, SYNC))


def test_specialised_waves_must_pass_equally_many():
    def specialised(*own):
        return kernel("br i1 %low, label %a, label %b\na:", *own, "ret void\nb:", *[BARRIER] * 4)

    check(specialised(*[BARRIER] * 4))
    check(specialised(STRAY, *[BARRIER] * 4))
