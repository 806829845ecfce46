/* Floats and doubles: rounding, conversions at the edges, and more arguments than registers. */
int printf(const char *format, ...);

double samples[] = {0.0, -0.0, 1.5, -2.75, 1e-40, 16777217.0, 0.1, 3e9, 1e19};
unsigned long long wide[] = {0, 1, 16777217, 0x8000008000000001, 0xffffffffffffffff, 0x80000000};

double many(float a, double b, int c, float d, double e, double f, float g, double h, double i,
            float j, double k, long long l, float m) {
    return a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g + 8 * h + 9 * i + j / k +
           (double)l * m;
}

static float horner(const float *terms, int count, float x) {
    float sum = 0;
    for (int i = 0; i < count; i++) sum = sum * x + terms[i];
    return sum;
}

int main(void) {
    double undefined = samples[0] / samples[0]; /* NOLINT(misc-redundant-expression) */
    for (int i = 0; i < 9; i++) {
        double x = samples[i];
        float y = (float)x;
        printf("%a %a %a %a", -x, x * x + 0.1, y / 3, x - y);
        if (x >= 0) printf(" %llu", (unsigned long long)x);
        if (x >= 0 && x < 4e9) printf(" %u %u", (unsigned)x, (unsigned)y);
        if (x < 100) printf(" %d %d %lld", (signed char)x, (short)y, (long long)x);
        printf(" %d%d%d\n", x < undefined, !(x >= undefined), x != undefined);
    }
    for (int i = 0; i < 6; i++)
        printf("%a %a %a %a %a\n", (float)wide[i], (double)wide[i], (float)(long long)wide[i],
               (double)(unsigned)wide[i], (float)(unsigned char)wide[i]);
    float terms[] = {0.3f, -1.7f, 2.9f, 0.001f};
    printf("%a\n", horner(terms, 4, 1.1f));
    printf("%.3f\n", many(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13));
    printf("%g %d %g %g %g %g %g %g %g %g %g %s\n", 1.0, 2, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0, 9.0, 10.0,
           11.0, "end");
    return 0;
}
