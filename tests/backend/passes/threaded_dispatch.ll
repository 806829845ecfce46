; Each case ends in its own indirect jump, and all of them share one table.
; run: -S -O1 --passes=mem2reg
; check: jr t6
; check: jr t6
; check: jr t6
; check: jr t6
; check: .LT{{\w+}}:
; check-not: .LT{{\w+}}:
define void @interpret(ptr %code, ptr %output) {
entry:
  br label %dispatch
dispatch:
  %pc = phi ptr [ %code, %entry ], [ %next, %case1 ], [ %next, %case2 ], [ %next, %case3 ], [ %next, %case4 ]
  %operation = load i32, ptr %pc
  %next = getelementptr i8, ptr %pc, i64 4
  switch i32 %operation, label %exit [
    i32 1, label %case1
    i32 2, label %case2
    i32 3, label %case3
    i32 4, label %case4
  ]
case1:
  store i32 11, ptr %output
  br label %dispatch
case2:
  store i32 22, ptr %output
  br label %dispatch
case3:
  store i32 33, ptr %output
  br label %dispatch
case4:
  store i32 44, ptr %output
  br label %dispatch
exit:
  ret void
}
