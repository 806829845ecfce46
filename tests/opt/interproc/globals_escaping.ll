; Another module may write @shared, or @escaped through the pointer, or call main again.
; run: --passes=globals
; rejects: globals
; check: @shared = global i32
; check: @escaped = internal global i32
; check: @visits = internal global i32
@shared = global i32 1
@escaped = internal global i32 2
@visits = internal global i32 0
declare void @external(ptr)

define i32 @"main"() {
  %before = load i32, ptr @visits
  %after = add i32 %before, 1
  store i32 %after, ptr @visits
  call void @external(ptr @escaped)
  %a = load i32, ptr @shared
  %b = load i32, ptr @escaped
  %sum = add i32 %a, %b
  ret i32 %sum
}
