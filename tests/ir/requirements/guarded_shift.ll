; To LLVM the overlong shift is poison. The select stops that, but the `and` that Weft makes of it
; would not.
@yes = private constant [4 x i8] c"yes\00"
@no = private constant [3 x i8] c"no\00"
declare i32 @puts(ptr)
declare i32 @getchar()
declare i32 @abs(i32)

define i32 @main() {
  %set = call i32 @getchar()
  %n = call i32 @abs(i32 -40)
  %fits = icmp ult i32 %n, 32
  %moved = lshr i32 %set, %n
  %low = and i32 %moved, 1
  %bit = icmp ne i32 %low, 0
  %both = select i1 %fits, i1 %bit, i1 false
  %word = select i1 %both, ptr @yes, ptr @no
  call i32 @puts(ptr %word)
  ret i32 0
}
