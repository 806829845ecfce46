; The block that calls is moved to the end of the block order, after the one that it leads to. A reload
; for that successor must not be deferred until the scan reaches the call.
; run: -S --target=x86_64 -O1 --passes=mem2reg --minimum-registers --verify-each
; check: idivl
; check: idivl
@flag = global i32 0
@result = global i32 0
declare void @work(i32, i32)

define void @divide(i32 %count, ptr %items) {
entry:
  br label %head
head:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %more = icmp slt i32 %i, %count
  br i1 %more, label %body, label %done
body:
  %address = getelementptr i32, ptr %items, i32 %i
  %item = load i32, ptr %address
  %is_set = icmp ne i32 %item, 0
  br i1 %is_set, label %common, label %cold
common:
  %remainder = srem i32 %item, 64
  store i32 %remainder, ptr %address
  br label %latch
cold:
  call void @work(i32 1, i32 1)
  %seen = load i32, ptr @flag
  %is_seen = icmp ne i32 %seen, 0
  br i1 %is_seen, label %after, label %latch
after:
  %quotient = sdiv i32 %seen, 64
  store i32 %quotient, ptr @result
  br label %latch
latch:
  %next = add i32 %i, 1
  br label %head
done:
  ret void
}
