; Nothing follows about a function that other modules can call, or whose body they can replace.
; run: --passes=call-constants,dead-parameters,inline,inline-only-calls
; rejects: call-constants
; rejects: dead-parameters
; rejects: inline
; check: define i32 @public(i32 %x, i32 %unused)
; check: ret i32 %x
; check: define internal i32 @by_pointer(i32 %x, i32 %unused)
; check: ret i32 %x
; check: %c = call i32 @replaceable()
; check: add i32 {{.*}}%c
define i32 @public(i32 %x, i32 %unused) {
  ret i32 %x
}
define internal i32 @by_pointer(i32 %x, i32 %unused) {
  ret i32 %x
}
define weak i32 @replaceable() {
  ret i32 1
}
define i32 @user(ptr %out) {
  store ptr @by_pointer, ptr %out
  %a = call i32 @public(i32 4, i32 0)
  %b = call i32 @by_pointer(i32 5, i32 0)
  %c = call i32 @replaceable()
  %ab = add i32 %a, %b
  %sum = add i32 %ab, %c
  ret i32 %sum
}
