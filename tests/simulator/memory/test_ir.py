import pytest

from tests.simulator.ir.running import returned, run


def function(body, result="i32", before=""):
    return f"{before}\ndefine {result} @f(i32 %i, ptr addrspace(1) %p) {{\n{body}\n}}"


def results(body, indices=(0, 1, 2, 3), **more):
    return returned(run(function(body, **more), list(indices), 0x10000, lanes=len(indices)))


def test_a_table_holds_its_initialiser_with_padding_and_pointers():
    before = """
      @text = addrspace(4) constant [4 x i8] c"abcd"
      @table = addrspace(4) constant { i8, ptr addrspace(4) }
        { i8 1, ptr addrspace(4) getelementptr (i8, ptr addrspace(4) @text, i64 1) }""".replace("}\n ", "} ")
    body = """
      %field = getelementptr { i8, ptr addrspace(4) }, ptr addrspace(4) @table, i32 0, i32 1
      %text = load ptr addrspace(4), ptr addrspace(4) %field
      %at = getelementptr inbounds i8, ptr addrspace(4) %text, i32 %i
      %byte = load i8, ptr addrspace(4) %at
      ret i8 %byte"""
    assert results(body, (-1, 0, 2), result="i8", before=before) == [*b"abd"]


STACK = """
  %a = alloca [4 x i32], addrspace(5)
  store <3 x i32> <i32 5, i32 6, i32 7>, ptr addrspace(5) %a, align 4
  %flat = addrspacecast ptr addrspace(5) %a to ptr
  %at = getelementptr i32, ptr %flat, i32 %i
  %v = load i32, ptr %at
  ret i32 %v"""


def test_an_alloca_is_undefined_until_written():
    assert results(STACK) == [5, 6, 7, None]


@pytest.mark.parametrize("index", [-1, 4, 1 << 20])
def test_an_access_outside_its_alloca_is_no_evidence(index):
    assert run(function(STACK), index, 0).discards


def test_the_address_of_an_alloca_is_llvm_s_to_choose():
    body = "%a = alloca i32, addrspace(5)\n%n = ptrtoint ptr addrspace(5) %a to i32\nret i32 %n"
    assert results(body, [0]) == [None]


def test_a_misaligned_access_is_no_evidence():
    body = (
        "%at = getelementptr i8, ptr addrspace(1) %p, i32 %i\n%v = load i32, ptr addrspace(1) %at\nret i32 %v"
    )
    assert not run(function(body), 4, 256).discards
    assert run(function(body), 2, 256).discards[0].reason == "an access is misaligned"


@pytest.mark.parametrize(
    ("flags", "expected"),
    [("", [0xFFFC, 0xFFFF_FFFF_FFFF_0000]), ("inbounds", [0xFFFC, None]), ("nuw", [None, None])],
)
def test_a_pointer_that_wraps_against_its_flags_is_poison(flags, expected):
    body = f"%at = getelementptr {flags} i32, ptr addrspace(1) %p, i32 %i\nret ptr addrspace(1) %at"
    assert results(body, (-1, -0x8000), result="ptr addrspace(1)") == expected


def test_a_buffer_checks_each_dword():
    body = """
      store <4 x i32> <i32 1, i32 2, i32 3, i32 4>, ptr addrspace(1) %p
      %r = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1(ptr addrspace(1) %p, i16 0, i64 12, i32 0)
      %v = call <2 x i32> @llvm.amdgcn.raw.ptr.buffer.load.v2i32(ptr addrspace(8) %r, i32 %i, i32 0, i32 0)
      ret <2 x i32> %v"""
    assert results(body, (0, 8, 12, -4), result="<2 x i32>") == [(1, 2), (3, 0), (0, 0), (0, 1)]


@pytest.mark.parametrize(
    ("offset", "is_ragged"), [(8, False), (12, True), (16, True), (20, False), (-2, True)]
)
def test_a_fat_pointer_across_the_ragged_end_of_its_buffer_is_no_evidence(offset, is_ragged):
    body = """
      %r = call ptr addrspace(7) @llvm.amdgcn.make.buffer.rsrc.p7.p1(ptr addrspace(1) %p, i16 0, i64 18, i32 0)
      %at = getelementptr i8, ptr addrspace(7) %r, i32 %i
      store <4 x i16> zeroinitializer, ptr addrspace(7) %at, align 2
      ret i32 0"""
    assert bool(run(function(body), offset, 256).discards) == is_ragged


def test_a_store_that_a_fat_pointer_loses_may_be_forwarded():
    body = """
      %r = call ptr addrspace(7) @llvm.amdgcn.make.buffer.rsrc.p7.p1(ptr addrspace(1) %p, i16 0, i64 8, i32 0)
      %at = getelementptr i32, ptr addrspace(7) %r, i32 %i
      STORE
      %v = load i32, ptr addrspace(7) %at
      ret i32 %v"""
    assert results(body.replace("STORE", "store i32 7, ptr addrspace(7) %at")) == [7, 7, None, None]
    assert results(body.replace("STORE", ""))[2:] == [0, 0]


def test_memmove_reads_before_it_writes():
    body = """
      %a = alloca i32, addrspace(5)
      store i32 u0x04030201, ptr addrspace(5) %a
      %b = getelementptr i8, ptr addrspace(5) %a, i32 1
      call void @llvm.memmove.p5.p5.i32(ptr addrspace(5) %b, ptr addrspace(5) %a, i32 %i, i1 false)
      %v = load i32, ptr addrspace(5) %a
      ret i32 %v"""
    assert results(body) == [0x04030201, 0x04030101, 0x04020101, 0x03020101]


def test_a_transposing_load_gives_each_lane_a_column():
    body = """
      %mine = getelementptr <4 x i16>, ptr addrspace(3) @lds, i32 %i
      %first = trunc i32 %i to i16
      %one = insertelement <4 x i16> poison, i16 %first, i32 0
      %all = shufflevector <4 x i16> %one, <4 x i16> poison, <4 x i32> zeroinitializer
      %fours = shl <4 x i16> %all, splat (i16 2)
      %row = add <4 x i16> %fours, <i16 0, i16 1, i16 2, i16 3>
      store <4 x i16> %row, ptr addrspace(3) %mine
      %v = call <4 x i16> @llvm.amdgcn.ds.read.tr16.b64.v4i16(ptr addrspace(3) %mine)
      ret <4 x i16> %v"""
    found = results(
        body, range(64), result="<4 x i16>", before="@lds = addrspace(3) global [256 x i16] poison"
    )
    assert (found[1], found[17]) == ((1, 17, 33, 49), (65, 81, 97, 113))
