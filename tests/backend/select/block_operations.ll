; Short fills and copies are inline. RISC-V must also know that they are aligned.
; run: -S
; check: fill_local:
; check: sd zero
; check: sw zero
; check-not: memset
; check: copy_anywhere:
; check: call memcpy
; check: fill_much:
; check: call memset
; run: -S --target=x86_64
; check: fill_local:
; check-not: {{memset|memcpy}}
; check: fill_much:
; check: call memset
declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)

define void @fill_local() {
  %local = alloca [5 x i32]
  call void @llvm.memset.p0.i64(ptr %local, i8 0, i64 20, i1 false)
  ret void
}

define void @copy_anywhere(ptr %to, ptr %from) {
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %from, i64 40, i1 false)
  ret void
}

define void @fill_much(ptr %to) {
  call void @llvm.memset.p0.i64(ptr %to, i8 0, i64 4000, i1 false)
  ret void
}
