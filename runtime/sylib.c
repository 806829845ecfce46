/* libsysy, in portable C: the same file is built for every target. */
#define _POSIX_C_SOURCE 200809L

#include "sylib.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

/* NOLINTBEGIN(bugprone-unchecked-string-to-number-conversion): the contest specifies scanf */
int getint(void) {
    int value;
    return scanf("%d", &value) == 1 ? value : 0;
}

float getfloat(void) {
    float value;
    return scanf("%a", &value) == 1 ? value : 0;
}

/* NOLINTEND(bugprone-unchecked-string-to-number-conversion) */

int getch(void) {
    return getchar();
}

int getarray(int elements[]) {
    int count = getint();
    for (int i = 0; i < count; i++) elements[i] = getint();
    return count;
}

int getfarray(float elements[]) {
    int count = getint();
    for (int i = 0; i < count; i++) elements[i] = getfloat();
    return count;
}

void putint(int value) {
    printf("%d", value);
}

void putch(int byte) {
    putchar(byte);
}

void putfloat(float value) {
    printf("%a", value);
}

void putarray(int count, const int elements[]) {
    printf("%d:", count);
    for (int i = 0; i < count; i++) printf(" %d", elements[i]);
    putchar('\n');
}

void putfarray(int count, const float elements[]) {
    printf("%d:", count);
    for (int i = 0; i < count; i++) printf(" %a", elements[i]);
    putchar('\n');
}

void putf(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vprintf(format, arguments);
    va_end(arguments);
}

/* Timers. Finished regions are kept in a list until exit, so that no printing is ever timed. */

typedef struct Region {
    int start_line, stop_line;
    long long microseconds;
    struct Region *next;
} Region;

static Region *first_region;
static Region **regions_end = &first_region;
static int start_line;
static long long start_microseconds = -1; /* negative while no timer runs */

static long long get_microseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000LL + now.tv_nsec / 1000;
}

static void print_duration(long long microseconds) {
    long long seconds = microseconds / 1000000;
    fprintf(stderr, "%lldH-%lldM-%lldS-%lldus\n", seconds / 3600, seconds / 60 % 60, seconds % 60,
            microseconds % 1000000);
}

static void report_regions(void) {
    long long total = 0;
    fflush(stdout);
    for (const Region *region = first_region; region; region = region->next) {
        fprintf(stderr, "Timer@%04d-%04d: ", region->start_line, region->stop_line);
        print_duration(region->microseconds);
        total += region->microseconds;
    }
    fputs("TOTAL: ", stderr);
    print_duration(total);
}

void _sysy_starttime(int line) {
    start_line = line;
    start_microseconds = get_microseconds();
}

void _sysy_stoptime(int line) {
    if (start_microseconds < 0) return;
    long long elapsed = get_microseconds() - start_microseconds;
    start_microseconds = -1;

    Region *region = malloc(sizeof *region);
    if (!region) {
        fputs("libsysy: out of memory for timers\n", stderr);
        abort();
    }
    *region = (Region){.start_line = start_line, .stop_line = line, .microseconds = elapsed};
    if (!first_region) atexit(report_regions);
    *regions_end = region;
    regions_end = &region->next;
}
