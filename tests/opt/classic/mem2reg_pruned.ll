; %kept is live into the join and needs a phi there. %dropped is stored again before its next load.
; run: --passes=mem2reg
; fires: mem2reg
; check-not: alloca
; check: join:
; check-next: %kept = phi i32 [ 1, %left ], [ 2, %right ]
; check-not: phi
; check: add i32 %kept, 30
; remark: placed a phi for 'kept' in join
define i32 @choose(i1 %condition) {
entry:
  %kept = alloca i32
  %dropped = alloca i32
  br i1 %condition, label %left, label %right
left:
  store i32 1, ptr %kept
  store i32 10, ptr %dropped
  br label %join
right:
  store i32 2, ptr %kept
  store i32 20, ptr %dropped
  br label %join
join:
  store i32 30, ptr %dropped
  br label %last
last:
  %a = load i32, ptr %kept
  %b = load i32, ptr %dropped
  %sum = add i32 %a, %b
  ret i32 %sum
}
