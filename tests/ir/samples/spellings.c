/* The source of clang14.ll and clang19.ll, which were made in this directory by
 *
 *     clang-14 --target=x86_64-linux-gnu  FLAGS spellings.c -o clang14.ll
 *     clang-19 --target=riscv64-linux-gnu FLAGS spellings.c -o clang19.ll
 *
 * with the FLAGS `-S -emit-llvm -g -fdebug-compilation-dir=.`. */
int printf(const char *format, ...);

struct Node {
    struct Node *next;
    short value;
};

static struct Node nodes[2] = {{&nodes[1], 7}, {0, -3}};

static float scale(signed char factor, float number) {
    return factor * number + 0.5f;
}

int main(void) {
    float (*function)(signed char, float) = scale;
    int sums[8] = {0};
    struct Node copy = nodes[0];
    for (struct Node *node = &copy; node; node = node->next) sums[1] += node->value;
    printf("%d %.1f\n", sums[1], function(-2, 1.5f));
    return sums[0];
}
