; The alignment of an alloca holds in Weft, and in LLVM when it reads Weft's dump.
define i32 @main() {
  %spacer = alloca i8
  %buffer = alloca [17 x i8], align 16
  store i8 0, ptr %spacer
  %address = ptrtoint ptr %buffer to i32
  %low = and i32 %address, 15
  ret i32 %low
}
