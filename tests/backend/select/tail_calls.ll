; run: -S -O1 --passes=dce
; run: -S -O1 --passes=dce --target=x86_64
declare signext i32 @small(ptr)
declare i32 @large(i64, i64, i64, i64, i64, i64, i64, i64, i64)

; check: through_a_phi:
; check: {{tail|jmp}} small
define i32 @through_a_phi(ptr %p, i1 %should_call) {
entry:
  br i1 %should_call, label %call, label %end
call:
  %returned = call i32 @small(ptr %p)
  br label %end
end:
  %result = phi i32 [0, %entry], [%returned, %call]
  ret i32 %result
}

; check: lends_its_frame:
; check: call small
define i32 @lends_its_frame() {
  %local = alloca i32
  %returned = call i32 @small(ptr %local)
  ret i32 %returned
}

; check: needs_the_stack:
; check: call large
define i32 @needs_the_stack() {
  %returned = call i32 @large(i64 1, i64 2, i64 3, i64 4, i64 5, i64 6, i64 7, i64 8, i64 9)
  ret i32 %returned
}
