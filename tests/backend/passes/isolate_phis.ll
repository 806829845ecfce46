; The old value is copied before the new one is defined, so no move follows the multiplication.
; run: -S -O1 --passes=mem2reg
; check: decay:
; check: fmv.d
; check: fmul.s
; check-not: fmv
; check: .size decay
define float @decay(float %start, float %factor, float %least) {
entry:
  br label %loop
loop:
  %x = phi float [ %start, %entry ], [ %next, %loop ]
  %next = fmul float %x, %factor
  %change = fsub float %x, %next
  %again = fcmp ogt float %change, %least
  br i1 %again, label %loop, label %done
done:
  ret float %next
}

; Here the use can go above the step instead, though the back edge is in another block.
; check: record:
; check-not: mv
; check: .size record
define void @record(i32 %start, ptr %p, ptr %q) {
entry:
  br label %loop
loop:
  %i = phi i32 [ %start, %entry ], [ %next, %latch ]
  %next = add i32 %i, 1
  store i32 %i, ptr %p
  %item = load i32, ptr %q
  %stops = icmp eq i32 %item, %next
  br i1 %stops, label %done, label %latch
latch:
  store i32 %next, ptr %q
  br label %loop
done:
  ret void
}
