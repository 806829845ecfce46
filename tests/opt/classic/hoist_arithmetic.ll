; run: --passes=hoist-arithmetic
; fires: hoist-arithmetic
define internal void @use(i32 %value, ptr %address) {
  store i32 %value, ptr %address
  ret void
}

; The product is hoisted. A division may trap, and a small offset is free in an access.
; check-label: @scale
; check: mul i32 %x, %y
; check: phi
; check-next: sdiv i32 %x, %y
; check-next: getelementptr
define void @scale(i32 %x, i32 %y, ptr %p) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %product = mul i32 %x, %y
  %quotient = sdiv i32 %x, %y
  %field = getelementptr i8, ptr %p, i64 8
  call void @use(i32 %product, ptr %field)
  %next = add i32 %i, %quotient
  %continues = icmp slt i32 %next, 100
  br i1 %continues, label %loop, label %exit
exit:
  ret void
}
