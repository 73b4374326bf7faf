"""Branches, loops and calls, and which lanes run together."""

from tests.simulator.ir.running import returned, run


def test_each_lane_takes_its_own_side_and_its_own_call():
    text = """define i32 @g(i32 %x) {
          %r = xor i32 %x, 16
          ret i32 %r
        }
        define i32 @f(i1 %c, i32 %x) {
        entry:
          br i1 %c, label %then, label %join
        then:
          %y = call i32 @g(i32 %x)
          br label %join
        join:
          %r = phi i32 [ %y, %then ], [ 7, %entry ]
          ret i32 %r
        }"""
    assert returned(run(text, [1, 0], [1, 2, 3, 4])) == [17, 7, 19, 7]
