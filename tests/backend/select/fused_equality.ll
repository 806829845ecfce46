; A branch on `x == 0 & c` compares x with c, and materialises only c.
; run: -S -O1 --passes=mem2reg
; check-not: seqz
; check: slt [[less:\w+]], a1, a2
; check-next: {{bltu|bgeu}} a0, [[less]]
define void @store_if_both(i32 signext %flag, i32 signext %a, i32 signext %b, ptr %output) {
entry:
  %is_clear = icmp eq i32 %flag, 0
  %is_less = icmp slt i32 %a, %b
  %both = and i1 %is_clear, %is_less
  br i1 %both, label %then, label %exit
then:
  store i32 %a, ptr %output
  br label %exit
exit:
  ret void
}
