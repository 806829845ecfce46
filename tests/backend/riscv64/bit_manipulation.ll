; Zba and Zbb are used when asked for, and only then.
; run: -S -O1 --passes=dce -march=rv64gc_zba_zbb
; check: sh2add
; check: max
; check: andn
; check: zext.w
; run: -S -O1 --passes=dce
; check-not: {{sh2add|max |andn|zext\.w}}
define i64 @f(ptr %p, i32 %i, i32 %floor) {
  %element = getelementptr i32, ptr %p, i32 %i
  %loaded = load i32, ptr %element
  %raised = call i32 @llvm.smax.i32(i32 %loaded, i32 %floor)
  %inverse = xor i32 %i, -1
  %cleared = and i32 %raised, %inverse
  %wide = zext i32 %cleared to i64
  ret i64 %wide
}

declare i32 @llvm.smax.i32(i32, i32)
