; `align` on a function is a requirement.
define weak void @before() {
  ret void
}
define weak void @aligned() align 4096 {
  ret void
}
define i32 @main() {
  %address = ptrtoint ptr @aligned to i64
  %low = and i64 %address, 4095
  %is_off = icmp ne i64 %low, 0
  %status = zext i1 %is_off to i32
  ret i32 %status
}
