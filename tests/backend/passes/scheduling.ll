; The counter's next value is computed after its last use, so that the two can share a register.
; A load is never moved past a store for that.
; run: --emit=mir -O1 --passes=mem2reg
; check: function counting
; check: sw
; check: next = addiw
; check: function chasing
; check: next = lw
; check: sw
define void @counting(ptr %p, i32 %count) {
entry:
  br label %loop
loop:
  %i = phi i32 [ %count, %entry ], [ %next, %loop ]
  %next = add i32 %i, -1
  store i32 %i, ptr %p
  %more = icmp sgt i32 %next, 0
  br i1 %more, label %loop, label %done
done:
  ret void
}

define void @chasing(ptr %p, ptr %q, i32 %count) {
entry:
  br label %loop
loop:
  %i = phi i32 [ %count, %entry ], [ %next, %loop ]
  %next = load i32, ptr %q
  store i32 %i, ptr %p
  %more = icmp sgt i32 %next, 0
  br i1 %more, label %loop, label %done
done:
  ret void
}
