; No target has 8-byte lanes; test_lane_width.py vectorises this search for one that does.
; run: --target=x86_64 --passes=vectorise
; rejects: vectorise
; check-not: vector.body
@keys = internal global [300 x i64] zeroinitializer

define i32 @find_key(i64 %key) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %address = getelementptr [300 x i64], ptr @keys, i32 0, i32 %i, !inrange !{}
  %value = load i64, ptr %address
  %next = add i32 %i, 1
  %is_found = icmp eq i64 %value, %key
  br i1 %is_found, label %exit, label %loop
exit:
  ret i32 %i
}

define i32 @main() {
entry:
  %address = getelementptr [300 x i64], ptr @keys, i32 0, i32 201
  store i64 4294967296, ptr %address
  %index = call i32 @find_key(i64 4294967296)
  ret i32 %index
}
