; Two nested loops leave to one block. Once the inner has an exit of its own, the outer needs one too.
; run: --passes=induction
; fires: induction
; check: br i1 %is_inner_stop, label %loop.exit,
; check: br i1 %is_outer_stop, label %loop.exit.1,

define i32 @search(i32 %inner_stop, i32 %outer_stop) {
entry:
  br label %outer
outer:
  %total = phi i32 [ 3, %entry ], [ %more, %outer.latch ]
  br label %inner
inner:
  %index = phi i32 [ 0, %outer ], [ %next, %inner.latch ]
  %is_inner_stop = icmp eq i32 %index, %inner_stop
  br i1 %is_inner_stop, label %found, label %inner.latch
inner.latch:
  %next = add i32 %index, 1
  %continues = icmp slt i32 %next, 4
  br i1 %continues, label %inner, label %between
between:
  %is_outer_stop = icmp sgt i32 %total, %outer_stop
  br i1 %is_outer_stop, label %found, label %outer.latch
outer.latch:
  %more = mul i32 %total, 3
  br label %outer
found:
  ret i32 %total
}

define i32 @main() {
entry:
  %result = call i32 @search(i32 9, i32 20)
  ret i32 %result
}
