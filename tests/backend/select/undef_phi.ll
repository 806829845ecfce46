; An undef phi operand is zero, so every read of the phi sees the same, correctly extended, value.
; run: --emit=mir
; check: [[ZERO:v\d+]] = li 0
; check: phi {{.*}}[[ZERO]], b0
define i32 @maybe_set(i1 %condition, ptr %address) {
entry:
  br i1 %condition, label %set, label %end
set:
  %loaded = load i32, ptr %address
  br label %end
end:
  %value = phi i32 [undef, %entry], [%loaded, %set]
  ret i32 %value
}
