; Each local that requires 32-byte alignment gets it, whatever lies between them.
@format = private constant [4 x i8] c"%d\0A\00"
declare i32 @printf(ptr, ...)

define weak i32 @low_bits(ptr %p) {
  %address = ptrtoint ptr %p to i32
  %low = and i32 %address, 31
  ret i32 %low
}

define i32 @main() {
  %a = alloca <8 x i32>, align 32
  %between = alloca { <8 x i32>, i8 }, align 32
  %spacer = alloca [33 x i8]
  %b = alloca [3 x <8 x i32>], align 32
  call i32 @low_bits(ptr %spacer)
  %x = call i32 @low_bits(ptr %a)
  %y = call i32 @low_bits(ptr %between)
  %z = call i32 @low_bits(ptr %b)
  %xy = or i32 %x, %y
  %all = or i32 %xy, %z
  call i32 (ptr, ...) @printf(ptr @format, i32 %all)
  ret i32 0
}
