; Exit values are computed for induction variables of any width.
; run: --passes=induction,cleanup
; fires: induction

; check-label: @wide
; check-not: loop:
; check: mul i64 %n, 5
; check-not: loop:
define i64 @wide(i64 %n) {
entry:
  %guard = icmp sgt i64 %n, 0
  br i1 %guard, label %loop, label %exit
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i64 [ 0, %entry ], [ %total, %loop ]
  %total = add i64 %sum, 5
  %next = add i64 %i, 1
  %test = icmp slt i64 %next, %n
  br i1 %test, label %loop, label %exit
exit:
  %result = phi i64 [ 0, %entry ], [ %total, %loop ]
  ret i64 %result
}

; The variable wraps before it reaches 0, so the trip count is %n read as unsigned.
; check-label: @narrow
; check-not: loop:
; check: zext i8 %n to i32
; check-not: loop:
define i32 @narrow(i8 %n) {
entry:
  %guard = icmp ne i8 %n, 0
  br i1 %guard, label %loop, label %exit
loop:
  %i = phi i8 [ %n, %entry ], [ %next, %loop ]
  %count = phi i32 [ 0, %entry ], [ %total, %loop ]
  %total = add i32 %count, 1
  %next = add i8 %i, -1
  %test = icmp ne i8 %next, 0
  br i1 %test, label %loop, label %exit
exit:
  %result = phi i32 [ 0, %entry ], [ %total, %loop ]
  ret i32 %result
}

define i32 @main() {
entry:
  %first = call i64 @wide(i64 7)
  %second = call i32 @narrow(i8 -56)
  %low = trunc i64 %first to i32
  %result = add i32 %low, %second
  ret i32 %result
}
