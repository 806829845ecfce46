; ModuleID = 'spellings.c'
source_filename = "spellings.c"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

%struct.Node = type { %struct.Node*, i16 }

@nodes = internal global [2 x %struct.Node] [%struct.Node { %struct.Node* bitcast (i8* getelementptr (i8, i8* bitcast ([2 x %struct.Node]* @nodes to i8*), i64 16) to %struct.Node*), i16 7 }, %struct.Node { %struct.Node* null, i16 -3 }], align 16, !dbg !0
@.str = private unnamed_addr constant [9 x i8] c"%d %.1f\0A\00", align 1

; Function Attrs: noinline nounwind optnone uwtable
define dso_local i32 @main() #0 !dbg !22 {
  %1 = alloca i32, align 4
  %2 = alloca float (i8, float)*, align 8
  %3 = alloca [8 x i32], align 16
  %4 = alloca %struct.Node, align 8
  %5 = alloca %struct.Node*, align 8
  store i32 0, i32* %1, align 4
  call void @llvm.dbg.declare(metadata float (i8, float)** %2, metadata !27, metadata !DIExpression()), !dbg !33
  store float (i8, float)* @scale, float (i8, float)** %2, align 8, !dbg !33
  call void @llvm.dbg.declare(metadata [8 x i32]* %3, metadata !34, metadata !DIExpression()), !dbg !38
  %6 = bitcast [8 x i32]* %3 to i8*, !dbg !38
  call void @llvm.memset.p0i8.i64(i8* align 16 %6, i8 0, i64 32, i1 false), !dbg !38
  call void @llvm.dbg.declare(metadata %struct.Node* %4, metadata !39, metadata !DIExpression()), !dbg !40
  %7 = bitcast %struct.Node* %4 to i8*, !dbg !41
  call void @llvm.memcpy.p0i8.p0i8.i64(i8* align 8 %7, i8* align 16 bitcast ([2 x %struct.Node]* @nodes to i8*), i64 16, i1 false), !dbg !41
  call void @llvm.dbg.declare(metadata %struct.Node** %5, metadata !42, metadata !DIExpression()), !dbg !44
  store %struct.Node* %4, %struct.Node** %5, align 8, !dbg !44
  br label %8, !dbg !45

8:                                                ; preds = %19, %0
  %9 = load %struct.Node*, %struct.Node** %5, align 8, !dbg !46
  %10 = icmp ne %struct.Node* %9, null, !dbg !48
  br i1 %10, label %11, label %23, !dbg !48

11:                                               ; preds = %8
  %12 = load %struct.Node*, %struct.Node** %5, align 8, !dbg !49
  %13 = getelementptr inbounds %struct.Node, %struct.Node* %12, i32 0, i32 1, !dbg !50
  %14 = load i16, i16* %13, align 8, !dbg !50
  %15 = sext i16 %14 to i32, !dbg !49
  %16 = getelementptr inbounds [8 x i32], [8 x i32]* %3, i64 0, i64 1, !dbg !51
  %17 = load i32, i32* %16, align 4, !dbg !52
  %18 = add nsw i32 %17, %15, !dbg !52
  store i32 %18, i32* %16, align 4, !dbg !52
  br label %19, !dbg !51

19:                                               ; preds = %11
  %20 = load %struct.Node*, %struct.Node** %5, align 8, !dbg !53
  %21 = getelementptr inbounds %struct.Node, %struct.Node* %20, i32 0, i32 0, !dbg !54
  %22 = load %struct.Node*, %struct.Node** %21, align 8, !dbg !54
  store %struct.Node* %22, %struct.Node** %5, align 8, !dbg !55
  br label %8, !dbg !56, !llvm.loop !57

23:                                               ; preds = %8
  %24 = getelementptr inbounds [8 x i32], [8 x i32]* %3, i64 0, i64 1, !dbg !60
  %25 = load i32, i32* %24, align 4, !dbg !60
  %26 = load float (i8, float)*, float (i8, float)** %2, align 8, !dbg !61
  %27 = call float %26(i8 noundef signext -2, float noundef 1.500000e+00), !dbg !61
  %28 = fpext float %27 to double, !dbg !61
  %29 = call i32 (i8*, ...) @printf(i8* noundef getelementptr inbounds ([9 x i8], [9 x i8]* @.str, i64 0, i64 0), i32 noundef %25, double noundef %28), !dbg !62
  %30 = getelementptr inbounds [8 x i32], [8 x i32]* %3, i64 0, i64 0, !dbg !63
  %31 = load i32, i32* %30, align 16, !dbg !63
  ret i32 %31, !dbg !64
}

; Function Attrs: nofree nosync nounwind readnone speculatable willreturn
declare void @llvm.dbg.declare(metadata, metadata, metadata) #1

; Function Attrs: noinline nounwind optnone uwtable
define internal float @scale(i8 noundef signext %0, float noundef %1) #0 !dbg !65 {
  %3 = alloca i8, align 1
  %4 = alloca float, align 4
  store i8 %0, i8* %3, align 1
  call void @llvm.dbg.declare(metadata i8* %3, metadata !66, metadata !DIExpression()), !dbg !67
  store float %1, float* %4, align 4
  call void @llvm.dbg.declare(metadata float* %4, metadata !68, metadata !DIExpression()), !dbg !69
  %5 = load i8, i8* %3, align 1, !dbg !70
  %6 = sext i8 %5 to i32, !dbg !70
  %7 = sitofp i32 %6 to float, !dbg !70
  %8 = load float, float* %4, align 4, !dbg !71
  %9 = call float @llvm.fmuladd.f32(float %7, float %8, float 5.000000e-01), !dbg !72
  ret float %9, !dbg !73
}

; Function Attrs: argmemonly nofree nounwind willreturn writeonly
declare void @llvm.memset.p0i8.i64(i8* nocapture writeonly, i8, i64, i1 immarg) #2

; Function Attrs: argmemonly nofree nounwind willreturn
declare void @llvm.memcpy.p0i8.p0i8.i64(i8* noalias nocapture writeonly, i8* noalias nocapture readonly, i64, i1 immarg) #3

declare i32 @printf(i8* noundef, ...) #4

; Function Attrs: nofree nosync nounwind readnone speculatable willreturn
declare float @llvm.fmuladd.f32(float, float, float) #1

attributes #0 = { noinline nounwind optnone uwtable "frame-pointer"="all" "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #1 = { nofree nosync nounwind readnone speculatable willreturn }
attributes #2 = { argmemonly nofree nounwind willreturn writeonly }
attributes #3 = { argmemonly nofree nounwind willreturn }
attributes #4 = { "frame-pointer"="all" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }

!llvm.dbg.cu = !{!2}
!llvm.module.flags = !{!14, !15, !16, !17, !18, !19, !20}
!llvm.ident = !{!21}

!0 = !DIGlobalVariableExpression(var: !1, expr: !DIExpression())
!1 = distinct !DIGlobalVariable(name: "nodes", scope: !2, file: !3, line: 14, type: !5, isLocal: true, isDefinition: true)
!2 = distinct !DICompileUnit(language: DW_LANG_C99, file: !3, producer: "Debian clang version 14.0.6", isOptimized: false, runtimeVersion: 0, emissionKind: FullDebug, globals: !4, splitDebugInlining: false, nameTableKind: None)
!3 = !DIFile(filename: "spellings.c", directory: ".", checksumkind: CSK_MD5, checksum: "81ca0648d62c54d8c6484ac7ba7f7a86")
!4 = !{!0}
!5 = !DICompositeType(tag: DW_TAG_array_type, baseType: !6, size: 256, elements: !12)
!6 = distinct !DICompositeType(tag: DW_TAG_structure_type, name: "Node", file: !3, line: 9, size: 128, elements: !7)
!7 = !{!8, !10}
!8 = !DIDerivedType(tag: DW_TAG_member, name: "next", scope: !6, file: !3, line: 10, baseType: !9, size: 64)
!9 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !6, size: 64)
!10 = !DIDerivedType(tag: DW_TAG_member, name: "value", scope: !6, file: !3, line: 11, baseType: !11, size: 16, offset: 64)
!11 = !DIBasicType(name: "short", size: 16, encoding: DW_ATE_signed)
!12 = !{!13}
!13 = !DISubrange(count: 2)
!14 = !{i32 7, !"Dwarf Version", i32 5}
!15 = !{i32 2, !"Debug Info Version", i32 3}
!16 = !{i32 1, !"wchar_size", i32 4}
!17 = !{i32 7, !"PIC Level", i32 2}
!18 = !{i32 7, !"PIE Level", i32 2}
!19 = !{i32 7, !"uwtable", i32 1}
!20 = !{i32 7, !"frame-pointer", i32 2}
!21 = !{!"Debian clang version 14.0.6"}
!22 = distinct !DISubprogram(name: "main", scope: !3, file: !3, line: 20, type: !23, scopeLine: 20, flags: DIFlagPrototyped, spFlags: DISPFlagDefinition, unit: !2, retainedNodes: !26)
!23 = !DISubroutineType(types: !24)
!24 = !{!25}
!25 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!26 = !{}
!27 = !DILocalVariable(name: "function", scope: !22, file: !3, line: 21, type: !28)
!28 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !29, size: 64)
!29 = !DISubroutineType(types: !30)
!30 = !{!31, !32, !31}
!31 = !DIBasicType(name: "float", size: 32, encoding: DW_ATE_float)
!32 = !DIBasicType(name: "signed char", size: 8, encoding: DW_ATE_signed_char)
!33 = !DILocation(line: 21, column: 13, scope: !22)
!34 = !DILocalVariable(name: "sums", scope: !22, file: !3, line: 22, type: !35)
!35 = !DICompositeType(tag: DW_TAG_array_type, baseType: !25, size: 256, elements: !36)
!36 = !{!37}
!37 = !DISubrange(count: 8)
!38 = !DILocation(line: 22, column: 9, scope: !22)
!39 = !DILocalVariable(name: "copy", scope: !22, file: !3, line: 23, type: !6)
!40 = !DILocation(line: 23, column: 17, scope: !22)
!41 = !DILocation(line: 23, column: 24, scope: !22)
!42 = !DILocalVariable(name: "node", scope: !43, file: !3, line: 24, type: !9)
!43 = distinct !DILexicalBlock(scope: !22, file: !3, line: 24, column: 5)
!44 = !DILocation(line: 24, column: 23, scope: !43)
!45 = !DILocation(line: 24, column: 10, scope: !43)
!46 = !DILocation(line: 24, column: 37, scope: !47)
!47 = distinct !DILexicalBlock(scope: !43, file: !3, line: 24, column: 5)
!48 = !DILocation(line: 24, column: 5, scope: !43)
!49 = !DILocation(line: 24, column: 73, scope: !47)
!50 = !DILocation(line: 24, column: 79, scope: !47)
!51 = !DILocation(line: 24, column: 62, scope: !47)
!52 = !DILocation(line: 24, column: 70, scope: !47)
!53 = !DILocation(line: 24, column: 50, scope: !47)
!54 = !DILocation(line: 24, column: 56, scope: !47)
!55 = !DILocation(line: 24, column: 48, scope: !47)
!56 = !DILocation(line: 24, column: 5, scope: !47)
!57 = distinct !{!57, !48, !58, !59}
!58 = !DILocation(line: 24, column: 79, scope: !43)
!59 = !{!"llvm.loop.mustprogress"}
!60 = !DILocation(line: 25, column: 25, scope: !22)
!61 = !DILocation(line: 25, column: 34, scope: !22)
!62 = !DILocation(line: 25, column: 5, scope: !22)
!63 = !DILocation(line: 26, column: 12, scope: !22)
!64 = !DILocation(line: 26, column: 5, scope: !22)
!65 = distinct !DISubprogram(name: "scale", scope: !3, file: !3, line: 16, type: !29, scopeLine: 16, flags: DIFlagPrototyped, spFlags: DISPFlagLocalToUnit | DISPFlagDefinition, unit: !2, retainedNodes: !26)
!66 = !DILocalVariable(name: "factor", arg: 1, scope: !65, file: !3, line: 16, type: !32)
!67 = !DILocation(line: 16, column: 32, scope: !65)
!68 = !DILocalVariable(name: "number", arg: 2, scope: !65, file: !3, line: 16, type: !31)
!69 = !DILocation(line: 16, column: 46, scope: !65)
!70 = !DILocation(line: 17, column: 12, scope: !65)
!71 = !DILocation(line: 17, column: 21, scope: !65)
!72 = !DILocation(line: 17, column: 28, scope: !65)
!73 = !DILocation(line: 17, column: 5, scope: !65)
