; The loop-carried operand of a chain of minima goes last. A maximum does not associate with them.
; run: --passes=gvn
; fires: gvn
; check-label: @limit_speed
; check: [[limit:%[\w.]+]] = call i32 @llvm.smin.i32(i32 %{{sign|curve}}, i32 %{{sign|curve}})
; check-next: call i32 @llvm.smin.i32({{.*}}%faster
; run: --passes=gvn
; rejects: gvn
; check-label: @clamp_speed
; check: call i32 @llvm.smax.i32({{.*}}%faster
declare i32 @llvm.smin.i32(i32, i32)
declare i32 @llvm.smax.i32(i32, i32)
declare i32 @getint()

define i32 @limit_speed() {
entry:
  br label %loop
loop:
  %speed = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sign = call i32 @getint()
  %curve = call i32 @getint()
  %faster = add i32 %speed, 5
  %legal = call i32 @llvm.smin.i32(i32 %faster, i32 %sign)
  %next = call i32 @llvm.smin.i32(i32 %legal, i32 %curve)
  %continues = icmp ne i32 %sign, 0
  br i1 %continues, label %loop, label %done
done:
  ret i32 %next
}

define i32 @clamp_speed() {
entry:
  br label %loop
loop:
  %speed = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sign = call i32 @getint()
  %curve = call i32 @getint()
  %faster = add i32 %speed, 5
  %legal = call i32 @llvm.smax.i32(i32 %faster, i32 %sign)
  %next = call i32 @llvm.smin.i32(i32 %legal, i32 %curve)
  %continues = icmp ne i32 %sign, 0
  br i1 %continues, label %loop, label %done
done:
  ret i32 %next
}
