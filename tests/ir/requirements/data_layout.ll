; This layout aligns i64 to 4 bytes, which would put the second field at offset 4.
target datalayout = "e-i64:32"
define i32 @main() {
  %field = getelementptr { i32, i64 }, ptr null, i32 0, i32 1
  %offset = ptrtoint ptr %field to i32
  ret i32 %offset
}
