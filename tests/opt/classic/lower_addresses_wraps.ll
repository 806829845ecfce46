; Nothing bounds this subscript, so i + 1 may wrap and the 1 must not be extracted.
; run: --passes=lower-addresses
; rejects: lower-addresses
; check-label: @get
; check: %next = add i32 %i, 1
; check-next: i32 %next
; check-not: i64 4{{$}}
; check: load
define i32 @get(ptr %p, i32 %i) {
  %next = add i32 %i, 1
  %address = getelementptr i32, ptr %p, i32 %next
  %value = load i32, ptr %address
  ret i32 %value
}
