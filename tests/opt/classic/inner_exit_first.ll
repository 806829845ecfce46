; The inner loop's test names its exit first, so its body comes last in reverse postorder, after the
; rest of the outer loop. That body can still keep the division from running, and still stores.
; run: --passes=licm,hoist-regions
; rejects: licm
; check-label: @divide_unless_stopped
; check: outer.latch:
; check-next: sdiv
; check-label: @count_all
; check: inner.body:
; check-next: call void @tick()
; check: br i1 {{.*}}, label %outer,
@count = global i32 0

define i32 @divide_unless_stopped(i32 %stop, i32 %divisor) {
entry:
  br label %outer
outer:
  %iteration = phi i32 [ 0, %entry ], [ %next.iteration, %outer.latch ]
  br label %inner
inner:
  %index = phi i32 [ 0, %outer ], [ %next, %inner.body ]
  %next = add i32 %index, 1
  %is_done = icmp sgt i32 %next, 4
  br i1 %is_done, label %outer.latch, label %inner.body
inner.body:
  %is_stop = icmp eq i32 %index, %stop
  br i1 %is_stop, label %stopped, label %inner
outer.latch:
  %quotient = sdiv i32 100, %divisor
  %next.iteration = add i32 %iteration, %quotient
  %continues = icmp slt i32 %next.iteration, 500
  br i1 %continues, label %outer, label %finished
stopped:
  ret i32 7
finished:
  ret i32 %next.iteration
}

define void @count_all(i32 %trip_count) {
entry:
  br label %outer
outer:
  %iteration = phi i32 [ 0, %entry ], [ %next.iteration, %outer.latch ]
  br label %inner
inner:
  %index = phi i32 [ 0, %outer ], [ %next, %inner.body ]
  %next = add i32 %index, 1
  %is_done = icmp sgt i32 %next, 4
  br i1 %is_done, label %outer.latch, label %inner.body
inner.body:
  call void @tick()
  br label %inner
outer.latch:
  %next.iteration = add i32 %iteration, 1
  %continues = icmp slt i32 %next.iteration, %trip_count
  br i1 %continues, label %outer, label %finished
finished:
  ret void
}

define void @tick() {
entry:
  %old = load i32, ptr @count
  %new = add i32 %old, 1
  store i32 %new, ptr @count
  ret void
}

define i32 @main() {
entry:
  call void @count_all(i32 5)
  %counted = load i32, ptr @count
  %stopped = call i32 @divide_unless_stopped(i32 2, i32 0)
  %result = add i32 %counted, %stopped
  ret i32 %result
}
