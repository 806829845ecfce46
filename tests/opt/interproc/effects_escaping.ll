; A pointer that a callee saves can be written through by any later call; one that it only reads cannot.
; run: --passes=gvn
; fires: gvn
; check-label: @main
; check: %escaped.value = load i32, ptr %escaped
; check-next: add i32 %escaped.value, 2
@slot = internal global ptr null

define internal void @save(ptr %p) {
  store ptr %p, ptr @slot
  ret void
}
define internal i32 @read_only(ptr %p) {
  %value = load i32, ptr %p
  ret i32 %value
}
define internal void @write_saved() {
  %p = load ptr, ptr @slot
  store i32 40, ptr %p
  ret void
}
define i32 @main() {
  %escaped = alloca i32
  %private = alloca i32
  call void @save(ptr %escaped)
  store i32 1, ptr %escaped
  store i32 2, ptr %private
  %ignored = call i32 @read_only(ptr %private)
  call void @write_saved()
  %escaped.value = load i32, ptr %escaped
  %private.value = load i32, ptr %private
  %sum = add i32 %escaped.value, %private.value
  ret i32 %sum
}
