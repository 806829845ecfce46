; A counter's old value is recomputed after the loop, so the loop needs no move.
; run: -S -O1 --passes=mem2reg
; check: last_index:
; check-not: mv
; check: addiw {{\w+}}, {{\w+}}, 3
; check-not: mv
; check: addiw {{\w+}}, {{\w+}}, -3
define i32 @last_index(i32 %start, i32 %limit) {
entry:
  br label %loop
loop:
  %i = phi i32 [ %start, %entry ], [ %next, %loop ]
  %next = add i32 %i, 3
  %again = icmp slt i32 %next, %limit
  br i1 %again, label %loop, label %done
done:
  ret i32 %i
}

; check: last_item:
; check-not: mv
; check: lw a0, -8(
define i32 @last_item(ptr %start, ptr %end) {
entry:
  br label %loop
loop:
  %at = phi ptr [ %start, %entry ], [ %next, %loop ]
  %next = getelementptr i32, ptr %at, i64 2
  %again = icmp ult ptr %next, %end
  br i1 %again, label %loop, label %done
done:
  %item = load i32, ptr %at
  ret i32 %item
}

; One exit precedes the increment, so the old value cannot be recomputed from the new one.
; check: leaves_early:
; check-not: -5
; check: .size leaves_early
define i32 @leaves_early(i32 %start, i32 %key, i32 %limit) {
entry:
  br label %loop
loop:
  %i = phi i32 [ %start, %entry ], [ %next, %latch ]
  %found = icmp eq i32 %i, %key
  br i1 %found, label %done, label %latch
latch:
  %next = add i32 %i, 5
  %again = icmp slt i32 %next, %limit
  br i1 %again, label %loop, label %done
done:
  ret i32 %i
}
