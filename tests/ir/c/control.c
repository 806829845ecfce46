/* Switches, loops with several entries, and calls through pointers. */
int printf(const char *format, ...);
_Noreturn void exit(int status);
int absent(void) __attribute__((weak));

int limit = 23;

static int dense(int n) {
    switch (n) {
    case 0: return 5;
    case 1:
    case 2: n *= 7; /* falls through */
    case 3: n += 2; break;
    case 4: return -n;
    case 6: n = 100; break;
    default: n--;
    }
    return n;
}

static int scattered(long long n) {
    switch (n) {
    case -5000000000: return 1;
    case -1: return 2;
    case 1000: return 3;
    case 5000000000: return 4;
    default: return 0;
    }
}

/* Duff's device: a loop that can be entered at four labels. */
static int duff(int count) {
    int sum = 0, iterations = (count + 3) / 4;
    switch (count % 4) {
    case 0: do { sum = sum * 2 + 1;
        case 3: sum += 3;
        case 2: sum ^= 5;
        case 1: sum += iterations;
        } while (--iterations > 0);
        break;
    default: __builtin_unreachable();
    }
    return sum;
}

static int tangle(int n) {
    int a = 1, b = 2;
    if (n & 1) goto second;
first:
    a += b * limit;
    if (--n <= 0) return a;
second:
    b ^= a;
    if (--n > 0) goto first;
    return b;
}

static int twice(int n) {
    return 2 * n;
}

static int (*const STEPS[])(int) = {dense, duff, tangle, twice};

static int apply(int (*step)(int), int times, int n) {
    return times ? apply(step, times - 1, step(n)) : n;
}

static int next_ticket(void) {
    static int ticket = 40;
    return ticket++;
}

int main(void) {
    for (int i = 1; i < limit; i++) printf("%d %d\n", STEPS[i % 4](i), dense(i - 3));
    for (long long i = -1; i < 2; i++) printf("%d %d\n", scattered(i * 5000000000), scattered(i));
    int (*print)(const char *, ...) = printf;
    print("%d %.1f %d\n", apply(twice, 5, 3), 2.5, absent ? absent() : -1);
    while (next_ticket() < 45) continue;
    exit(next_ticket());
}
