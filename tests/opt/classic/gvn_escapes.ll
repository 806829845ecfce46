; run: --passes=gvn
; fires: gvn
declare void @keep(ptr)
declare void @anything()

; check-label: @private
; check: ret i32 1
define i32 @private(ptr %p) {
  %local = alloca [2 x i32]
  store i32 1, ptr %local
  store i32 2, ptr %p
  call void @anything()
  %v = load i32, ptr %local
  ret i32 %v
}

; check-label: @escaped
; check: ret i32 %v
define i32 @escaped() {
  %local = alloca [2 x i32]
  call void @keep(ptr %local)
  store i32 1, ptr %local
  call void @anything()
  %v = load i32, ptr %local
  ret i32 %v
}

; check-label: @overlapping
; check: ret i32 %v
define i32 @overlapping(ptr %p) {
  store i32 1, ptr %p
  %third = getelementptr i8, ptr %p, i64 3
  store i8 2, ptr %third
  %v = load i32, ptr %p
  ret i32 %v
}

; If i + 1 wraps, these are 16 GiB apart, and nothing says that the object is smaller.
; check-label: @wrapping
; check: ret i32 %v
define i32 @wrapping(ptr %p, i32 %i) {
  %next = add i32 %i, 1
  %a = getelementptr i32, ptr %p, i32 %next
  %base = getelementptr i32, ptr %p, i32 %i
  %b = getelementptr i32, ptr %base, i32 1
  store i32 1, ptr %a
  %v = load i32, ptr %b
  ret i32 %v
}

; Folding the first branch leaves a cycle with two entries, both unreachable.
; check-label: @unreachable_cycle
; check-not: add
define i32 @unreachable_cycle(i1 %c) {
entry:
  br i1 false, label %fork, label %done
fork:
  br i1 %c, label %left, label %right
left:
  %a = phi i32 [ 0, %fork ], [ %b.next, %right ]
  %a.next = add i32 %a, 1
  br i1 %c, label %right, label %done
right:
  %b = phi i32 [ 0, %fork ], [ %a.next, %left ]
  %b.next = add i32 %b, 1
  br label %left
done:
  ret i32 0
}
