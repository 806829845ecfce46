; Dense cases get a table, and sparse ones a search.
; run: -S
; run: -S --target=x86_64
; check: dense:
; check: {{jr t6|jmp \*}}
; check: sparse:
; check-not: {{jr t6|jmp \*}}
define i32 @dense(i32 %x) {
entry:
  switch i32 %x, label %end [i32 1, label %a  i32 2, label %b  i32 3, label %a  i32 5, label %b
                             i32 900, label %a]
a:
  br label %end
b:
  br label %end
end:
  %result = phi i32 [0, %entry], [1, %a], [2, %b]
  ret i32 %result
}

define i32 @sparse(i32 %x) {
entry:
  switch i32 %x, label %end [i32 -2147483648, label %a  i32 0, label %a  i32 1000, label %a
                             i32 50000, label %a  i32 2147483647, label %a]
a:
  ret i32 1
end:
  ret i32 0
}
