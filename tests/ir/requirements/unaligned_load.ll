; A misaligned `ld` may trap on RISC-V, so this needs byte loads.
define i64 @peek(ptr %p) {
  %v = load i64, ptr %p, align 1
  ret i64 %v
}
