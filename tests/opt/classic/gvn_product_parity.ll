; The low bit of a product is the and of its factors' low bits. No other bit is.
; run: --passes=gvn
; fires: gvn
; check-label: @low_bit
; check: and i32 %factor, 1
; check-not: mul
; run: --passes=gvn
; rejects: gvn
; check-label: @two_bits
; check: mul i32
define i32 @low_bit(i32 %factor, ptr %p) {
  %item = load i32, ptr %p
  %product = mul i32 %item, %factor
  %bits = and i32 %product, 1
  ret i32 %bits
}

define i32 @two_bits(i32 %factor, ptr %p) {
  %item = load i32, ptr %p
  %product = mul i32 %item, %factor
  %bits = and i32 %product, 3
  ret i32 %bits
}
