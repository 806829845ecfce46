/* Puts the HTML view together. */
#pragma once

#include "tools/view/recorder.h"

/* One page that needs no other file: the markup, style and scripts that are installed beside the
 * command, and the recorded compile. `source` may be nullptr. */
void page_write(Arena *arena, Recorder *recorder, Source *source, Buffer *out);
