; An i64 variable leaves the exit test only if the pointer cannot advance by 2^64 bytes.
; run: --passes=step-pointers,dce
; fires: step-pointers

; check-label: @bounded
; check-not: phi i64
; check: icmp ne ptr
define void @bounded(ptr %p) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %element = getelementptr i32, ptr %p, i64 %i
  store i32 1, ptr %element
  %next = add i64 %i, 1
  %test = icmp slt i64 %next, 1000
  br i1 %test, label %loop, label %exit
exit:
  ret void
}

; check-label: @unbounded
; check: phi ptr
; check: icmp slt i64 %next
define void @unbounded(ptr %p) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %element = getelementptr i32, ptr %p, i64 %i
  %is_found = load i1, ptr %element
  br i1 %is_found, label %exit, label %latch
latch:
  %next = add i64 %i, 1
  %test = icmp slt i64 %next, 4611686018427387905
  br i1 %test, label %loop, label %exit
exit:
  ret void
}
