; Only the path that calls spills what the call clobbers, even though the values change on
; every iteration.
; run: -S -O1 --passes=mem2reg --minimum-registers --verify-each
; check: # head
; check-not: (sp)
; check: # done
; check: # cold
; check: sd
; check: call report
; check: ld
declare void @report()

define i32 @search(i32 %count) {
entry:
  br label %head
head:
  %i = phi i32 [ %count, %entry ], [ %next, %latch ]
  %sum = phi i32 [ 0, %entry ], [ %added, %latch ]
  %added = add i32 %sum, %i
  %is_odd = icmp slt i32 %added, 0
  br i1 %is_odd, label %cold, label %latch, !prof !0
cold:
  call void @report()
  br label %latch
latch:
  %next = add i32 %i, -1
  %more = icmp ne i32 %next, 0
  br i1 %more, label %head, label %done
done:
  ret i32 %added
}
!0 = !{!"branch_weights", i32 1, i32 2000}
