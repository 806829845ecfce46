; Globals in one group share one base register.
; run: -S -O1 --passes=dce
; check: lla
; check-not: lla
; check: ret
@first = internal global i32 0
@second = internal global i32 0
@table = internal global [4 x i32] zeroinitializer

define void @f() {
  %a = load i32, ptr @first
  %b = load i32, ptr @second
  %sum = add i32 %a, %b
  store i32 %sum, ptr getelementptr (i32, ptr @table, i64 3)
  ret void
}
