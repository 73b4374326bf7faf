; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx900 -global-isel %s -o -
; A phi of uniform values, where divergent paths meet, is kept in an SGPR.
define amdgpu_cs float @chosen(float inreg %a, float inreg %b, i32 %key) {
entry:
  switch i32 %key, label %other [ i32 4, label %first
                                  i32 1, label %second ]
first:
  br label %join
second:
  br label %join
other:
  br label %join
join:
  %r = phi float [ %a, %first ], [ %b, %second ], [ 0.0, %other ]
  ret float %r
}
