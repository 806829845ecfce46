; The frame is never created, but its function must assemble.
define i32 @main(i32 %n) {
entry:
  %c = icmp eq i32 %n, 77
  br i1 %c, label %y, label %no
y:
  %r = call i32 @big(i32 %n)
  ret i32 %r
no:
  ret i32 0
}
declare i32 @puts(ptr)
define weak i32 @big(i32 %n) {
  %a = alloca [3000000000 x i8]
  %r = call i32 @puts(ptr %a)
  ret i32 %r
}
