import pytest

from tests.simulator.workgroup.kernels import (
    ACQUIRE,
    BARRIER,
    KEEP,
    RACE,
    READ,
    RELEASE,
    SYNC,
    WRITE,
    gaps,
    kernel,
    loop,
    when,
)
from tests.support.snippets import alarms, check, fixed

SIGNAL, WAIT = (
    "call void @llvm.amdgcn.s.barrier.signal(i32 -1)",
    "call void @llvm.amdgcn.s.barrier.wait(i16 -1)",
)
LOADED = "%x = load i32, ptr addrspace(1) %slot"
INTO_LDS = """
    %first = and i32 %id, 64
    %row = getelementptr i32, ptr addrspace(3) @tile, i32 %first
    call void @llvm.amdgcn.global.load.lds(ptr addrspace(1) %slot, ptr addrspace(3) %row, i32 4, i32 0, i32 0)"""
RESET = "store i32 0, ptr addrspace(3) @flag"
COUNT = '%count = atomicrmw add ptr addrspace(3) @flag, i32 1 syncscope("workgroup") acq_rel'
NAND = """
    %lane = and i32 %id, 63
    %shared = getelementptr i32, ptr addrspace(3) @tile, i32 %lane
    %a = atomicrmw nand ptr addrspace(3) %shared, i32 %id syncscope("workgroup") monotonic"""
WRITE_TRIP = "store i32 %i, ptr addrspace(3) %mine"


def handover(store, load, mark=""):
    return (
        RESET,
        SYNC,
        when(
            "%low",
            WRITE,
            f'store atomic i32 1, ptr addrspace(3) @flag syncscope("workgroup") {store}, align 4',
        ),
        "br i1 %low, label %end, label %spin\nspin:",
        f'%seen = load atomic i32, ptr addrspace(3) @flag syncscope("workgroup") {load}, align 4',
        "%set = icmp ne i32 %seen, 0\nbr i1 %set, label %go, label %spin\ngo:",
        READ + mark,
        KEEP,
        "br label %end\nend:",
    )


KERNELS = {
    "a fence for the wave alone": kernel(
        WRITE, 'fence syncscope("wavefront") release', BARRIER, READ + RACE, KEEP
    ),
    "a fence for the agent": kernel(WRITE, 'fence syncscope("agent") acq_rel', BARRIER, ACQUIRE, READ, KEEP),
    "a fence with no barrier": kernel(WRITE, RELEASE, ACQUIRE, READ + RACE, KEEP),
    "a fence above the write": kernel(RELEASE, WRITE, BARRIER, ACQUIRE, READ + RACE, KEEP),
    "a fence for global memory alone": kernel(
        WRITE,
        RELEASE + ", !mmra !0",
        BARRIER,
        READ + RACE,
        KEEP,
        before='!0 = !{!"amdgpu-synchronize-as", !"global"}',
    ),
    "a wait for a fence": kernel(WRITE, "call void @llvm.amdgcn.s.waitcnt(i32 49279)", BARRIER, READ, KEEP),
    "inline assembly": kernel(
        WRITE, r'call void asm sideeffect "s_waitcnt lgkmcnt(0)\0As_barrier", "~{memory}"()', READ, KEEP
    ),
    "a bare barrier where llc waits": kernel(WRITE, BARRIER, READ, KEEP, cpu="gfx900"),
    "a split barrier": kernel(WRITE, RELEASE, SIGNAL, WAIT, ACQUIRE, READ, KEEP, cpu="gfx1200"),
    "a read above the wait": kernel(WRITE, RELEASE, SIGNAL, READ + RACE, KEEP, WAIT, cpu="gfx1200"),
    "a write below the signal": kernel(
        RELEASE, SIGNAL, WRITE, RELEASE, WAIT, ACQUIRE, READ + RACE, KEEP, cpu="gfx1200"
    ),
    "a loop with two barriers": kernel(loop(WRITE_TRIP, SYNC, READ, KEEP, SYNC)),
    "a loop with one": kernel(loop(WRITE_TRIP + RACE, SYNC, READ, KEEP)),
    "a loop over large tiles": kernel(loop(WRITE_TRIP + RACE, SYNC, READ, KEEP, step=4096)),
    "a loop that writes the same again": kernel(loop(WRITE, SYNC, READ, KEEP)),
    "equal values": kernel(
        "store i32 %n, ptr addrspace(3) @flag", "%value = load i32, ptr addrspace(3) @flag", KEEP
    ),
    "different values": kernel(LOADED, "store volatile i32 %x, ptr addrspace(3) @flag" + RACE),
    "one wave of 64": kernel(
        WRITE,
        "%near = xor i32 %id, 32",
        "%p = getelementptr i32, ptr addrspace(3) @tile, i32 %near",
        READ.replace("%theirs", "%p"),
        KEEP,
    ),
    "two waves of 32": kernel(
        WRITE,
        "%near = xor i32 %id, 32",
        "%p = getelementptr i32, ptr addrspace(3) @tile, i32 %near",
        READ.replace("%theirs", "%p") + RACE,
        KEEP,
        cpu="gfx1100",
    ),
    "neighbouring bytes": kernel(
        "%p = getelementptr i8, ptr addrspace(3) @tile, i32 %id",
        "%q = getelementptr i8, ptr addrspace(3) %p, i32 1",
        "%b = trunc i32 %id to i8",
        "store volatile i8 %b, ptr addrspace(3) %q",
    ),
    "atomics": kernel(
        WRITE,
        SYNC,
        '%a = atomicrmw add ptr addrspace(3) %theirs, i32 %id syncscope("workgroup") monotonic',
        '%b = atomicrmw add ptr addrspace(3) %mine, i32 1 syncscope("workgroup") monotonic',
    ),
    "an atomic and a store": kernel(
        WRITE, '%a = atomicrmw add ptr addrspace(3) %theirs, i32 3 syncscope("workgroup") monotonic' + RACE
    ),
    "a counter that is reset": kernel(
        "%is_first = icmp eq i32 %id, 0", when("%is_first", RESET), COUNT + RACE
    ),
    "a counter that steers no wave": kernel(
        RESET, SYNC, when("%low", WRITE), COUNT, "%value = load i32, ptr addrspace(3) @tile" + RACE, KEEP
    ),
    "a counter that picks the last wave": kernel(
        RESET,
        SYNC,
        WRITE,
        COUNT,
        "%is_last = icmp eq i32 %count, 127",
        when("%is_last", "%value = load i32, ptr addrspace(3) @tile", KEEP),
    ),
    "a maximum that is read too soon": kernel(
        RESET,
        SYNC,
        '%a = atomicrmw max ptr addrspace(3) @flag, i32 %other syncscope("workgroup") monotonic',
        "%value = load i32, ptr addrspace(3) @flag" + RACE,
        KEEP,
    ),
    "an atomic that llc makes a loop of": kernel(WRITE, SYNC, NAND),
    "a read too soon after that loop": kernel(WRITE, SYNC, NAND, READ + RACE, KEEP),
    "a flag": kernel(*handover("release", "acquire")),
    "a load into LDS": kernel(INTO_LDS, "call void @llvm.amdgcn.s.waitcnt(i32 0)", SYNC, READ, KEEP),
    "one that is not waited for": kernel(
        INTO_LDS, "call void @llvm.amdgcn.s.waitcnt(i32 49279)", BARRIER, READ + RACE, KEEP
    ),
    "a flat pointer": kernel(
        "%flat = addrspacecast ptr addrspace(3) %mine to ptr",
        "store volatile i32 %id, ptr %flat",
        "%far = addrspacecast ptr addrspace(3) %theirs to ptr",
        "%value = load volatile i32, ptr %far" + RACE,
        KEEP,
    ),
    "a guard on the workgroup's y": kernel(
        "%y = call i32 @llvm.amdgcn.workgroup.id.y()",
        "%is = icmp ne i32 %y, 0",
        when("%is", WRITE),
        READ + RACE,
        KEEP,
    ),
    "an index from memory": kernel(
        LOADED,
        "%at = and i32 %x, 127",
        "%p = getelementptr i32, ptr addrspace(3) @tile, i32 %at",
        "store volatile i32 %id, ptr addrspace(3) %p",
    ),
    "a stride from an argument": kernel(
        "%far = mul i32 %id, %n",
        "%at = and i32 %far, 127",
        "%p = getelementptr i32, ptr addrspace(3) @tile, i32 %at",
        "store volatile i32 %id, ptr addrspace(3) %p",
    ),
    "a guard from memory": kernel(
        LOADED, "%is = icmp sgt i32 %x, 0", when("%is", "store volatile i32 %id, ptr addrspace(3) @flag")
    ),
    "a guard from an argument": kernel("%is = icmp slt i32 %id, %n", when("%is", WRITE), READ + RACE, KEEP),
    "a mode from an argument": kernel("%is = icmp eq i32 %n, 7", when("%is", WRITE), READ + RACE, KEEP),
    "a barrier in a callee": kernel(
        WRITE,
        "call void @sync()",
        READ,
        KEEP,
        before=f"define void @sync() convergent noinline {{\n{SYNC}\nret void\n}}",
    ),
    "a write in a callee": kernel(
        READ,
        KEEP,
        "call void @put(ptr addrspace(3) %mine, i32 %id)" + RACE,
        before=f"define void @put(ptr addrspace(3) %mine, i32 %id) noinline {{\n{WRITE}\nret void\n}}",
    ),
}


@pytest.mark.parametrize("name", KERNELS)
def test_in_ir(name):
    check(KERNELS[name])


def test_a_relaxed_flag_orders_nothing():
    check(kernel(*handover("monotonic", "monotonic", RACE)))


def test_a_wave_that_has_ended_has_finished_its_writes():
    check(kernel("br i1 %low, label %last, label %on\nlast:", WRITE, "ret void\non:", BARRIER, READ, KEEP))


def test_each_missing_barrier_is_one_finding():
    again = "%more = load i32, ptr addrspace(3) %theirs"
    (_, second) = check(kernel(WRITE, READ + RACE, again, "store i32 %value, ptr addrspace(3) %mine" + RACE))
    assert second.message.startswith(
        "work-item 0 (wave 0) writes byte 0 of `@tile`, which work-item 64 (wave 1) reads"
    )


def test_stores_that_no_barrier_would_mend_are_told_once():
    stores = [
        f"store i32 %id, ptr addrspace(3) getelementptr (i32, ptr addrspace(3) @tile, i32 {n})"
        for n in range(5)
    ]
    (found,) = check(kernel(stores[0] + RACE, *stores[1:]))
    assert "in 4 other places" in found.message


@pytest.mark.parametrize(
    "name", ["a loop with one", "a fence for the wave alone", "a guard from an argument"]
)
def test_the_fix_mends_it(name):
    assert not alarms(fixed(KERNELS[name], "lds-race"))


def test_the_barrier_goes_where_all_waves_pass():
    before = kernel(WRITE, when("%low", READ + RACE, KEEP))
    assert f"{BARRIER}\n  {ACQUIRE}\n  br i1 %low" in fixed(before, "lds-race")
    assert not check(
        kernel(when("%low", WRITE), when("%low", "", name="b"), "store i32 0, ptr addrspace(3) @flag")
    )


def test_what_is_no_evidence_is_not_checked():
    (gap,) = gaps(KERNELS["an index from memory"])
    assert "their addresses come from memory or arguments" in gap
    (gap,) = gaps(kernel(LOADED, "%is = icmp eq i32 %x, 99", when("%is", WRITE)))
    assert "no generated input reaches them" in gap
    (gap,) = gaps(KERNELS["a guard from memory"])
    assert gap.startswith(
        "`lds-race` is not checked here: it depends on what memory holds\nWith some data, work-item"
    )


def test_arguments_past_a_kernel_s_limit_do_not_hide_a_race():
    fill = "%p = getelementptr i32, ptr addrspace(3) @tile, i32 %at\nstore i32 %id, ptr addrspace(3) %p"
    check(
        kernel(
            "%at = add i32 %id, 100", "%is = icmp slt i32 %id, %n", when("%is", fill), READ + RACE, KEEP
        ).replace("xor i32 %id, 64", "or i32 %id, 64")
    )


def test_a_convergent_callee_from_another_file_may_hold_a_barrier():
    text = kernel(WRITE, "call void @sync()", READ + RACE, KEEP, before="declare void @sync()")
    check(text)
    convergent = text.replace(RACE, "").replace("declare void @sync()", "declare void @sync() convergent")
    check(convergent)
    assert ["a callee that is not in the file" in each for each in gaps(convergent)] == [True]
