; ModuleID = 'spellings.c'
source_filename = "spellings.c"
target datalayout = "e-m:e-p:64:64-i64:64-i128:128-n32:64-S128"
target triple = "riscv64-unknown-linux-gnu"

%struct.Node = type { ptr, i16 }

@nodes = internal global [2 x %struct.Node] [%struct.Node { ptr getelementptr (i8, ptr @nodes, i64 16), i16 7 }, %struct.Node { ptr null, i16 -3 }], align 8, !dbg !0
@.str = private unnamed_addr constant [9 x i8] c"%d %.1f\0A\00", align 1, !dbg !5

; Function Attrs: noinline nounwind optnone uwtable
define dso_local signext i32 @main() #0 !dbg !32 {
  %1 = alloca i32, align 4
  %2 = alloca ptr, align 8
  %3 = alloca [8 x i32], align 4
  %4 = alloca %struct.Node, align 8
  %5 = alloca ptr, align 8
  store i32 0, ptr %1, align 4
    #dbg_declare(ptr %2, !37, !DIExpression(), !43)
  store ptr @scale, ptr %2, align 8, !dbg !43
    #dbg_declare(ptr %3, !44, !DIExpression(), !48)
  call void @llvm.memset.p0.i64(ptr align 4 %3, i8 0, i64 32, i1 false), !dbg !48
    #dbg_declare(ptr %4, !49, !DIExpression(), !50)
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %4, ptr align 8 @nodes, i64 16, i1 false), !dbg !51
    #dbg_declare(ptr %5, !52, !DIExpression(), !54)
  store ptr %4, ptr %5, align 8, !dbg !54
  br label %6, !dbg !55

6:                                                ; preds = %17, %0
  %7 = load ptr, ptr %5, align 8, !dbg !56
  %8 = icmp ne ptr %7, null, !dbg !58
  br i1 %8, label %9, label %21, !dbg !58

9:                                                ; preds = %6
  %10 = load ptr, ptr %5, align 8, !dbg !59
  %11 = getelementptr inbounds %struct.Node, ptr %10, i32 0, i32 1, !dbg !60
  %12 = load i16, ptr %11, align 8, !dbg !60
  %13 = sext i16 %12 to i32, !dbg !59
  %14 = getelementptr inbounds [8 x i32], ptr %3, i64 0, i64 1, !dbg !61
  %15 = load i32, ptr %14, align 4, !dbg !62
  %16 = add nsw i32 %15, %13, !dbg !62
  store i32 %16, ptr %14, align 4, !dbg !62
  br label %17, !dbg !61

17:                                               ; preds = %9
  %18 = load ptr, ptr %5, align 8, !dbg !63
  %19 = getelementptr inbounds %struct.Node, ptr %18, i32 0, i32 0, !dbg !64
  %20 = load ptr, ptr %19, align 8, !dbg !64
  store ptr %20, ptr %5, align 8, !dbg !65
  br label %6, !dbg !66, !llvm.loop !67

21:                                               ; preds = %6
  %22 = getelementptr inbounds [8 x i32], ptr %3, i64 0, i64 1, !dbg !70
  %23 = load i32, ptr %22, align 4, !dbg !70
  %24 = load ptr, ptr %2, align 8, !dbg !71
  %25 = call float %24(i8 noundef signext -2, float noundef 1.500000e+00), !dbg !71
  %26 = fpext float %25 to double, !dbg !71
  %27 = call signext i32 (ptr, ...) @printf(ptr noundef @.str, i32 noundef signext %23, double noundef %26), !dbg !72
  %28 = getelementptr inbounds [8 x i32], ptr %3, i64 0, i64 0, !dbg !73
  %29 = load i32, ptr %28, align 4, !dbg !73
  ret i32 %29, !dbg !74
}

; Function Attrs: noinline nounwind optnone uwtable
define internal float @scale(i8 noundef signext %0, float noundef %1) #0 !dbg !75 {
  %3 = alloca i8, align 1
  %4 = alloca float, align 4
  store i8 %0, ptr %3, align 1
    #dbg_declare(ptr %3, !76, !DIExpression(), !77)
  store float %1, ptr %4, align 4
    #dbg_declare(ptr %4, !78, !DIExpression(), !79)
  %5 = load i8, ptr %3, align 1, !dbg !80
  %6 = sext i8 %5 to i32, !dbg !80
  %7 = sitofp i32 %6 to float, !dbg !80
  %8 = load float, ptr %4, align 4, !dbg !81
  %9 = call float @llvm.fmuladd.f32(float %7, float %8, float 5.000000e-01), !dbg !82
  ret float %9, !dbg !83
}

; Function Attrs: nocallback nofree nounwind willreturn memory(argmem: write)
declare void @llvm.memset.p0.i64(ptr nocapture writeonly, i8, i64, i1 immarg) #1

; Function Attrs: nocallback nofree nounwind willreturn memory(argmem: readwrite)
declare void @llvm.memcpy.p0.p0.i64(ptr noalias nocapture writeonly, ptr noalias nocapture readonly, i64, i1 immarg) #2

declare signext i32 @printf(ptr noundef, ...) #3

; Function Attrs: nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare float @llvm.fmuladd.f32(float, float, float) #4

attributes #0 = { noinline nounwind optnone uwtable "frame-pointer"="all" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="generic-rv64" "target-features"="+64bit,+a,+c,+d,+f,+m,+relax,+zicsr,+zmmul,-b,-e,-experimental-smmpm,-experimental-smnpm,-experimental-ssnpm,-experimental-sspm,-experimental-ssqosid,-experimental-supm,-experimental-zacas,-experimental-zalasr,-experimental-zicfilp,-experimental-zicfiss,-h,-shcounterenw,-shgatpa,-shtvala,-shvsatpa,-shvstvala,-shvstvecd,-smaia,-smcdeleg,-smcsrind,-smepmp,-smstateen,-ssaia,-ssccfg,-ssccptr,-sscofpmf,-sscounterenw,-sscsrind,-ssstateen,-ssstrict,-sstc,-sstvala,-sstvecd,-ssu64xl,-svade,-svadu,-svbare,-svinval,-svnapot,-svpbmt,-v,-xcvalu,-xcvbi,-xcvbitmanip,-xcvelw,-xcvmac,-xcvmem,-xcvsimd,-xsfcease,-xsfvcp,-xsfvfnrclipxfqf,-xsfvfwmaccqqq,-xsfvqmaccdod,-xsfvqmaccqoq,-xsifivecdiscarddlone,-xsifivecflushdlone,-xtheadba,-xtheadbb,-xtheadbs,-xtheadcmo,-xtheadcondmov,-xtheadfmemidx,-xtheadmac,-xtheadmemidx,-xtheadmempair,-xtheadsync,-xtheadvdot,-xventanacondops,-xwchc,-za128rs,-za64rs,-zaamo,-zabha,-zalrsc,-zama16b,-zawrs,-zba,-zbb,-zbc,-zbkb,-zbkc,-zbkx,-zbs,-zca,-zcb,-zcd,-zce,-zcf,-zcmop,-zcmp,-zcmt,-zdinx,-zfa,-zfbfmin,-zfh,-zfhmin,-zfinx,-zhinx,-zhinxmin,-zic64b,-zicbom,-zicbop,-zicboz,-ziccamoa,-ziccif,-zicclsm,-ziccrse,-zicntr,-zicond,-zifencei,-zihintntl,-zihintpause,-zihpm,-zimop,-zk,-zkn,-zknd,-zkne,-zknh,-zkr,-zks,-zksed,-zksh,-zkt,-ztso,-zvbb,-zvbc,-zve32f,-zve32x,-zve64d,-zve64f,-zve64x,-zvfbfmin,-zvfbfwma,-zvfh,-zvfhmin,-zvkb,-zvkg,-zvkn,-zvknc,-zvkned,-zvkng,-zvknha,-zvknhb,-zvks,-zvksc,-zvksed,-zvksg,-zvksh,-zvkt,-zvl1024b,-zvl128b,-zvl16384b,-zvl2048b,-zvl256b,-zvl32768b,-zvl32b,-zvl4096b,-zvl512b,-zvl64b,-zvl65536b,-zvl8192b" }
attributes #1 = { nocallback nofree nounwind willreturn memory(argmem: write) }
attributes #2 = { nocallback nofree nounwind willreturn memory(argmem: readwrite) }
attributes #3 = { "frame-pointer"="all" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="generic-rv64" "target-features"="+64bit,+a,+c,+d,+f,+m,+relax,+zicsr,+zmmul,-b,-e,-experimental-smmpm,-experimental-smnpm,-experimental-ssnpm,-experimental-sspm,-experimental-ssqosid,-experimental-supm,-experimental-zacas,-experimental-zalasr,-experimental-zicfilp,-experimental-zicfiss,-h,-shcounterenw,-shgatpa,-shtvala,-shvsatpa,-shvstvala,-shvstvecd,-smaia,-smcdeleg,-smcsrind,-smepmp,-smstateen,-ssaia,-ssccfg,-ssccptr,-sscofpmf,-sscounterenw,-sscsrind,-ssstateen,-ssstrict,-sstc,-sstvala,-sstvecd,-ssu64xl,-svade,-svadu,-svbare,-svinval,-svnapot,-svpbmt,-v,-xcvalu,-xcvbi,-xcvbitmanip,-xcvelw,-xcvmac,-xcvmem,-xcvsimd,-xsfcease,-xsfvcp,-xsfvfnrclipxfqf,-xsfvfwmaccqqq,-xsfvqmaccdod,-xsfvqmaccqoq,-xsifivecdiscarddlone,-xsifivecflushdlone,-xtheadba,-xtheadbb,-xtheadbs,-xtheadcmo,-xtheadcondmov,-xtheadfmemidx,-xtheadmac,-xtheadmemidx,-xtheadmempair,-xtheadsync,-xtheadvdot,-xventanacondops,-xwchc,-za128rs,-za64rs,-zaamo,-zabha,-zalrsc,-zama16b,-zawrs,-zba,-zbb,-zbc,-zbkb,-zbkc,-zbkx,-zbs,-zca,-zcb,-zcd,-zce,-zcf,-zcmop,-zcmp,-zcmt,-zdinx,-zfa,-zfbfmin,-zfh,-zfhmin,-zfinx,-zhinx,-zhinxmin,-zic64b,-zicbom,-zicbop,-zicboz,-ziccamoa,-ziccif,-zicclsm,-ziccrse,-zicntr,-zicond,-zifencei,-zihintntl,-zihintpause,-zihpm,-zimop,-zk,-zkn,-zknd,-zkne,-zknh,-zkr,-zks,-zksed,-zksh,-zkt,-ztso,-zvbb,-zvbc,-zve32f,-zve32x,-zve64d,-zve64f,-zve64x,-zvfbfmin,-zvfbfwma,-zvfh,-zvfhmin,-zvkb,-zvkg,-zvkn,-zvknc,-zvkned,-zvkng,-zvknha,-zvknhb,-zvks,-zvksc,-zvksed,-zvksg,-zvksh,-zvkt,-zvl1024b,-zvl128b,-zvl16384b,-zvl2048b,-zvl256b,-zvl32768b,-zvl32b,-zvl4096b,-zvl512b,-zvl64b,-zvl65536b,-zvl8192b" }
attributes #4 = { nocallback nofree nosync nounwind speculatable willreturn memory(none) }

!llvm.dbg.cu = !{!2}
!llvm.module.flags = !{!20, !21, !22, !23, !24, !26, !27, !28, !29, !30}
!llvm.ident = !{!31}

!0 = !DIGlobalVariableExpression(var: !1, expr: !DIExpression())
!1 = distinct !DIGlobalVariable(name: "nodes", scope: !2, file: !3, line: 14, type: !11, isLocal: true, isDefinition: true)
!2 = distinct !DICompileUnit(language: DW_LANG_C11, file: !3, producer: "Debian clang version 19.1.7 (3~deb12u1)", isOptimized: false, runtimeVersion: 0, emissionKind: FullDebug, globals: !4, splitDebugInlining: false, nameTableKind: None)
!3 = !DIFile(filename: "spellings.c", directory: ".", checksumkind: CSK_MD5, checksum: "81ca0648d62c54d8c6484ac7ba7f7a86")
!4 = !{!5, !0}
!5 = !DIGlobalVariableExpression(var: !6, expr: !DIExpression())
!6 = distinct !DIGlobalVariable(scope: null, file: !3, line: 25, type: !7, isLocal: true, isDefinition: true)
!7 = !DICompositeType(tag: DW_TAG_array_type, baseType: !8, size: 72, elements: !9)
!8 = !DIBasicType(name: "char", size: 8, encoding: DW_ATE_unsigned_char)
!9 = !{!10}
!10 = !DISubrange(count: 9)
!11 = !DICompositeType(tag: DW_TAG_array_type, baseType: !12, size: 256, elements: !18)
!12 = distinct !DICompositeType(tag: DW_TAG_structure_type, name: "Node", file: !3, line: 9, size: 128, elements: !13)
!13 = !{!14, !16}
!14 = !DIDerivedType(tag: DW_TAG_member, name: "next", scope: !12, file: !3, line: 10, baseType: !15, size: 64)
!15 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !12, size: 64)
!16 = !DIDerivedType(tag: DW_TAG_member, name: "value", scope: !12, file: !3, line: 11, baseType: !17, size: 16, offset: 64)
!17 = !DIBasicType(name: "short", size: 16, encoding: DW_ATE_signed)
!18 = !{!19}
!19 = !DISubrange(count: 2)
!20 = !{i32 7, !"Dwarf Version", i32 5}
!21 = !{i32 2, !"Debug Info Version", i32 3}
!22 = !{i32 1, !"wchar_size", i32 4}
!23 = !{i32 1, !"target-abi", !"lp64d"}
!24 = !{i32 6, !"riscv-isa", !25}
!25 = !{!"rv64i2p1_m2p0_a2p1_f2p2_d2p2_c2p0_zicsr2p0_zmmul1p0"}
!26 = !{i32 8, !"PIC Level", i32 2}
!27 = !{i32 7, !"PIE Level", i32 2}
!28 = !{i32 7, !"uwtable", i32 2}
!29 = !{i32 7, !"frame-pointer", i32 2}
!30 = !{i32 8, !"SmallDataLimit", i32 8}
!31 = !{!"Debian clang version 19.1.7 (3~deb12u1)"}
!32 = distinct !DISubprogram(name: "main", scope: !3, file: !3, line: 20, type: !33, scopeLine: 20, flags: DIFlagPrototyped, spFlags: DISPFlagDefinition, unit: !2, retainedNodes: !36)
!33 = !DISubroutineType(types: !34)
!34 = !{!35}
!35 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!36 = !{}
!37 = !DILocalVariable(name: "function", scope: !32, file: !3, line: 21, type: !38)
!38 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !39, size: 64)
!39 = !DISubroutineType(types: !40)
!40 = !{!41, !42, !41}
!41 = !DIBasicType(name: "float", size: 32, encoding: DW_ATE_float)
!42 = !DIBasicType(name: "signed char", size: 8, encoding: DW_ATE_signed_char)
!43 = !DILocation(line: 21, column: 13, scope: !32)
!44 = !DILocalVariable(name: "sums", scope: !32, file: !3, line: 22, type: !45)
!45 = !DICompositeType(tag: DW_TAG_array_type, baseType: !35, size: 256, elements: !46)
!46 = !{!47}
!47 = !DISubrange(count: 8)
!48 = !DILocation(line: 22, column: 9, scope: !32)
!49 = !DILocalVariable(name: "copy", scope: !32, file: !3, line: 23, type: !12)
!50 = !DILocation(line: 23, column: 17, scope: !32)
!51 = !DILocation(line: 23, column: 24, scope: !32)
!52 = !DILocalVariable(name: "node", scope: !53, file: !3, line: 24, type: !15)
!53 = distinct !DILexicalBlock(scope: !32, file: !3, line: 24, column: 5)
!54 = !DILocation(line: 24, column: 23, scope: !53)
!55 = !DILocation(line: 24, column: 10, scope: !53)
!56 = !DILocation(line: 24, column: 37, scope: !57)
!57 = distinct !DILexicalBlock(scope: !53, file: !3, line: 24, column: 5)
!58 = !DILocation(line: 24, column: 5, scope: !53)
!59 = !DILocation(line: 24, column: 73, scope: !57)
!60 = !DILocation(line: 24, column: 79, scope: !57)
!61 = !DILocation(line: 24, column: 62, scope: !57)
!62 = !DILocation(line: 24, column: 70, scope: !57)
!63 = !DILocation(line: 24, column: 50, scope: !57)
!64 = !DILocation(line: 24, column: 56, scope: !57)
!65 = !DILocation(line: 24, column: 48, scope: !57)
!66 = !DILocation(line: 24, column: 5, scope: !57)
!67 = distinct !{!67, !58, !68, !69}
!68 = !DILocation(line: 24, column: 79, scope: !53)
!69 = !{!"llvm.loop.mustprogress"}
!70 = !DILocation(line: 25, column: 25, scope: !32)
!71 = !DILocation(line: 25, column: 34, scope: !32)
!72 = !DILocation(line: 25, column: 5, scope: !32)
!73 = !DILocation(line: 26, column: 12, scope: !32)
!74 = !DILocation(line: 26, column: 5, scope: !32)
!75 = distinct !DISubprogram(name: "scale", scope: !3, file: !3, line: 16, type: !39, scopeLine: 16, flags: DIFlagPrototyped, spFlags: DISPFlagLocalToUnit | DISPFlagDefinition, unit: !2, retainedNodes: !36)
!76 = !DILocalVariable(name: "factor", arg: 1, scope: !75, file: !3, line: 16, type: !42)
!77 = !DILocation(line: 16, column: 32, scope: !75)
!78 = !DILocalVariable(name: "number", arg: 2, scope: !75, file: !3, line: 16, type: !41)
!79 = !DILocation(line: 16, column: 46, scope: !75)
!80 = !DILocation(line: 17, column: 12, scope: !75)
!81 = !DILocation(line: 17, column: 21, scope: !75)
!82 = !DILocation(line: 17, column: 28, scope: !75)
!83 = !DILocation(line: 17, column: 5, scope: !75)
