; run: --passes=gvn,dce
; fires: gvn

; check-label: @simplify_masks
; check: [[mask:%\S+]] = fcmp uge <8 x float> %a, %b
; check-next: select <8 x i1> [[mask]]
define void @simplify_masks(ptr %left, ptr %right) {
  %a = load <8 x float>, ptr %left
  %b = load <8 x float>, ptr %right
  %numbers = bitcast <8 x float> %a to <8 x i32>
  %other = icmp eq <8 x i32> %numbers, zeroinitializer
  %less = fcmp olt <8 x float> %a, %b
  %inverse = xor <8 x i1> %less, <i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true>
  %once = xor <8 x i1> %inverse, %other
  %twice = xor <8 x i1> %once, %other
  %both = or <8 x i1> %twice, %inverse
  %chosen = select <8 x i1> %both, <8 x float> %a, <8 x float> %b
  store <8 x float> %chosen, ptr %left
  ret void
}
