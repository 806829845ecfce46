; A dividend that can only be zero is its own quotient, and is itself a division being replaced.
; run: --passes=lower-division
; fires: lower-division
; check-label: @twice_divided
; check-not: sdiv
define i32 @twice_divided(i32 %x) {
  %small = and i32 %x, 3
  %first = sdiv i32 %small, 5
  %second = sdiv i32 %first, 7
  ret i32 %second
}

define i32 @main() {
  %result = call i32 @twice_divided(i32 7)
  ret i32 %result
}
