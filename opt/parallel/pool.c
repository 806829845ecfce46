/* The thread pool, written in IR so that a parallel program needs only the C library.
 *
 * The IR has no atomic operations, so threads synchronise only through POSIX semaphores, which also
 * order their memory accesses. All shared state is in one global with those semaphores: the
 * optimiser treats a wait as a write to that global, and so moves no access to it across one. */
#include "opt/parallel/pool.h"

#include "ir/linker.h"
#include "ir/text/reader.h"

/* The addresses of the fields of @weft.pool. Field 0 holds the slots. */
#define FIELD(index) "ptr getelementptr (%pool, ptr @weft.pool, i32 0, i32 " #index ")"
#define MUTEX FIELD(1)
#define PENDING FIELD(2)  /* a semaphore: calls of the job that no worker has started */
#define FINISHED FIELD(3) /* a semaphore: calls of the job that have returned */
#define JOB FIELD(4)
#define WORKER_COUNT FIELD(5)
#define NEXT_ITERATION FIELD(6)
#define TRIP_COUNT FIELD(7)

/* clang-format off */

/* A semaphore is padded to 128 bytes, so that it has a cache line to itself. */
static const char DECLARATIONS[] =
    "%semaphore = type [16 x i64]\n"
    "%pool = type { [16 x i64], %semaphore, %semaphore, %semaphore, ptr, i32, i32, i32 }\n"
    "@weft.pool = internal global %pool zeroinitializer, align 64\n"
    "@weft.has_started = internal global i32 0\n"
    "@weft.variable = private constant [13 x i8] c\"WEFT_THREADS\\00\"\n"
    "declare ptr @__errno_location()\n"
    "declare ptr @getenv(ptr)\n"
    "declare i64 @strtol(ptr, ptr, i32)\n"
    "declare i32 @sched_getaffinity(i32, i64, ptr)\n"
    "declare i32 @__sched_cpucount(i64, ptr)\n"
    "declare i32 @pthread_create(ptr, ptr, ptr, ptr)\n"
    "declare i32 @sem_init(ptr, i32, i32)\n"
    "declare i32 @sem_post(ptr)\n"
    "declare i32 @sem_trywait(ptr)\n"
    "declare i32 @sem_wait(ptr)\n"
    "declare i32 @llvm.smax.i32(i32, i32)\n"
    "declare i32 @llvm.smin.i32(i32, i32)\n";

/* Waking a thread takes longer than most waits, so a thread spins before it blocks. A signal may
 * interrupt sem_wait. */
static const char WAIT[] =
    "define internal void @weft.wait(ptr %semaphore) {\n"
    "entry:\n"
    "  br label %spin\n"
    "spin:\n"
    "  %spin_count = phi i32 [0, %entry], [%next_count, %retry]\n"
    "  %try_status = call i32 @sem_trywait(ptr %semaphore)\n"
    "  %is_acquired = icmp eq i32 %try_status, 0\n"
    "  br i1 %is_acquired, label %done, label %retry\n"
    "retry:\n"
    "  %next_count = add i32 %spin_count, 1\n"
    "  %is_below_limit = icmp slt i32 %next_count, 20000\n"
    "  br i1 %is_below_limit, label %spin, label %block\n"
    "block:\n"
    "  %wait_status = call i32 @sem_wait(ptr %semaphore)\n"
    "  %is_interrupted = icmp ne i32 %wait_status, 0\n"
    "  br i1 %is_interrupted, label %block, label %done\n"
    "done:\n"
    "  ret void\n"
    "}\n";

/* Without workers the mutex is not needed, and may be uninitialised. */
#define MUTEX_FUNCTION(name, callee)                                                               \
    "define internal void @weft." name "() {\n"                                                    \
    "  %worker_count = load i32, " WORKER_COUNT "\n"                                               \
    "  %is_serial = icmp eq i32 %worker_count, 0\n"                                                \
    "  br i1 %is_serial, label %done, label %parallel\n"                                           \
    "parallel:\n"                                                                                  \
    "  call " callee "(" MUTEX ")\n"                                                               \
    "  br label %done\n"                                                                           \
    "done:\n"                                                                                      \
    "  ret void\n"                                                                                 \
    "}\n"

/* Guided self-scheduling (Polychronopoulos and Kuck, 1987): a chunk is the remaining iterations over
 * twice the thread count, so the small last chunks balance the load. It is a multiple of 8 if
 * possible, which suits vectors and cache lines. */
static const char SCHEDULER[] =
    MUTEX_FUNCTION("lock", "void @weft.wait")
    MUTEX_FUNCTION("unlock", "i32 @sem_post")
    "define internal void @weft.begin_loop(i32 %trip_count) {\n"
    "  store i32 0, " NEXT_ITERATION "\n"
    "  store i32 %trip_count, " TRIP_COUNT "\n"
    "  ret void\n"
    "}\n"
    "define internal i64 @weft.next_chunk() {\n"
    "  call void @weft.lock()\n"
    "  %worker_count = load i32, " WORKER_COUNT "\n"
    "  %first = load i32, " NEXT_ITERATION "\n"
    "  %trip_count = load i32, " TRIP_COUNT "\n"
    "  %remaining = sub i32 %trip_count, %first\n"
    "  %thread_count = add i32 %worker_count, 1\n"
    "  %divisor = mul i32 %thread_count, 2\n"
    "  %min_dividend = sdiv i32 %trip_count, 16\n"
    "  %dividend = call i32 @llvm.smax.i32(i32 %remaining, i32 %min_dividend)\n"
    "  %quotient = sdiv i32 %dividend, %divisor\n"
    "  %rounded = and i32 %quotient, -8\n"
    "  %is_small = icmp eq i32 %rounded, 0\n"
    "  %small_size = call i32 @llvm.smax.i32(i32 %quotient, i32 1)\n"
    "  %guided_size = select i1 %is_small, i32 %small_size, i32 %rounded\n"
    "  %clamped_size = call i32 @llvm.smin.i32(i32 %guided_size, i32 %remaining)\n"
    "  %is_serial = icmp eq i32 %worker_count, 0\n"
    "  %size = select i1 %is_serial, i32 %remaining, i32 %clamped_size\n"
    "  %end = add i32 %first, %size\n"
    "  store i32 %end, " NEXT_ITERATION "\n"
    "  call void @weft.unlock()\n"
    "  %low = zext i32 %first to i64\n"
    "  %wide_end = zext i32 %end to i64\n"
    "  %high = shl i64 %wide_end, 32\n"
    "  %pair = or i64 %high, %low\n"
    "  ret i64 %pair\n"
    "}\n";

/* WEFT_THREADS if it is a number from 1 to 1024; otherwise the cores that the process may use. */
static const char THREAD_COUNT[] =
    "define internal i32 @weft.get_thread_count() {\n"
    "  %end_address = alloca ptr\n"
    "  %mask = alloca [16 x i64]\n"
    "  %text = call ptr @getenv(ptr @weft.variable)\n"
    "  %is_unset = icmp eq ptr %text, null\n"
    "  br i1 %is_unset, label %get_affinity, label %parse\n"
    "parse:\n"
    "  %number = call i64 @strtol(ptr %text, ptr %end_address, i32 10)\n"
    "  %requested = trunc i64 %number to i32\n"
    "  %end = load ptr, ptr %end_address\n"
    "  %next_byte = load i8, ptr %end\n"
    "  %is_number = icmp eq i8 %next_byte, 0\n"
    "  %worker_count = sub i64 %number, 1\n"
    "  %is_in_range = icmp ult i64 %worker_count, 1024\n"
    "  %is_valid = and i1 %is_number, %is_in_range\n"
    "  br i1 %is_valid, label %done, label %get_affinity\n"
    "get_affinity:\n"
    "  %status = call i32 @sched_getaffinity(i32 0, i64 128, ptr %mask)\n"
    "  %has_mask = icmp eq i32 %status, 0\n"
    "  br i1 %has_mask, label %count_cores, label %done\n"
    "count_cores:\n"
    "  %cores = call i32 @__sched_cpucount(i64 128, ptr %mask) ; the expansion of CPU_COUNT\n"
    "  br label %done\n"
    "done:\n"
    "  %count = phi i32 [%requested, %parse], [1, %get_affinity], [%cores, %count_cores]\n"
    "  ret i32 %count\n"
    "}\n";

/* Workers run until the process exits. If one cannot be created, the pool uses those it has. */
static const char WORKERS[] =
    "define internal ptr @weft.run_worker(ptr %unused) {\n"
    "  br label %loop\n"
    "loop:\n"
    "  call void @weft.wait(" PENDING ")\n"
    "  %job = load ptr, " JOB "\n"
    "  call void %job()\n"
    "  call i32 @sem_post(" FINISHED ")\n"
    "  br label %loop\n"
    "}\n"
    "define internal void @weft.start_workers() {\n"
    "  %thread = alloca i64\n"
    "  store i32 1, ptr @weft.has_started\n"
    "  %requested = call i32 @weft.get_thread_count()\n"
    "  %is_parallel = icmp sgt i32 %requested, 1\n"
    "  br i1 %is_parallel, label %initialise, label %done\n"
    "initialise:\n"
    "  call i32 @sem_init(" MUTEX ", i32 0, i32 1)\n"
    "  call i32 @sem_init(" PENDING ", i32 0, i32 0)\n"
    "  call i32 @sem_init(" FINISHED ", i32 0, i32 0)\n"
    "  br label %test\n"
    "test:\n"
    "  %worker_count = phi i32 [0, %initialise], [%thread_count, %create]\n"
    "  store i32 %worker_count, " WORKER_COUNT "\n"
    "  %thread_count = add i32 %worker_count, 1\n"
    "  %needs_more = icmp slt i32 %thread_count, %requested\n"
    "  br i1 %needs_more, label %create, label %done\n"
    "create:\n"
    "  %error = call i32 @pthread_create(ptr %thread, ptr null, ptr @weft.run_worker, ptr null)\n"
    "  %has_failed = icmp ne i32 %error, 0\n"
    "  br i1 %has_failed, label %done, label %test\n"
    "done:\n"
    "  ret void\n"
    "}\n";

/* `join` cancels the pending calls, so a worker that is slow to wake delays nothing. The semaphore
 * functions set errno, which the serial loop would have preserved. */
static const char FORK_AND_JOIN[] =
    "define internal i32 @weft.fork(ptr %job) {\n"
    "  %errno_address = call ptr @__errno_location()\n"
    "  %errno = load i32, ptr %errno_address\n"
    "  %has_started = load i32, ptr @weft.has_started\n"
    "  %is_first = icmp eq i32 %has_started, 0\n"
    "  br i1 %is_first, label %start, label %ready\n"
    "start:\n"
    "  call void @weft.start_workers()\n"
    "  br label %ready\n"
    "ready:\n"
    "  store ptr %job, " JOB "\n"
    "  %worker_count = load i32, " WORKER_COUNT "\n"
    "  br label %test\n"
    "test:\n"
    "  %remaining = phi i32 [%worker_count, %ready], [%next, %post]\n"
    "  %is_done = icmp eq i32 %remaining, 0\n"
    "  br i1 %is_done, label %done, label %post\n"
    "post:\n"
    "  call i32 @sem_post(" PENDING ")\n"
    "  %next = sub i32 %remaining, 1\n"
    "  br label %test\n"
    "done:\n"
    "  ret i32 %errno\n"
    "}\n"
    "define internal void @weft.join(i32 %errno) {\n"
    "entry:\n"
    "  %worker_count = load i32, " WORKER_COUNT "\n"
    "  br label %test\n"
    "test:\n"
    "  %remaining = phi i32 [%worker_count, %entry], [%next, %cancel], [%next, %wait]\n"
    "  %is_done = icmp eq i32 %remaining, 0\n"
    "  br i1 %is_done, label %done, label %cancel\n"
    "cancel:\n"
    "  %next = sub i32 %remaining, 1\n"
    "  %status = call i32 @sem_trywait(" PENDING ")\n"
    "  %is_cancelled = icmp eq i32 %status, 0\n"
    "  br i1 %is_cancelled, label %test, label %wait\n"
    "wait:\n"
    "  call void @weft.wait(" FINISHED ")\n"
    "  br label %test\n"
    "done:\n"
    "  %errno_address = call ptr @__errno_location()\n"
    "  store i32 %errno, ptr %errno_address\n"
    "  ret void\n"
    "}\n";

/* clang-format on */

static Module *read_pool(Diagnostics *diagnostics) {
    Buffer text = {};
    buffer_format(&text, "%s%s%s%s%s%s", DECLARATIONS, WAIT, SCHEDULER, THREAD_COUNT, WORKERS,
                  FORK_AND_JOIN);
    Source source;
    source_from_text(&source, "<thread pool>", text.bytes, text.length);
    diagnostics->source = &source;
    Module *module = module_read_text(&source, diagnostics);
    diagnostics->source = nullptr;
    FOR_EACH_FUNCTION (function, module)
        if (!function_is_declaration(function)) function->attributes |= FUNCTION_THREAD_POOL;
    source_free(&source);
    buffer_free(&text);
    return module;
}

static Function *find_function(const Module *module, const char *name, unsigned attributes) {
    const Value *symbol = module_find_symbol(module, name);
    Function *function = symbol ? as_function(symbol) : nullptr;
    return function && (function->attributes & attributes) == attributes ? function : nullptr;
}

/* A local symbol with the name of a C library function is no conflict: the linker renames it. */
static bool has_symbol_conflict(const Module *module, const Module *pool_module) {
    FOR_EACH_FUNCTION (function, pool_module) {
        const Value *existing = module_find_symbol(module, function->value.name);
        if (!existing) continue;
        if (!function_is_declaration(function)) return true;
        if (linkage_is_local(symbol_get_linkage(existing))) continue;
        if (!as_function(existing) || !function_is_declaration(as_function(existing))) return true;
    }
    return module_find_symbol(module, "weft.pool") != nullptr;
}

void pool_set_semaphore_effects(Module *module, MemoryAttribute effects) {
    static const char *const NAMES[] = {"sem_post", "sem_trywait", "sem_wait"};
    for (int i = 0; i < COUNT_OF(NAMES); i++) {
        Function *function = find_function(module, NAMES[i], 0);
        if (function) function->memory_attribute = effects;
    }
    module_note_change(module);
}

bool pool_add(Module *module, Pool *pool) {
    Diagnostics diagnostics = diagnostics_create(stderr);
    Module *pool_module = read_pool(&diagnostics);
    bool is_linked =
        !has_symbol_conflict(module, pool_module) && module_link(module, pool_module, &diagnostics);
    module_free(pool_module);
    if (!is_linked) return false;
    pool_set_semaphore_effects(module, MEMORY_ACCESSES_ARGUMENTS);
    *pool = pool_find(module);
    return true;
}

Pool pool_find(const Module *module) {
    return (Pool){.state = module_find_symbol(module, "weft.pool"),
                  .begin_loop = find_function(module, "weft.begin_loop", FUNCTION_THREAD_POOL),
                  .next_chunk = find_function(module, "weft.next_chunk", FUNCTION_THREAD_POOL),
                  .lock = find_function(module, "weft.lock", FUNCTION_THREAD_POOL),
                  .unlock = find_function(module, "weft.unlock", FUNCTION_THREAD_POOL),
                  .fork = find_function(module, "weft.fork", FUNCTION_THREAD_POOL),
                  .join = find_function(module, "weft.join", FUNCTION_THREAD_POOL)};
}
