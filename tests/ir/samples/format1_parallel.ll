; Weft IR, format 1
source_filename = "par.sy"

@a = internal global [4096 x i32] zeroinitializer, align 4 ; line 1
@weft.pool = internal global { [16 x i64], [16 x i64], [16 x i64], [16 x i64], ptr, i32, i32, i32 } zeroinitializer, align 64
@weft.has_started = internal global i32 0, align 4
@weft.variable = private constant [13 x i8] c"WEFT_THREADS\00", align 1
@weft.argument = private global i32 0, align 4

define i32 @main() {                                    ; line 2
entry:
  %n = call i32 @getarray(ptr @a)                       ; line 3
  call void @weft.offer(i32 4096)                       ; line 4
  store i32 %n, ptr @weft.argument
  call void @weft.fork(ptr @weft.job)
  call void @weft.launched.main(i32 %n)
  call void @weft.join()
  %0 = load i32, ptr @a                                 ; line 8
  %1 = getelementptr i8, ptr @a, i64 4
  %2 = load i32, ptr %1
  %3 = add i32 %0, %2
  call void @putint(i32 %3)
  ret i32 0                                             ; line 9
}

declare i32 @getarray(ptr nocapture) nocallback memory(argmem: readwrite, inaccessiblemem: readwrite)
declare void @putint(i32 signext) nocallback memory(argmem: read, inaccessiblemem: readwrite)
declare ptr @getenv(ptr)
declare i64 @strtol(ptr, ptr, i32 signext)
declare i32 @sched_getaffinity(i32 signext, i64, ptr)
declare i32 @__sched_cpucount(i64, ptr)
declare i32 @pthread_create(ptr, ptr, ptr, ptr)
declare i32 @sem_init(ptr, i32 signext, i32 signext)
declare i32 @sem_post(ptr)
declare i32 @sem_trywait(ptr)
declare i32 @sem_wait(ptr)

define internal void @weft.wait(ptr %semaphore) {
entry:
  br label %try

try:                                                    ; preds = %entry, %missed
  %tries = phi i32 [ 0, %entry ], [ %more, %missed ]
  %tried = call i32 @sem_trywait(ptr %semaphore)
  %has_it = icmp eq i32 %tried, 0
  br i1 %has_it, label %loop.exit, label %missed

loop.exit:                                              ; preds = %try
  br label %done

missed:                                                 ; preds = %try
  %more = add i32 %tries, 1
  %is_patient = icmp slt i32 %more, 20000
  br i1 %is_patient, label %try, label %preheader

preheader:                                              ; preds = %missed
  br label %sleep

sleep:                                                  ; preds = %preheader, %sleep
  %slept = call i32 @sem_wait(ptr %semaphore)
  %woke_with_it = icmp eq i32 %slept, 0
  br i1 %woke_with_it, label %loop.exit.1, label %sleep

loop.exit.1:                                            ; preds = %sleep
  br label %done

done:                                                   ; preds = %loop.exit, %loop.exit.1
  ret void
}

define internal void @weft.lock() {
0:
  %workers_at = getelementptr i8, ptr @weft.pool, i64 520
  %workers = load i32, ptr %workers_at
  %is_alone = icmp eq i32 %workers, 0
  br i1 %is_alone, label %done, label %act

act:                                                    ; preds = %0
  %lock = getelementptr i8, ptr @weft.pool, i64 128
  call void @weft.wait(ptr %lock)
  br label %done

done:                                                   ; preds = %0, %act
  ret void
}

define internal void @weft.unlock() {
0:
  %workers_at = getelementptr i8, ptr @weft.pool, i64 520
  %workers = load i32, ptr %workers_at
  %is_alone = icmp eq i32 %workers, 0
  br i1 %is_alone, label %done, label %act

act:                                                    ; preds = %0
  %lock = getelementptr i8, ptr @weft.pool, i64 128
  %1 = call i32 @sem_post(ptr %lock)
  br label %done

done:                                                   ; preds = %0, %act
  ret void
}

define internal void @weft.offer(i32 %trips) {
0:
  %next_at = getelementptr i8, ptr @weft.pool, i64 524
  %trips_at = getelementptr i8, ptr @weft.pool, i64 528
  store i32 0, ptr %next_at
  store i32 %trips, ptr %trips_at
  ret void
}

define internal i64 @weft.claim() {
0:
  %workers_at = getelementptr i8, ptr @weft.pool, i64 520
  %next_at = getelementptr i8, ptr @weft.pool, i64 524
  %trips_at = getelementptr i8, ptr @weft.pool, i64 528
  call void @weft.lock()
  %workers = load i32, ptr %workers_at
  %first = load i32, ptr %next_at
  %trips = load i32, ptr %trips_at
  %left = sub i32 %trips, %first
  %threads = add i32 %workers, 1
  %parts = mul i32 %threads, 2
  %1 = ashr i32 %trips, 31
  %2 = lshr i32 %1, 28
  %3 = add i32 %trips, %2
  %floor = ashr i32 %3, 4
  %shared = call i32 @llvm.smax.i32(i32 %left, i32 %floor)
  %part = sdiv i32 %shared, %parts
  %eights = and i32 %part, -8
  %is_small = icmp eq i32 %eights, 0
  %small = call i32 @llvm.smax.i32(i32 %part, i32 1)
  %wanted = select i1 %is_small, i32 %small, i32 %eights
  %available = call i32 @llvm.smin.i32(i32 %wanted, i32 %left)
  %is_alone = icmp eq i32 %workers, 0
  %taken = select i1 %is_alone, i32 %left, i32 %available
  %end = add i32 %first, %taken
  store i32 %end, ptr %next_at
  call void @weft.unlock()
  %low = zext i32 %first to i64
  %wide_end = zext i32 %end to i64
  %high = shl i64 %wide_end, 32
  %both = or i64 %high, %low
  ret i64 %both
}

define internal i32 @weft.thread_count() {
0:
  %rest_at = alloca ptr
  %mask = alloca [16 x i64]
  %text = call ptr @getenv(ptr @weft.variable)
  %is_unset = icmp eq ptr %text, null
  br i1 %is_unset, label %ask_system, label %parse

parse:                                                  ; preds = %0
  %number = call i64 @strtol(ptr %text, ptr %rest_at, i32 10)
  %rest = load ptr, ptr %rest_at
  %following = load i8, ptr %rest
  %is_whole = icmp eq i8 %following, 0
  %1 = add i64 %number, -1
  %is_in_range = icmp ult i64 %1, 1024
  %is_good = and i1 %is_whole, %is_in_range
  br i1 %is_good, label %obey, label %ask_system

obey:                                                   ; preds = %parse
  %wanted = trunc i64 %number to i32
  ret i32 %wanted

ask_system:                                             ; preds = %0, %parse
  %status = call i32 @sched_getaffinity(i32 0, i64 128, ptr %mask)
  %has_mask = icmp eq i32 %status, 0
  br i1 %has_mask, label %count, label %alone

count:                                                  ; preds = %ask_system
  %cores = call i32 @__sched_cpucount(i64 128, ptr %mask)
  ret i32 %cores

alone:                                                  ; preds = %ask_system
  ret i32 1
}

define internal ptr @weft.work(ptr %unused) {
0:
  %invitations = getelementptr i8, ptr @weft.pool, i64 256
  %endings = getelementptr i8, ptr @weft.pool, i64 384
  %job_at = getelementptr i8, ptr @weft.pool, i64 512
  br label %serve

serve:                                                  ; preds = %0, %serve
  call void @weft.wait(ptr %invitations)
  %job = load ptr, ptr %job_at
  call void %job()
  %1 = call i32 @sem_post(ptr %endings)
  br label %serve
}

define internal void @weft.start() {
0:
  %thread = alloca i64
  store i32 1, ptr @weft.has_started
  %wanted = call i32 @weft.thread_count()
  %wants_workers = icmp sgt i32 %wanted, 1
  br i1 %wants_workers, label %prepare, label %done

prepare:                                                ; preds = %0
  %lock = getelementptr i8, ptr @weft.pool, i64 128
  %invitations = getelementptr i8, ptr @weft.pool, i64 256
  %endings = getelementptr i8, ptr @weft.pool, i64 384
  %workers_at = getelementptr i8, ptr @weft.pool, i64 520
  %1 = call i32 @sem_init(ptr %lock, i32 0, i32 1)
  %2 = call i32 @sem_init(ptr %invitations, i32 0, i32 0)
  %3 = call i32 @sem_init(ptr %endings, i32 0, i32 0)
  br label %create

create:                                                 ; preds = %prepare, %created
  %workers = phi i32 [ 1, %prepare ], [ %threads, %created ]
  %error = call i32 @pthread_create(ptr %thread, ptr null, ptr @weft.work, ptr null)
  %has_failed = icmp ne i32 %error, 0
  br i1 %has_failed, label %done, label %created

created:                                                ; preds = %create
  store i32 %workers, ptr %workers_at
  %threads = add i32 %workers, 1
  %wants_more = icmp slt i32 %threads, %wanted
  br i1 %wants_more, label %create, label %done

done:                                                   ; preds = %0, %create, %created
  ret void
}

define internal void @weft.fork(ptr %job) {
0:
  %invitations = getelementptr i8, ptr @weft.pool, i64 256
  %job_at = getelementptr i8, ptr @weft.pool, i64 512
  %workers_at = getelementptr i8, ptr @weft.pool, i64 520
  %has_started = load i32, ptr @weft.has_started
  %is_first = icmp eq i32 %has_started, 0
  br i1 %is_first, label %start, label %ready

start:                                                  ; preds = %0
  call void @weft.start()
  br label %ready

ready:                                                  ; preds = %0, %start
  store ptr %job, ptr %job_at
  %workers = load i32, ptr %workers_at
  br label %test

test:                                                   ; preds = %ready, %invite
  %left = phi i32 [ %workers, %ready ], [ %2, %invite ]
  %is_done = icmp eq i32 %left, 0
  br i1 %is_done, label %done, label %invite

invite:                                                 ; preds = %test
  %1 = call i32 @sem_post(ptr %invitations)
  %2 = add i32 %left, -1
  br label %test

done:                                                   ; preds = %test
  ret void
}

define internal void @weft.join() {
entry:
  %invitations = getelementptr i8, ptr @weft.pool, i64 256
  %endings = getelementptr i8, ptr @weft.pool, i64 384
  %workers_at = getelementptr i8, ptr @weft.pool, i64 520
  %workers = load i32, ptr %workers_at
  br label %test

test:                                                   ; preds = %entry, %latch
  %left = phi i32 [ %workers, %entry ], [ %0, %latch ]
  %is_done = icmp eq i32 %left, 0
  br i1 %is_done, label %done, label %take_back

take_back:                                              ; preds = %test
  %0 = add i32 %left, -1
  %status = call i32 @sem_trywait(ptr %invitations)
  %was_unused = icmp eq i32 %status, 0
  br i1 %was_unused, label %latch, label %wait

wait:                                                   ; preds = %take_back
  call void @weft.wait(ptr %endings)
  br label %latch

latch:                                                  ; preds = %take_back, %wait
  br label %test

done:                                                   ; preds = %test
  ret void
}

define internal void @weft.launched.main(i32 %n) {      ; line 4
entry:
  br label %claim

claim:                                                  ; preds = %entry, %report
  %0 = call i64 @weft.claim()
  %1 = trunc i64 %0 to i32
  %2 = lshr i64 %0, 32
  %3 = trunc i64 %2 to i32
  %4 = call i32 @llvm.smax.i32(i32 %1, i32 0)
  %5 = call i32 @llvm.smin.i32(i32 %3, i32 4096)
  %6 = icmp slt i32 %4, %5
  br i1 %6, label %begin, label %done

begin:                                                  ; preds = %claim
  %7 = sub i32 %5, %4
  %8 = and i32 %7, -4
  %split = add i32 %4, %8
  %9 = icmp slt i32 %4, %split
  br i1 %9, label %preheader, label %loop.rest

preheader:                                              ; preds = %begin
  %10 = sext i32 %4 to i64
  %11 = mul i64 %10, 4
  %12 = getelementptr i8, ptr @a, i64 %11
  %13 = sext i32 %split to i64
  %14 = mul i64 %13, 4
  %end = getelementptr i8, ptr @a, i64 %14
  br label %while.body

while.body:                                             ; preds = %preheader, %if.end.3
  %pointer = phi ptr [ %12, %preheader ], [ %pointer.1, %if.end.3 ] ; line 5
  %15 = load i32, ptr %pointer
  %16 = icmp sgt i32 %15, %n
  br i1 %16, label %if.then, label %if.end

if.then:                                                ; preds = %while.body
  %17 = mul i32 %15, 3
  %18 = add i32 %17, 1
  store i32 %18, ptr %pointer
  br label %if.end

if.end:                                                 ; preds = %while.body, %if.then
  %19 = getelementptr i8, ptr %pointer, i64 4
  %20 = load i32, ptr %19
  %21 = icmp sgt i32 %20, %n
  br i1 %21, label %if.then.1, label %if.end.1

if.then.1:                                              ; preds = %if.end
  %22 = mul i32 %20, 3
  %23 = add i32 %22, 1
  store i32 %23, ptr %19
  br label %if.end.1

if.end.1:                                               ; preds = %if.end, %if.then.1
  %24 = getelementptr i8, ptr %pointer, i64 8
  %25 = load i32, ptr %24
  %26 = icmp sgt i32 %25, %n
  br i1 %26, label %if.then.2, label %if.end.2

if.then.2:                                              ; preds = %if.end.1
  %27 = mul i32 %25, 3
  %28 = add i32 %27, 1
  store i32 %28, ptr %24
  br label %if.end.2

if.end.2:                                               ; preds = %if.end.1, %if.then.2
  %29 = getelementptr i8, ptr %pointer, i64 12
  %30 = load i32, ptr %29
  %31 = icmp sgt i32 %30, %n
  br i1 %31, label %if.then.3, label %if.end.3

if.then.3:                                              ; preds = %if.end.2
  %32 = mul i32 %30, 3
  %33 = add i32 %32, 1
  store i32 %33, ptr %29
  br label %if.end.3

if.end.3:                                               ; preds = %if.end.2, %if.then.3
  %pointer.1 = getelementptr i8, ptr %pointer, i64 16   ; line 4
  %34 = icmp ne ptr %pointer.1, %end
  br i1 %34, label %while.body, label %loop.rest

loop.rest:                                              ; preds = %begin, %if.end.3
  %35 = icmp slt i32 %split, %5
  br i1 %35, label %preheader.1, label %report

preheader.1:                                            ; preds = %loop.rest
  br label %while.body.1

while.body.1:                                           ; preds = %preheader.1, %if.end.4
  %i = phi i32 [ %split, %preheader.1 ], [ %i.1, %if.end.4 ] ; line 5
  %36 = sext i32 %i to i64
  %37 = mul i64 %36, 4
  %38 = getelementptr i8, ptr @a, i64 %37
  %39 = load i32, ptr %38
  %40 = icmp sgt i32 %39, %n
  br i1 %40, label %if.then.4, label %if.end.4

if.then.4:                                              ; preds = %while.body.1
  %41 = mul i32 %39, 3
  %42 = add i32 %41, 1
  store i32 %42, ptr %38
  br label %if.end.4

if.end.4:                                               ; preds = %while.body.1, %if.then.4
  %i.1 = add i32 %i, 1                                  ; line 6
  %43 = icmp slt i32 %i.1, %5                           ; line 4
  br i1 %43, label %while.body.1, label %report, !prof !2

report:                                                 ; preds = %loop.rest, %if.end.4
  br label %claim

done:                                                   ; preds = %claim
  ret void
}

define internal void @weft.job() {
entry:
  %0 = load i32, ptr @weft.argument
  call void @weft.launched.main(i32 %0)
  ret void
}

declare i32 @llvm.smax.i32(i32, i32)
declare i32 @llvm.smin.i32(i32, i32)

!2 = !{!"branch_weights", i32 1, i32 2000}
