; Slots beyond a 12-bit offset are reached from t6, which is set again only after it has changed.
; run: -S
; check: add t6, sp, t6
; check: sw
; check-not: add t6
; check: sw
; check: fmv.w.x {{\w+}}, t6
; check: add t6, sp, t6
; check: call
; check: add t6, sp, t6
declare void @use(float)

define void @f(float %x) {
  %near = alloca [900 x i32]
  %far = alloca [1000 x i32]
  store i32 0, ptr %near
  store i32 1, ptr %far
  store i32 2, ptr %far
  %sum = fadd float %x, 1.5
  store float %sum, ptr %far
  call void @use(float %sum)
  store i32 3, ptr %far
  ret void
}
