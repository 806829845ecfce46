; run: -S -O1 --passes=dce --target=x86_64
; check: scale:
; check: vbroadcastss (%rsi), %ymm
; check: vmulps (%rdi), %ymm
; check: vmovups %ymm{{\d+}}, (%rdi)
; check: vzeroupper
; check: ret
; check: narrow:
; check: vpaddd
; check-not: vzeroupper
; check: ret

; A target without vectors gets one instruction for each lane.
; run: -S -O1 --passes=dce
; check: fmul.s
; check: fsw {{\w+}}, 28(a0)
define void @scale(ptr %row, ptr %factor) {
  %scalar = load float, ptr %factor
  %first = insertelement <8 x float> undef, float %scalar, i32 0
  %splat = shufflevector <8 x float> %first, <8 x float> undef, <8 x i32> zeroinitializer
  %old = load <8 x float>, ptr %row
  %new = fmul <8 x float> %old, %splat
  store <8 x float> %new, ptr %row
  ret void
}

define void @narrow(ptr %row) {
  %old = load <4 x i32>, ptr %row
  %new = add <4 x i32> %old, %old
  store <4 x i32> %new, ptr %row
  ret void
}
