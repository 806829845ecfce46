; Marking starts from the symbols that other modules can use, and follows code and data.
; run: --passes=dead-symbols
; fires: dead-symbols
; check-not: {{@(unreachable|spin|unused_linkonce)}}
; run: --passes=dead-symbols
; rejects: dead-symbols
; check: @handlers =
; check: define internal i32 @in_table
; check: define weak i32 @exported
@unreachable = internal global i32 3
@handlers = global ptr @in_table

define internal i32 @in_table() {
  ret i32 1
}
define internal void @spin() {
  store i32 1, ptr @unreachable
  call void @spin()
  ret void
}
define weak i32 @exported() {
  ret i32 2
}
define linkonce i32 @unused_linkonce() {
  ret i32 3
}
