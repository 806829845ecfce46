; Linked with common_sizes_2.ll: of two `common` symbols, the larger is kept.
@fmt = private constant [5 x i8] c"%ld\0A\00"
declare i32 @printf(ptr, ...)
@table = common global [1 x i32] zeroinitializer, align 4
@guard = common global i32 0, align 4
declare void @fill()
define i32 @main() {
  call void @fill()
  %g = load i32, ptr @guard
  %w = sext i32 %g to i64
  call i32 (ptr, ...) @printf(ptr @fmt, i64 %w)
  ret i32 0
}
