/* Watches a compile, and keeps what the HTML page shows: every function at every stage that changed
 * it. tools/view/page/model.js describes the data. */
#pragma once

#include "backend/observer.h"
#include "opt/pass_manager.h"
#include "support/source.h"

typedef struct Recorder Recorder;

/* Records the module as it is now, as the first stage. The recorder lives in `arena`. */
Recorder *recorder_start(Arena *arena, Module *module);

/* The observer also forwards every event to `next`. */
PassObserver recorder_pass_observer(Recorder *recorder, PassObserver next);
const BackendObserver *recorder_backend_observer(Recorder *recorder);

/* Writes everything as one JSON object. `source` may be nullptr. */
void recorder_write(Recorder *recorder, Source *source, Buffer *out);
