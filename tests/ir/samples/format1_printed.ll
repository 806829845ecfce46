; Weft IR, format 2
source_filename = "everything.ll"

@text = private constant [10 x i8] c"%d %.2f\0A\00\FF", align 1 ; line 4
@sparse = internal global <{ [0 x [100000 x i32]], [2 x i32], [399992 x i8] }> <{ [0 x [100000 x i32]] zeroinitializer, [2 x i32] [i32 7, i32 -8], [399992 x i8] zeroinitializer }>, align 32 ; line 5
@record = linkonce global { i8, ptr, double } { i8 -3, ptr getelementptr (i8, ptr @sparse, i64 4), double 0.1 }, align 8 ; line 6
@"odd name\0A" = weak global <{ i1, i16, float, i64, ptr }> <{ i1 true, i16 -2, float 0x7FF4000000000000, i64 -9223372036854775808, ptr @integers }>, align 1 ; line 7
@elsewhere = external global [0 x i32], align 4         ; line 8

declare i32 @printf(ptr, ...)                           ; line 10
declare extern_weak void @absent()                      ; line 11
declare void @putarray(i32 signext, ptr nocapture) nocallback memory(argmem: read, inaccessiblemem: readwrite) ; line 12
declare i32 @getarray(ptr nocapture) nocallback memory(argmem: readwrite, inaccessiblemem: readwrite) ; line 13

define internal i32 @integers(i32 %a, i32 %b) {         ; line 15
0:
  %1 = add i32 %a, %b                                   ; line 16
  %2 = sub i32 %1, -100                                 ; line 17
  %3 = mul i32 %2, %2                                   ; line 18
  %4 = sdiv i32 %3, %b                                  ; line 19
  %5 = udiv i32 %4, 3                                   ; line 20
  %6 = srem i32 %5, -1000                               ; line 21
  %7 = urem i32 %6, 77777                               ; line 22
  %8 = shl i32 %7, 9                                    ; line 23
  %9 = lshr i32 %8, 2                                   ; line 24
  %10 = ashr i32 %9, 1                                  ; line 25
  %11 = and i32 %10, 65535                              ; line 26
  %12 = or i32 %11, 1                                   ; line 27
  %13 = xor i32 %12, %a                                 ; line 28
  %14 = call i32 @llvm.smin.i32(i32 %13, i32 60000)     ; line 29
  %15 = call i32 @llvm.smax.i32(i32 %14, i32 %b)        ; line 30
  %16 = call i32 @llvm.umul.fix.i32(i32 %15, i32 -5, i32 32) ; line 31
  %17 = trunc i32 %16 to i16                            ; line 32
  %18 = zext i16 %17 to i64                             ; line 33
  %19 = inttoptr i64 %18 to ptr                         ; line 34
  %20 = ptrtoint ptr %19 to i8                          ; line 35
  %21 = sext i8 %20 to i32                              ; line 36
  ret i32 %21                                           ; line 37
}

define private double @floats(float %x, i32 %n) {       ; line 40
0:
  %1 = fneg float %x                                    ; line 41
  %2 = sitofp i32 %n to float                           ; line 42
  %3 = fadd float %1, %2                                ; line 43
  %4 = fsub float %3, -0.0                              ; line 44
  %5 = fpext float %4 to double                         ; line 45
  %6 = fmul double %5, %5                               ; line 46
  %7 = frem double %6, 1000.5                           ; line 47
  %8 = fptoui double %7 to i16                          ; line 48
  %frozen = freeze i16 %8
  %9 = uitofp i16 %frozen to double                     ; line 49
  %10 = fptrunc double %7 to float                      ; line 50
  %11 = fptosi float %10 to i32                         ; line 51
  %frozen.1 = freeze i32 %11
  %12 = bitcast i32 %frozen.1 to float                  ; line 52
  %13 = fcmp ule float %12, 1.0                         ; line 53
  %14 = fdiv double %9, 8.0                             ; line 54
  %15 = select i1 %13, double %14, double 0xFFF0000000000000 ; line 55
  ret double %15                                        ; line 56
}

define internal void @vectors(ptr %cells) {             ; line 59
0:
  %loaded = load <4 x i32>, ptr %cells, align 4         ; line 60
  %mask = icmp ne <4 x i32> %loaded, zeroinitializer    ; line 61
  %some = call <4 x i32> @llvm.masked.load.v4i32.p0(ptr %cells, i32 4, <4 x i1> %mask, <4 x i32> zeroinitializer) ; line 62
  %lane = extractelement <4 x i32> %some, i32 1         ; line 63
  %one = insertelement <4 x i32> undef, i32 %lane, i32 0 ; line 64
  %mixed = shufflevector <4 x i32> %some, <4 x i32> %one, <4 x i32> <i32 4, i32 0, i32 0, i32 1> ; line 65
  call void @llvm.masked.store.v4i32.p0(<4 x i32> %mixed, ptr %cells, i32 4, <4 x i1> <i1 true, i1 true, i1 false, i1 true>) ; line 66
  ret void                                              ; line 67
}

define i32 @main() {                                    ; line 70
entry:
  %cells = alloca [4 x i32]                             ; line 72
  call void @llvm.memset.p0.i64(ptr %cells, i8 0, i64 16, i1 false) ; line 73
  call void @llvm.memcpy.p0.p0.i64(ptr %cells, ptr @sparse, i64 8, i1 false) ; line 74
  call void @vectors(ptr %cells)                        ; line 75
  call void @putarray(i32 4, ptr %cells)                ; line 76
  br label %loop                                        ; line 77

next:                                                   ; preds = %loop, %loop
  %i.next = add i32 %i, 1                               ; line 80
  %more = icmp ult i32 %i.next, 4                       ; line 81
  br i1 %more, label %loop, label %done, !prof !1       ; line 82

loop:                                                   ; preds = %entry, %next
  %i = phi i32 [ 0, %entry ], [ %i.next, %next ]        ; line 85
  %cell = getelementptr [4 x i32], ptr %cells, i32 0, i32 %i, !inrange !0 ; line 86
  %value = load i32, ptr %cell                          ; line 87
  %0 = getelementptr i8, ptr @"odd name\0A", i64 15     ; line 88
  %callee = load ptr, ptr %0
  %mixed = call i32 %callee(i32 signext %value, i32 signext 5) ; line 89
  %real = call double @floats(float 2.5, i32 %mixed)    ; line 90
  %1 = call i32 (ptr, ...) @printf(ptr @text, i32 %mixed, double %real) ; line 91
  switch i32 %i, label %next [
    i32 9, label %never
    i32 1, label %next
  ] ; line 92

never:                                                  ; preds = %loop, %done
  unreachable                                           ; line 95

done:                                                   ; preds = %next
  %field = getelementptr { i8, ptr, double }, ptr @record, i32 0, i32 1 ; line 98
  %address = load ptr, ptr %field                       ; line 99
  store i32 6, ptr %address                             ; line 100
  %lost = icmp eq ptr @absent, null                     ; line 101
  br i1 %lost, label %"the end", label %never, !prof !2 ; line 102

"the end":                                              ; preds = %done
  ret i32 3                                             ; line 105
}

declare i32 @llvm.smin.i32(i32, i32)
declare i32 @llvm.smax.i32(i32, i32)
declare i32 @llvm.umul.fix.i32(i32, i32, i32)
declare <4 x i32> @llvm.masked.load.v4i32.p0(ptr, i32, <4 x i1>, <4 x i32>)
declare void @llvm.masked.store.v4i32.p0(<4 x i32>, ptr, i32, <4 x i1>)
declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)

!0 = !{}
!1 = !{!"branch_weights", i32 2000, i32 1}
!2 = !{!"branch_weights", i32 1, i32 2000}
