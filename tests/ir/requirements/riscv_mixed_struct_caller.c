#include <stdio.h>
#include <string.h>
struct P {
    float f;
    int i;
};
long widen(struct P);
__attribute__((noinline)) void show(long bits) {
    struct P p;
    memcpy(&p, &bits, sizeof p);
    printf("%ld\n", widen(p));
}
volatile long bits = 0xfffffffb3f800000;
int main(void) {
    show(bits);
}
