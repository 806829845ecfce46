; An alloca whose address escapes, or that is loaded as another type, stays in memory.
; run: --passes=mem2reg
; rejects: mem2reg
; check: %passed = alloca i32
; check-next: %stored = alloca i32
; check-next: %punned = alloca i32
; check: load float, ptr %punned
@saved = global ptr null
declare void @fill(ptr)

define float @escapes() {
entry:
  %passed = alloca i32
  %stored = alloca i32
  %punned = alloca i32
  call void @fill(ptr %passed)
  store ptr %stored, ptr @saved
  store i32 1065353216, ptr %punned
  %one = load float, ptr %punned
  ret float %one
}
