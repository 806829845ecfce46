; Integer selects never branch, and the common patterns take fewer than five instructions.
; run: -S -O1 --passes=dce
; check: any:
; check-not: {{\bb\w+ }}
; check: xor
; check: and
; check: xor
define i32 @any(i32 %a, i32 %b, i32 %x, i32 %y) {
  %less = icmp slt i32 %a, %b
  %chosen = select i1 %less, i32 %x, i32 %y
  ret i32 %chosen
}

; check: absolute:
; check-not: slt
; check: srai
; check: xor
; check: subw
define i32 @absolute(i32 %a) {
  %negative = icmp slt i32 %a, 0
  %negated = sub i32 0, %a
  %chosen = select i1 %negative, i32 %negated, i32 %a
  ret i32 %chosen
}

; check: count:
; check: slt
; check-not: and
; check: addw
define i32 @count(i32 %a, i32 %b, i32 %n) {
  %less = icmp slt i32 %a, %b
  %more = add i32 %n, 1
  %chosen = select i1 %less, i32 %more, i32 %n
  ret i32 %chosen
}

; check: least:
; check-not: xor
; check: srai
; check-not: xor
; check: ret
define i32 @least(i32 %a, i32 %b) {
  %chosen = call i32 @llvm.smin.i32(i32 %a, i32 %b)
  ret i32 %chosen
}

declare i32 @llvm.smin.i32(i32, i32)

; One bit is already a flag.
; check: if_even:
; check: andi
; check-next: addi {{.*}}, -1
; check-next: and
define i32 @if_even(i32 %a, i32 %x) {
  %bit = and i32 %a, 1
  %is_even = icmp eq i32 %bit, 0
  %chosen = select i1 %is_even, i32 %x, i32 0
  ret i32 %chosen
}
