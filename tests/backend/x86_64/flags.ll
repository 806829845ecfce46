; run: -S -O1 --passes=dce --target=x86_64
; check: count_down:
; check: addl $-1,
; check-not: {{test|cmp}}
; check: jne
define void @count_down(i32 %n, ptr %p) {
entry:
  br label %loop
loop:
  %left = phi i32 [%n, %entry], [%fewer, %loop]
  store i32 %left, ptr %p
  %fewer = add i32 %left, -1
  %more = icmp ne i32 %fewer, 0
  br i1 %more, label %loop, label %end
end:
  ret void
}

; A subtraction that overflows sets the flags differently from a test of its result.
; check: positive:
; check: subl
; check: testl
; check: cmov
define i32 @positive(i32 %a, i32 %b, i32 %c) {
  %difference = sub i32 %a, %b
  %is_positive = icmp sgt i32 %difference, 0
  %chosen = select i1 %is_positive, i32 %b, i32 %c
  ret i32 %chosen
}

; check: least:
; check: vminss
define float @least(float %a, float %b) {
  %less = fcmp olt float %a, %b
  %chosen = select i1 %less, float %a, float %b
  ret float %chosen
}

; With <=, the minimum of 0.0 and -0.0 is the other one.
; check: least_or_equal:
; check-not: vminss
; check: vblendvps
define float @least_or_equal(float %a, float %b) {
  %less = fcmp ole float %a, %b
  %chosen = select i1 %less, float %a, float %b
  ret float %chosen
}

; check: two_selects:
; check: cmpl
; check-not: cmpl
; check: ret
define i32 @two_selects(i32 %a, i32 %b, i32 %c, i32 %d, i32 %e) {
  %less = icmp slt i32 %a, %b
  %first = select i1 %less, i32 %c, i32 %d
  %second = select i1 %less, i32 %d, i32 %e
  %product = mul i32 %first, %second
  ret i32 %product
}
