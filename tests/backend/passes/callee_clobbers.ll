; A value survives a call in a caller-saved register if the callee is known not to clobber that,
; but not if the linker may replace the callee's definition.
; run: -S -O1 --passes=mem2reg --verify-each
; check: trusting:
; check-not: s0
; check: .size trusting
; check: wary:
; check: sd s0
define i32 @trusting(i32 %x, i32 %y) {
  %result = call i32 @known(i32 %x)
  %sum = add i32 %result, %y
  ret i32 %sum
}

define i32 @wary(i32 %x, i32 %y) {
  %result = call i32 @replaceable(i32 %x)
  %sum = add i32 %result, %y
  ret i32 %sum
}

define i32 @known(i32 %x) {
  %result = add i32 %x, 1
  ret i32 %result
}

define weak i32 @replaceable(i32 %x) {
  %result = add i32 %x, 1
  ret i32 %result
}
