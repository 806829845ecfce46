; Addresses, loads and updates of memory fold into the instructions that use them.
; run: -S -O1 --passes=dce --target=x86_64
; check: folded:
; check: imull 12(%rdi,%rsi,4),
define i32 @folded(ptr %p, i64 %i, i32 %x) {
  %later = add i64 %i, 3
  %offset = shl i64 %later, 2
  %element = getelementptr i8, ptr %p, i64 %offset
  %loaded = load i32, ptr %element
  %product = mul i32 %loaded, %x
  ret i32 %product
}

; The store may change what was loaded, so the load stays before it.
; check: not_folded:
; check: movl (%rdi),
; check: movl $0, (%rsi)
; check-not: (%rdi)
; check: ret
define i32 @not_folded(ptr %p, ptr %q, i32 %x) {
  %loaded = load i32, ptr %p
  store i32 0, ptr %q
  %product = mul i32 %loaded, %x
  ret i32 %product
}

; check: update:
; check: addl %esi, (%rdi)
define void @update(ptr %p, i32 %x) {
  %old = load i32, ptr %p
  %new = add i32 %x, %old
  store i32 %new, ptr %p
  ret void
}

; check: sum_of_three:
; check: leal 7(%rdi,%rsi,8), %eax
define i32 @sum_of_three(i32 %a, i32 %b) {
  %scaled = mul i32 %b, 8
  %sum = add i32 %a, %scaled
  %more = add i32 %sum, 7
  ret i32 %more
}

; check: times_45:
; check-not: imul
; check: leal
; check: leal
define i32 @times_45(i32 %a) {
  %product = mul i32 %a, 45
  ret i32 %product
}

; A 32-bit instruction has already cleared the upper half; a parameter's holds anything.
; check: cleared:
; check-not: movl
; check: ret
define i64 @cleared(i32 %a, i32 %b) {
  %sum = add i32 %a, %b
  %wide = zext i32 %sum to i64
  ret i64 %wide
}

; check: not_cleared:
; check: movl %edi, %eax
define i64 @not_cleared(i32 %a) {
  %wide = zext i32 %a to i64
  ret i64 %wide
}

; table[i] is accessed, so i is not negative; table[i + 1] allows -1.
; check: in_bounds:
; check-not: movslq
; check: ret
; check: maybe_negative:
; check: movslq
@table = global [100 x i32] zeroinitializer

define i32 @in_bounds(i32 %i) {
  %element = getelementptr i32, ptr @table, i32 %i
  %loaded = load i32, ptr %element
  ret i32 %loaded
}

define i32 @maybe_negative(i32 %i) {
  %element = getelementptr i32, ptr getelementptr (i32, ptr @table, i32 1), i32 %i
  %loaded = load i32, ptr %element
  ret i32 %loaded
}

; Every value that reaches the phi was computed in 32 bits, so the index needs no extension.
; check: follow_links:
; check-not: {{movl %e\w+, %e\w+|movslq}}
; check: ret
@links = internal global [64 x i32] zeroinitializer
define void @follow_links(i1 %skips) {
entry:
  br label %loop
loop:
  %node = phi i32 [ 1, %entry ], [ %chosen, %loop ]
  %address = getelementptr [64 x i32], ptr @links, i32 0, i32 %node
  %next = load i32, ptr %address
  %is_large = icmp sgt i32 %next, 40
  %chosen = select i1 %is_large, i32 %node, i32 %next
  store i32 0, ptr %address
  %continues = icmp ne i32 %next, 0
  br i1 %continues, label %loop, label %done
done:
  ret void
}

; A comparison that is used after its loop is repeated there, and takes no register in the loop.
; check: test_after_loop:
; check-not: set
; check: ret
define i32 @test_after_loop(ptr %p, i32 %key, i32 %a, i32 %b) {
entry:
  br label %loop
loop:
  %node = phi ptr [ %p, %entry ], [ %next, %latch ]
  %item = load i32, ptr %node
  %is_less = icmp slt i32 %item, %key
  br i1 %is_less, label %latch, label %done
latch:
  %next = getelementptr i8, ptr %node, i64 4
  %continues = icmp ne i32 %item, 0
  br i1 %continues, label %loop, label %done
done:
  %result = select i1 %is_less, i32 %a, i32 %b
  ret i32 %result
}

; check: append_digit:
; check: leal (%rdi,%rdi,4),
; check-next: leal (%rsi,{{.*}},2),
define i32 @append_digit(i32 %number, i32 %digit) {
  %shifted = mul i32 %number, 10
  %sum = add i32 %shifted, %digit
  ret i32 %sum
}

; check: count_if_less:
; check: setl
; check-not: cmov
; check: ret
define i32 @count_if_less(i32 %count, i32 %a, i32 %b) {
  %is_less = icmp slt i32 %a, %b
  %more = add i32 %count, 1
  %result = select i1 %is_less, i32 %more, i32 %count
  ret i32 %result
}
