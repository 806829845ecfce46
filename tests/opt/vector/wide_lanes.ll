; No target has 8-byte lanes; test_lane_width.py vectorises this loop for one that does.
; run: --target=x86_64 --passes=vectorise
; rejects: vectorise
; remark: the target has no lanes of the width of its accesses
; check-label: @scale_and_sum
; check-not: vector.body
; check: store i64
@source = internal global [11 x i64] [i64 1, i64 2, i64 3, i64 4, i64 5, i64 6, i64 7, i64 8, i64 9, i64 10, i64 11]
@result = internal global [11 x i64] zeroinitializer

define i32 @scale_and_sum() {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i64 [ 0, %entry ], [ %next_sum, %loop ]
  %from = getelementptr [11 x i64], ptr @source, i32 0, i32 %i, !inrange !{}
  %value = load i64, ptr %from
  %scaled = shl i64 %value, 32
  %reversed = sub i32 10, %i
  %to = getelementptr [11 x i64], ptr @result, i32 0, i32 %reversed, !inrange !{}
  store i64 %scaled, ptr %to
  %next_sum = add i64 %sum, %scaled
  %next = add i32 %i, 1
  %continues = icmp slt i32 %next, 11
  br i1 %continues, label %loop, label %exit
exit:
  %address = getelementptr [11 x i64], ptr @result, i32 0, i32 4
  %element = load i64, ptr %address
  %total = add i64 %next_sum, %element
  %high = lshr i64 %total, 32
  %status = trunc i64 %high to i32
  ret i32 %status
}

define i32 @main() {
entry:
  %status = call i32 @scale_and_sum()
  ret i32 %status
}
