; Clang's IR for `struct P { float f; int i; }` passed by value on RISC-V. There is no `signext`,
; so the upper half of the register is unspecified.
define i64 @widen(float %f, i32 %i) {
  %wide = sext i32 %i to i64
  ret i64 %wide
}
