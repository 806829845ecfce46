; `hidden`, "probe-stack" and `sspreq` are all requirements.
declare i32 @puts(ptr)
define hidden i32 @roomy() sspreq "probe-stack"="inline-asm" {
  %text = alloca [1000000 x i8]
  store i8 0, ptr %text
  %n = call i32 @puts(ptr %text)
  ret i32 %n
}
