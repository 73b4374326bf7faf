@table = addrspace(4) constant [4 x i16] [i16 3, i16 -5, i16 7, i16 -11]
@tile = addrspace(3) global [64 x i64] poison

define amdgpu_kernel void @through_lds(ptr addrspace(1) %out, i64 %a) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %low = and i32 %id, 31
  %one = getelementptr [2 x i64], ptr addrspace(3) @tile, i32 %low
  %two = getelementptr i64, ptr addrspace(3) %one, i32 1
  store i64 %a, ptr addrspace(3) %one, align 4
  store i64 5, ptr addrspace(3) %two
  fence syncscope("workgroup") acq_rel
  %old = atomicrmw umax ptr addrspace(3) %two, i64 %a monotonic
  %all = load volatile <4 x i32>, ptr addrspace(3) %one, align 8
  %slot = getelementptr <4 x i32>, ptr addrspace(1) %out, i32 %id
  store <4 x i32> %all, ptr addrspace(1) %slot
  ret void
}

define i32 @on_the_stack(i32 %i, ptr addrspace(1) %from) {
  %a = alloca [40 x i8], align 4, addrspace(5)
  call void @llvm.memcpy.p5.p1.i32(ptr addrspace(5) %a, ptr addrspace(1) %from, i32 39, i1 true)
  %index = and i32 %i, 31
  %at = getelementptr inbounds i8, ptr addrspace(5) %a, i32 %index
  %flat = addrspacecast ptr addrspace(5) %at to ptr
  store volatile i8 9, ptr %flat
  %v = load volatile i32, ptr addrspace(5) %at, align 1
  ret i32 %v
}

define <2 x i16> @halves(ptr %p, ptr addrspace(3) %q, i32 %i) {
  %index = and i32 %i, 3
  %at = getelementptr i16, ptr addrspace(4) @table, i32 %index
  %low = load i16, ptr addrspace(4) %at
  %byte = load i8, ptr addrspace(3) %q
  %high = sext i8 %byte to i16
  %one = insertelement <2 x i16> poison, i16 %low, i32 0
  %both = insertelement <2 x i16> %one, i16 %high, i32 1
  %shifted = lshr i32 %i, 16
  %top = trunc i32 %shifted to i16
  %next = getelementptr inbounds i8, ptr %p, i32 70
  store i16 %top, ptr %next
  ret <2 x i16> %both
}

define i64 @atomics(ptr addrspace(1) %p, ptr addrspace(3) %q, ptr %r, i32 %a, i64 %b, float %c) {
  %wrapped = atomicrmw udec_wrap ptr addrspace(1) %p, i32 %a syncscope("agent") monotonic, !amdgpu.no.remote.memory !0
  %pair = cmpxchg ptr addrspace(3) %q, i32 %wrapped, i32 %a monotonic monotonic
  %next = getelementptr i8, ptr addrspace(1) %p, i32 8
  %sum = atomicrmw fadd ptr addrspace(1) %next, float %c monotonic
  %old = atomicrmw min ptr %r, i64 %b syncscope("agent") monotonic
  ret i64 %old
}

define <2 x float> @buffers(ptr addrspace(8) inreg %r, i32 %offset, i32 %index, i32 %v) {
  %at = and i32 %offset, 60
  %next = add i32 %at, 4
  %x = call float @llvm.amdgcn.raw.ptr.buffer.load.f32(ptr addrspace(8) %r, i32 %at, i32 0, i32 0)
  %y = call float @llvm.amdgcn.raw.ptr.tbuffer.load.f32(ptr addrspace(8) %r, i32 %next, i32 0, i32 22, i32 0)
  %old = call i32 @llvm.amdgcn.struct.ptr.buffer.atomic.cmpswap.i32(i32 %v, i32 0, ptr addrspace(8) %r, i32 %index, i32 4100, i32 8, i32 0)
  %byte = trunc i32 %old to i8
  call void @llvm.amdgcn.raw.ptr.buffer.store.i8(i8 %byte, ptr addrspace(8) %r, i32 %next, i32 0, i32 0)
  %one = insertelement <2 x float> poison, float %x, i32 0
  %both = insertelement <2 x float> %one, float %y, i32 1
  ret <2 x float> %both
}

define amdgpu_kernel void @fat_pointer(ptr addrspace(1) %p, i32 %i) {
  %r = call ptr addrspace(7) @llvm.amdgcn.make.buffer.rsrc.p7.p1(ptr addrspace(1) %p, i16 0, i64 64, i32 0)
  %index = and i32 %i, 31
  %at = getelementptr i32, ptr addrspace(7) %r, i32 %index
  %v = load <2 x i32>, ptr addrspace(7) %at, align 4
  %far = getelementptr i8, ptr addrspace(1) %p, i32 256
  store <2 x i32> %v, ptr addrspace(1) %far
  ret void
}

!0 = !{}
