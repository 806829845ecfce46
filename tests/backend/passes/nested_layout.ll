; An inner loop falls through to the latch of the outer one.
; run: -S -O1 --passes=mem2reg
; check: sum_lists:
; check-not: j .L
; check: .size sum_lists
define i32 @sum_lists(ptr %heads, ptr %end) {
entry:
  br label %outer
outer:
  %at = phi ptr [ %heads, %entry ], [ %at.next, %latch ]
  %total = phi i32 [ 0, %entry ], [ %total.next, %latch ]
  %head = load ptr, ptr %at
  %is_empty = icmp eq ptr %head, null
  br i1 %is_empty, label %latch, label %inner
inner:
  %node = phi ptr [ %head, %outer ], [ %link, %inner ]
  %count = phi i32 [ %total, %outer ], [ %count.next, %inner ]
  %count.next = add i32 %count, 1
  %link = load ptr, ptr %node
  %is_last = icmp eq ptr %link, null
  br i1 %is_last, label %latch, label %inner
latch:
  %total.next = phi i32 [ %total, %outer ], [ %count.next, %inner ]
  %at.next = getelementptr ptr, ptr %at, i64 1
  %again = icmp ne ptr %at.next, %end
  br i1 %again, label %outer, label %done
done:
  ret i32 %total.next
}
