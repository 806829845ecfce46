; run: --passes=sccp
; fires: sccp
; check-label: @zero_absorbs_bottom
; check: ret i32 0
; check-label: @equal_arms
; check: ret i32 6
; run: --passes=sccp
; rejects: sccp
; check-label: @different_arms
; check: ret i32 %v
; check-label: @undefined_division
; check: ret i32 %v
define i32 @zero_absorbs_bottom(i32 %x) {
  %v = mul i32 %x, 0
  ret i32 %v
}
define i32 @equal_arms(i1 %c) {
  %six = add i32 2, 4
  %v = select i1 %c, i32 %six, i32 6
  ret i32 %v
}
define i32 @different_arms(i1 %c) {
  %v = select i1 %c, i32 5, i32 6
  ret i32 %v
}
define i32 @undefined_division() {
  %v = sdiv i32 5, 0
  ret i32 %v
}
