; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx1100 %s -o -
; A branch on "some lane has !c" becomes one on "no lane has c", which differs when the lanes disagree.
define amdgpu_cs i32 @any_outside(i32 %x, i32 %y) {
  %left = icmp ult i32 %x, 100
  %top = icmp ult i32 %y, 50
  %inside = and i1 %left, %top
  %outsiders = call i32 @llvm.amdgcn.icmp.i32.i1(i1 %inside, i1 false, i32 32)
  %any = icmp ne i32 %outsiders, 0
  br i1 %any, label %clip, label %keep
clip:
  ret i32 7
keep:
  ret i32 9
}
