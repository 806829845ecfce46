; A recursive function spills an i32 to 4 bytes, but not an i64.
; run: -O1 --passes=dce --minimum-registers -S
; check: recursive:
; check: sw a1, {{\d+}}(sp)
; check: call recursive
; check: lw {{\w+}}, {{\d+}}(sp)
; check: wide:
; check-not: {{[sl]w }}
; check: .size wide
define i32 @recursive(i32 signext %depth, i32 signext %addend) {
  %inner = call i32 @recursive(i32 %depth, i32 0)
  %sum = add i32 %inner, %addend
  ret i32 %sum
}

define i64 @wide(i64 %depth, i64 %addend) {
  %inner = call i64 @wide(i64 %depth, i64 0)
  %sum = add i64 %inner, %addend
  ret i64 %sum
}
