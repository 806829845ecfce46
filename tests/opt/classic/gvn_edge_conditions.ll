; A phi operand that is its edge's branch condition is a constant. On other edges it is not.
; run: --passes=gvn
; fires: gvn
; check-label: @known
; check: phi i1 [ false, %entry ], [ %b, %other ]
; run: --passes=gvn
; rejects: gvn
; check-label: @unknown
; check: phi i1 [ %b, %entry ], [ %c, %other ]
define i1 @known(i1 %a, i1 %b) {
entry:
  br i1 %a, label %other, label %join
other:
  br label %join
join:
  %result = phi i1 [ %a, %entry ], [ %b, %other ]
  ret i1 %result
}

define i1 @unknown(i1 %a, i1 %b, i1 %c) {
entry:
  br i1 %a, label %other, label %join
other:
  br label %join
join:
  %result = phi i1 [ %b, %entry ], [ %c, %other ]
  ret i1 %result
}
