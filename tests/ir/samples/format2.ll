; Weft IR, format 2
source_filename = "everything2.ll"
target triple = "x86_64-unknown-linux-gnu"

@tentative = common hidden global [4 x i32] zeroinitializer, align 16 ; line 2
@shared = protected global i32 7, align 4               ; line 3

declare void @start(i32 signext) "weft-timer"           ; line 4
declare hidden signext i32 @next()                      ; line 5

define internal void @body() "weft-parallel-body" {     ; line 6
0:
  ret void
}

define internal void @worker() "weft-thread-pool" {     ; line 7
0:
  ret void
}

define protected signext i32 @f(i32 signext %n, i1 %c) uwtable "probe-stack"="inline-asm" align 64 { ; line 8
entry:
  %buffer = alloca [3 x i8], align 4096                 ; line 10
  %is_small = icmp slt i32 %n, 10                       ; line 11
  %is_small.frozen = freeze i1 %is_small
  br i1 %is_small.frozen, label %loop, label %slow, !prof !1, !weft.slow_path_if_false !0, !weft.speculative !0 ; line 12

loop:                                                   ; preds = %entry, %loop
  %x = phi i32 [ undef, %entry ], [ %shifted.frozen, %loop ] ; line 14
  %x.frozen = freeze i32 %x
  %shifted = shl i32 %x.frozen, %n                      ; line 15
  %shifted.frozen = freeze i32 %shifted
  br i1 %c, label %loop, label %done, !weft.remainder_loop !0 ; line 16

slow:                                                   ; preds = %entry
  br i1 %c, label %done, label %done, !weft.slow_path_if_true !0 ; line 18

done:                                                   ; preds = %loop, %slow, %slow
  ret i32 %n                                            ; line 20
}

!0 = !{}
!1 = !{!"branch_weights", i32 2000, i32 1}
