; Under-aligned stores and loads of each kind of value, at odd offsets.
@buffer = global [128 x i8] zeroinitializer, align 16
@number = global i32 42
@format = private constant [25 x i8] c"%lx %x %.2f %d %d %x %d\0A\00"
declare i32 @printf(ptr, ...)

define weak void @write(ptr %p, i64 %n) {
  store i64 %n, ptr %p, align 1
  %double = getelementptr i8, ptr %p, i64 9
  store double -2.25, ptr %double, align 2
  %pointer = getelementptr i8, ptr %p, i64 19
  store ptr @number, ptr %pointer, align 4
  %vector = getelementptr i8, ptr %p, i64 28
  store <4 x i32> <i32 1, i32 -2, i32 3, i32 4>, ptr %vector, align 1
  call void @llvm.masked.store.v2i32.p0(<2 x i32> <i32 700, i32 9>, ptr %vector, i32 1, <2 x i1> <i1 true, i1 false>)
  ret void
}

define i32 @main() {
  %p = getelementptr i8, ptr @buffer, i64 1
  call void @write(ptr %p, i64 -81985529216486896)
  %wide = load i64, ptr %p, align 1
  %half = load i16, ptr %p, align 1
  %half.32 = zext i16 %half to i32
  %double = load double, ptr getelementptr (i8, ptr @buffer, i64 10), align 2
  %pointer = load ptr, ptr getelementptr (i8, ptr @buffer, i64 20), align 4
  %number = load i32, ptr %pointer
  %vector = load <4 x i32>, ptr getelementptr (i8, ptr @buffer, i64 29), align 1
  %lane = extractelement <4 x i32> %vector, i32 1
  %aligned = load i32, ptr getelementptr (i8, ptr @buffer, i64 4)
  %masked = call <2 x i32> @llvm.masked.load.v2i32.p0(ptr getelementptr (i8, ptr @buffer, i64 29), i32 1, <2 x i1> <i1 true, i1 false>, <2 x i32> <i32 0, i32 5>)
  %on = extractelement <2 x i32> %masked, i32 0
  %off = extractelement <2 x i32> %masked, i32 1
  %sum = add i32 %on, %off
  call i32 (ptr, ...) @printf(ptr @format, i64 %wide, i32 %half.32, double %double, i32 %number, i32 %lane, i32 %aligned, i32 %sum)
  ret i32 0
}
