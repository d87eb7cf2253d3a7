/* What a stream remembers of the pipeline that made it. */
#ifndef TV_FORMAT_HISTORY_H
#define TV_FORMAT_HISTORY_H

#include "base/meter.h"

struct tv_stage_record {
    const char *command; /* as shell words: tv-filter 'x > 1' */
    bool counted;        /* false until the stage has ended, and for good if a later one stopped early */
    uint64_t counters[TV_N_ROW_COUNTERS];
};

/* Names and commands are known before the first batch, and counts after the last. */
struct tv_history {
    size_t n_inputs;
    const char **inputs; /* by the input number of an origin */
    size_t n_stages;
    struct tv_stage_record *stages;
};

#endif
