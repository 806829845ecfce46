; A load does not make it safe to store the loaded value back in a parallel body: the load may be
; speculative, and the cell another thread's. The serial copy of each function is transformed.
; run: --passes=if-convert --target=x86_64
; fires: if-convert
; check-label: @update_serial
; check: select
; check-label: @update_parallel
; check-not: select
; run: --passes=vectorise --target=x86_64
; fires: vectorise
; check-label: @update_serial
; check-not: masked.store
; check: store <8 x i32>
; check-label: @update_parallel
; check: masked.store
; run: --passes=licm
; fires: licm
; check-label: @promote_serial
; check: exit:
; check: store
; check-label: @promote_parallel
; check: exit:
; check-not: store
@cells = internal global [640 x i32] zeroinitializer

define internal void @update_serial(i32 %value) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %cell = getelementptr [640 x i32], ptr @cells, i32 0, i32 %i, !inrange !{}
  %old = load i32, ptr %cell
  %parity = and i32 %old, 1
  %is_odd = icmp ne i32 %parity, 0
  br i1 %is_odd, label %update, label %latch
update:
  store i32 %value, ptr %cell
  br label %latch
latch:
  %next = add i32 %i, 1
  %is_more = icmp slt i32 %next, 640
  br i1 %is_more, label %loop, label %exit
exit:
  ret void
}

define internal void @update_parallel(i32 %value) "weft-parallel-body" {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %cell = getelementptr [640 x i32], ptr @cells, i32 0, i32 %i, !inrange !{}
  %old = load i32, ptr %cell
  %parity = and i32 %old, 1
  %is_odd = icmp ne i32 %parity, 0
  br i1 %is_odd, label %update, label %latch
update:
  store i32 %value, ptr %cell
  br label %latch
latch:
  %next = add i32 %i, 1
  %is_more = icmp slt i32 %next, 640
  br i1 %is_more, label %loop, label %exit
exit:
  ret void
}

define internal void @promote_serial(i32 %count) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %old = load i32, ptr @cells
  %is_larger = icmp sgt i32 %i, %old
  br i1 %is_larger, label %update, label %latch
update:
  store i32 %i, ptr @cells
  br label %latch
latch:
  %next = add i32 %i, 1
  %is_more = icmp slt i32 %next, %count
  br i1 %is_more, label %loop, label %exit
exit:
  ret void
}

define internal void @promote_parallel(i32 %count) "weft-parallel-body" {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %old = load i32, ptr @cells
  %is_larger = icmp sgt i32 %i, %old
  br i1 %is_larger, label %update, label %latch
update:
  store i32 %i, ptr @cells
  br label %latch
latch:
  %next = add i32 %i, 1
  %is_more = icmp slt i32 %next, %count
  br i1 %is_more, label %loop, label %exit
exit:
  ret void
}
