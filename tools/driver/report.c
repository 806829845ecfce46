/* An observer of the pass manager. The clock is read whenever a stage or pass ends, and the time
 * since the last reading is charged to it. */
#define _POSIX_C_SOURCE 200809L
#include "tools/driver/report.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "ir/text/printer.h"

static double read_elapsed_seconds(Report *report) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    double previous = report->last_reading;
    report->last_reading = (double)now.tv_sec + (double)now.tv_nsec / 1e9;
    return report->last_reading - previous;
}

Report report_start(Arena *arena, const Options *options) {
    Report report = {.arena = arena, .options = options};
    if (options->time_passes) read_elapsed_seconds(&report);
    return report;
}

static void record_time(Report *report, const char *name, bool changed) {
    if (!report->options->time_passes) return;
    int row = 0;
    while (row < report->timings.count && report->timings.items[row].name != name) row++;
    if (row == report->timings.count)
        array_push(report->arena, &report->timings, (Timing){.name = name});
    Timing *timing = &report->timings.items[row];
    timing->seconds += read_elapsed_seconds(report);
    timing->runs++;
    timing->changes += changed;
}

void report_stage(Report *report, const char *name) {
    record_time(report, name, true);
}

static void print_module(Report *report, const Pass *pass, Module *module) {
    Buffer text = {};
    module_print(&text, module);
    fprintf(stderr, "; ---- after %s ----\n%s\n", pass->name, buffer_text(&text));
    buffer_free(&text);
    read_elapsed_seconds(report); /* the next pass is not charged for this */
}

static void after_pass(void *data, const Pass *pass, Module *module, bool changed) {
    Report *report = data;
    record_time(report, pass->name, changed);
    FOR_EACH (requested, report->options->print_after) {
        if (requested != pass) continue;
        if (changed)
            print_module(report, pass, module);
        else
            fprintf(stderr, "; ---- %s changed nothing ----\n", pass->name);
        break;
    }
}

static void print_remark(void *data, const Remark *remark) {
    const Report *report = data;
    fprintf(stderr, "%s:%d: remark: %s [%s]\n", report->source_path, remark->line, remark->text,
            remark->pass->name);
}

PassObserver report_observer(Report *report, const Module *module) {
    report->source_path = module->source_path;
    return (PassObserver){.data = report,
                          .after_pass = after_pass,
                          .on_remark = report->options->remarks ? print_remark : nullptr};
}

static int compare_timings(const void *left, const void *right) {
    const Timing *a = left, *b = right;
    return (a->seconds < b->seconds) - (a->seconds > b->seconds);
}

void report_times(Report *report) {
    if (!report->timings.count) return;
    qsort(report->timings.items, (size_t)report->timings.count, sizeof(Timing), compare_timings);
    double total = 0;
    FOR_EACH (timing, report->timings) total += timing.seconds;
    fprintf(stderr, "%-24s %5s %8s %10s %6s\n", "stage or pass", "runs", "changed", "ms", "%");
    FOR_EACH (timing, report->timings)
        fprintf(stderr, "%-24s %5d %8d %10.3f %5.1f%%\n", timing.name, timing.runs, timing.changes,
                timing.seconds * 1e3, timing.seconds / total * 100);
    fprintf(stderr, "%-39s %10.3f\n", "total", total * 1e3);
}
