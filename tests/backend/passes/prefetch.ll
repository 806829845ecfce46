; RISC-V prefetches by loading to the zero register. x86-64 leaves it to the hardware.
; run: -S -O1 -o -
; check: lb zero, 64(a0)
; run: -S -O1 -o - --target=x86_64
; check-not: 64(%rdi)
; check: ret
define void @touch(ptr %p) {
entry:
  %ahead = getelementptr i8, ptr %p, i64 64
  %unused = load i32, ptr %ahead, !weft.prefetch !0
  ret void
}

!0 = !{}
