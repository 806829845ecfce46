; An i32 is always sign-extended, so extensions appear only where the bits would really differ.
; run: -S -O1 --passes=dce
; check: widen:
; check: addw
; check-not: sext.w
; check: ret
define i64 @widen(i32 signext %a, i32 signext %b) {
  %sum = add i32 %a, %b
  %wide = sext i32 %sum to i64
  ret i64 %wide
}

; check: high_half:
; check: srai a0, a0, 35
; check-not: sext.w
; check: ret
define i32 @high_half(i64 %a) {
  %high = ashr i64 %a, 35
  %narrow = trunc i64 %high to i32
  ret i32 %narrow
}

; Thirty-three bits are left, so this one is needed.
; check: too_wide:
; check: sext.w
define i32 @too_wide(i64 %a) {
  %high = ashr i64 %a, 31
  %narrow = trunc i64 %high to i32
  ret i32 %narrow
}

; check: low_half_only:
; check-not: sext.w
; check: subw
define i32 @low_half_only(i64 %a, i32 signext %b) {
  %narrow = trunc i64 %a to i32
  %difference = sub i32 %narrow, %b
  ret i32 %difference
}

; check: unsigned_load:
; check: lwu a0, 8(a0)
; check-not: srli
; check: ret
define i64 @unsigned_load(ptr %p) {
  %third = getelementptr i32, ptr %p, i32 2
  %word = load i32, ptr %third
  %wide = zext i32 %word to i64
  ret i64 %wide
}

; What a division by 16 adds to a negative number.
; check: bias:
; check-not: sra
; check: srli a0, a0, 60
define i32 @bias(i32 signext %a) {
  %sign = ashr i32 %a, 31
  %bias = lshr i32 %sign, 28
  ret i32 %bias
}

; check: unsigned_offset:
; check: slli {{\w+}}, a0, 32
; check: srli a0, {{\w+}}, 30
define i64 @unsigned_offset(i32 signext %a) {
  %wide = zext i32 %a to i64
  %offset = shl i64 %wide, 2
  ret i64 %offset
}

; check: narrow_store:
; check-not: slli
; check: sh a1, 0(a0)
define void @narrow_store(ptr %p, i32 signext %a) {
  %narrow = trunc i32 %a to i16
  store i16 %narrow, ptr %p
  ret void
}
