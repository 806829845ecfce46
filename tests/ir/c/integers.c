/* Integers of every width and sign: arithmetic, conversions, and passing them to functions. */
int printf(const char *format, ...);

long long samples[] = {0,
                       1,
                       -1,
                       7,
                       -7,
                       127,
                       -128,
                       255,
                       32767,
                       -32768,
                       65535,
                       2147483647,
                       -2147483647 - 1,
                       4294967295,
                       0x123456789abcdef,
                       -0x7fffffffffffffff};
static unsigned long long digest;

static void mix(unsigned long long value) {
    digest = (digest ^ value) * 0x100000001b3 + (digest >> 29);
}

#define EXERCISE(name, Type)                                                                       \
    Type name##_blend(Type a, Type b) {                                                            \
        return (Type)((a * b + (a ^ b)) - (~a & b) + (a | 5));                                     \
    }                                                                                              \
    static void name(void) {                                                                       \
        for (int i = 0; i < 16; i++)                                                               \
            for (int j = 0; j < 16; j++) {                                                         \
                Type a = (Type)samples[i], b = (Type)samples[j];                                   \
                mix(name##_blend(a, b));                                                           \
                mix((a < b) + 2 * (a <= b) + 4 * (a == b) + 8 * (a > b) + 16 * (a >= b));          \
                if (b != 0 && b + 1 != 0) mix(a / b), mix(a % b);                                  \
                mix(a / 7), mix(a % 10), mix(a / 8), mix(a % 16);                                  \
                mix(a >> (j & 7)), mix((Type)((unsigned long long)a << j));                        \
                mix(a < b ? a : b), mix((signed char)a), mix((unsigned short)b), mix(!a);          \
            }                                                                                      \
        printf(#Type " %llx\n", digest);                                                           \
    }

EXERCISE(signed_8, signed char)
EXERCISE(unsigned_8, unsigned char)
EXERCISE(signed_16, short)
EXERCISE(unsigned_16, unsigned short)
EXERCISE(signed_32, int)
EXERCISE(unsigned_32, unsigned)
EXERCISE(signed_64, long long)
EXERCISE(unsigned_64, unsigned long long)

_Bool differ(_Bool a, _Bool b) {
    return a ^ b;
}

/* Counters that wrap, which a loop pass must not take for ones that do not. */
static void wrapping_loops(void) {
    int iterations = 0;
    for (unsigned char byte = 250; byte != 4; byte++) iterations++;
    for (unsigned count = 5; count < 100; count--) iterations += 100;
    for (short small = 32760; small > 0; small = (short)(small + 3)) iterations += 10000;
    for (long long wide = 1LL << 40; wide > 3; wide /= 1024) iterations += 1000000;
    printf("%d\n", iterations);
}

int main(void) {
    signed_8(), unsigned_8(), signed_16(), unsigned_16();
    signed_32(), unsigned_32(), signed_64(), unsigned_64();
    wrapping_loops();
    return differ(samples[3], samples[0]) + 2 * differ(samples[2], samples[1]);
}
