/* With server.c, one program in two modules. Neither may assume that it is the whole of it. */
int printf(const char *format, ...);

struct Report {
    long long first, second, third;
};

extern int served;
extern const char GREETING[];
void keep(int *pointer);
void poke(void);
void repeat(void (*action)(int), int times);
signed char narrow(signed char a, unsigned short b, _Bool c);
struct Report report(int seed);

int shared = 3; /* only the other module writes to it */
__attribute__((weak)) int setting = 1;
static int total;

__attribute__((weak)) int policy(void) {
    return 1;
}

static int helper(void) {
    return 10;
}

static void add(int amount) {
    total += amount;
}

/* Only the other module calls it, and with arrays that overlap. */
int exported(int *to, const int *from, int count) {
    for (int i = 0; i < count; i++) to[i] = from[i] * 2;
    return count;
}

int main(void) {
    int local = 5, seen = 0;
    keep(&local);
    for (int i = 0; i < 3; i++) {
        poke();
        seen += local + shared;
    }
    total = 100;
    repeat(add, 4);
    struct Report made = report(7);
    printf("%s %d %d %d %d\n", GREETING, seen, total, served, helper());
    printf("%d %d %d\n", policy(), setting, narrow(-100, 65000, 1));
    printf("%lld %lld %lld\n", made.first, made.second, made.third);
    return 0;
}
