; An alloca keeps its alignment when its function is inlined, and when it becomes a global.
define weak i32 @low_bits(ptr %p) {
  %address = ptrtoint ptr %p to i32
  %low = and i32 %address, 4095
  ret i32 %low
}

define internal i32 @small() {
  %x = alloca i8, align 4096
  %low = call i32 @low_bits(ptr %x)
  ret i32 %low
}

define i32 @main() {
  %spacer = alloca [100100 x i8]
  %large = alloca [100100 x i8], align 4096
  %last = alloca [100100 x i8]
  call i32 @low_bits(ptr %spacer)
  call i32 @low_bits(ptr %last)
  %a = call i32 @small()
  %b = call i32 @low_bits(ptr %large)
  %both = or i32 %a, %b
  %is_misaligned = icmp ne i32 %both, 0
  %status = zext i1 %is_misaligned to i32
  ret i32 %status
}
