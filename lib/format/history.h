/* What a stream remembers of the pipeline that made it. */
#ifndef TV_FORMAT_HISTORY_H
#define TV_FORMAT_HISTORY_H

#include "base/bytes.h"
#include "base/meter.h"

struct tv_stage_record {
    const char *command; /* as shell words: tv-filter 'x > 1' */
    bool counted;        /* false until the stage has ended, and for good if a later one stopped early */
    bool trusts_reader;  /* it has sent its rows straight to this process, and may have left hidden ones in */
    uint64_t counters[TV_N_ROW_COUNTERS];
};

/* Names and commands are known before the first batch, and counts after the last. */
struct tv_history {
    size_t n_inputs;
    const char **inputs; /* by the input number of an origin */
    size_t n_stages;
    struct tv_stage_record *stages;
};

/* Whether it is sure that the stages have kept every row of their input. */
bool tv_history_only_copies(const struct tv_history *history);
/* Gives the history a copy of its stages, with dots in place of each value of --arg. */
TV_MUST_CHECK bool tv_history_hide_arguments(struct tv_arena *arena, struct tv_history *history);

#endif
