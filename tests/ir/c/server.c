/* The other half of client.c. */
struct Report {
    long long first, second, third;
};

extern int shared;
int exported(int *to, const int *from, int count);

int served, setting = 2;
const char GREETING[] = "hello";
static int *kept;
static int total = 1000;

static int helper(void) {
    return total++;
}

int policy(void) {
    return 2;
}

void keep(int *pointer) {
    kept = pointer;
}

void poke(void) {
    *kept *= 2;
    shared++;
    served += helper();
}

void repeat(void (*action)(int), int times) {
    while (times) action(times--);
}

signed char narrow(signed char a, unsigned short b, _Bool c) {
    return (signed char)(a / 3 + b / 500 + c + 60);
}

struct Report report(int seed) {
    int cells[20] = {seed};
    int count = exported(cells + 1, cells, 19);
    return (struct Report){cells[19], count, -seed};
}
