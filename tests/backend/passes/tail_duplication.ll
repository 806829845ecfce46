; Each arm ends in its own copy of the short latch, so no iteration runs a jump.
; run: -S -O1 --passes=mem2reg
; check: addiw {{\w+}}, {{\w+}}, -7
; check: addiw {{\w+}}, {{\w+}}, -7
define void @alternate(ptr %p, ptr %q, i32 %count) {
entry:
  br label %head
head:
  %i = phi i32 [ %count, %entry ], [ %next, %latch ]
  %item = load i32, ptr %p
  %is_less = icmp slt i32 %item, %i
  br i1 %is_less, label %less, label %more
less:
  store i32 %i, ptr %p
  br label %latch
more:
  store i32 %i, ptr %q
  br label %latch
latch:
  %next = add i32 %i, -7
  %again = icmp sgt i32 %next, 0
  br i1 %again, label %head, label %done
done:
  ret void
}
