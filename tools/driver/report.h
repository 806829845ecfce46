/* What --print-after, --remarks and --time-passes write to standard error. */
#pragma once

#include "tools/driver/options.h"

typedef struct Timing {
    const char *name;
    double seconds;
    int runs, changes;
} Timing;

typedef struct Report {
    Arena *arena;
    const Options *options;
    const char *source_path;
    double last_reading; /* of the clock */
    ARRAY(Timing) timings;
} Report;

Report report_start(Arena *arena, const Options *options);

/* Reports on the passes that are about to run over `module`. */
PassObserver report_observer(Report *report, const Module *module);

/* Charges the time since the last stage or pass ended to the stage `name`. */
void report_stage(Report *report, const char *name);

void report_times(Report *report);
