; run: --passes=simplify-cfg
; fires: simplify-cfg
; check-label: @empty_arms
; check: entry:
; check-next: ret i32 %x
; run: --passes=simplify-cfg
; rejects: simplify-cfg
; check-label: @distinct_phi_operands
; check: br i1 %c
; check: phi i32
; check-label: @infinite_loop
; check: spin:
; check-next: br label %spin
define i32 @empty_arms(i1 %c, i32 %x) {
entry:
  br i1 %c, label %yes, label %no
yes:
  br label %join
no:
  br label %join
join:
  ret i32 %x
}

define i32 @distinct_phi_operands(i1 %c) {
entry:
  br i1 %c, label %yes, label %no
yes:
  br label %join
no:
  br label %join
join:
  %v = phi i32 [ 1, %yes ], [ 2, %no ]
  ret i32 %v
}

define void @infinite_loop() {
entry:
  br label %spin
spin:
  br label %spin
}
