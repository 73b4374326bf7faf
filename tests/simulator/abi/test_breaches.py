"""What breaks the ABI is a difference, and code with no IR is compared by its registers."""

import pytest

from tests.support.comparing import compared

TARGET = '.amdgcn_target "amdgcn-amd-amdhsa--gfx900"\n'
RETURN = "s_setpc_b64 s[30:31]"
CALLEE = "declare hidden void @g(i32)\ndefine void @f(i32 %x) {\n  tail call void @g(i32 %x)\n  ret void\n}\n"
EXTENDED = "define signext i8 @f(i8 %x) {\n  ret i8 %x\n}\n"
USE = 'define void @f(i32 %x, i32 %y) {\n  call void asm sideeffect "; use $0", "v"(i32 %y)\n  ret void\n}\n'


def assembly(*code):
    return TARGET + ".type f,@function\nf:\n" + "".join(f"\t{line}\n" for line in code)


def tail_call(*code, low=4, high=12):
    address = f"s_add_u32 s4, s4, g@rel32@lo+{low}", f"s_addc_u32 s5, s5, g@rel32@hi+{high}"
    return assembly("s_getpc_b64 s[4:5]", *code, *address, "s_setpc_b64 s[4:5]")


def use(register):
    return assembly(";;#ASMSTART", f"; use {register}", ";;#ASMEND", RETURN)


@pytest.mark.parametrize(
    ("ir", "code", "reason"),
    [
        (EXTENDED, assembly("v_bfe_i32 v0, v0, 0, 8", RETURN), ""),
        (EXTENDED, assembly(RETURN), "returns"),
        (
            EXTENDED,
            assembly("v_bfe_i32 v40, v0, 0, 8", "v_mov_b32 v0, v40", RETURN),
            "callee-saved register `v40`",
        ),
        (EXTENDED, assembly("v_bfe_i32 v0, v0, 0, 8", "s_addk_i32 s32, 0x400", RETURN), "`s32`"),
        (EXTENDED, assembly("v_bfe_i32 v0, v0, 0, 8", "s_mov_b32 s30, 0", RETURN), "wrong address"),
        (CALLEE, tail_call(), ""),
        (CALLEE, tail_call("s_nop 0", low=8, high=16), ""),
        (CALLEE, tail_call("v_mov_b32 v0, 0", low=8, high=16), "call to `@g`"),
        (USE, use("v1"), ""),
        (USE, use("v0"), "inline assembly `; use $0`"),
    ],
)
def test_against_ir(ir, code, reason):
    found = compared(ir, code)["f"]
    assert (found.verdict, reason in found.reason) == ("differs" if reason else "same", True), found.reason


def test_an_offset_that_misses_its_function_is_not_the_same():
    assert compared(CALLEE, tail_call("s_nop 0"))["f"].verdict != "same"


@pytest.mark.parametrize(
    ("after", "verdict"),
    [
        (("v_sub_u32 v7, v0, v1", "v_lshlrev_b32 v0, 1, v7"), "same"),
        (("v_sub_u32 v2, v1, v0", "v_lshlrev_b32 v0, 1, v2"), "differs"),
    ],
)
def test_assembly_gives_what_it_writes_and_never_reads(after, verdict):
    before = assembly("v_sub_u32 v2, v0, v1", "v_add_u32 v0, v2, v2", RETURN)
    assert compared(before, assembly(*after, RETURN), (".amdgcn", ".amdgcn"))["f"].verdict == verdict


def mir(*code, stack=""):
    body = "".join(f"    {line}\n" for line in code)
    return f"# RUN: llc -mtriple=amdgcn -mcpu=gfx1100 -run-pass=none %s\n---\nname: f\n{stack}body: |\n  bb.0:\n{body}"


@pytest.mark.parametrize(("offset", "verdict"), [(32, "same"), (36, "differs")])
def test_a_frame_index_has_the_address_that_the_frame_gives_it(offset, verdict):
    objects = "stack:\n  - { id: 0, size: 8, alignment: 4, offset: 32 }\n"
    end = "SI_RETURN implicit $sgpr4"
    before = mir("$sgpr4 = S_MOV_B32 %stack.0", end, stack=objects)
    after = mir(
        f"$sgpr4 = S_ADD_I32 $sgpr32, {offset}, implicit-def $scc",
        end,
        stack="frameInfo:\n  stackSize: 40\n" + objects,
    )
    assert compared(before, after, (".mir", ".mir"))["f"].verdict == verdict
