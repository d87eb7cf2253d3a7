/* What one step of a plan did: the source of stage records and of tv-plan --profile. */
#ifndef TV_BASE_METER_H
#define TV_BASE_METER_H

#include "base/compiler.h"

#include <stdatomic.h>

enum tv_counter {
    /* Facts about the rows. The stream stores them by number, so add new ones before the measures. */
    TV_ROWS_IN,
    TV_ROWS_OUT,
    TV_ROWS_NULL_PREDICATE,
    TV_ROWS_RIGHT,
    TV_ROWS_LEFT_UNMATCHED,
    TV_ROWS_RIGHT_UNMATCHED,
    TV_LARGEST_FAN_OUT,
    TV_ROWS_SKIPPED, /* by a reader, whose zone maps showed that a filter would drop them */
    TV_N_ROW_COUNTERS,

    /* Measures of the work, which vary with the settings. */
    TV_NANOSECONDS = TV_N_ROW_COUNTERS,
    TV_PEAK_BYTES,
    TV_BYTES_READ,
    TV_BATCHES_READ,
    TV_BATCHES_SKIPPED,
    TV_FILES_READ,
    TV_FILES_SKIPPED,
    TV_KEY_COLLISIONS,
    TV_KEY_OVERFLOWS,
    TV_KEY_LAYOUT_HASH,
    TV_BYTES_SPILLED,
    TV_PARTITIONS_SPILLED,
    TV_LARGEST_PARTITION_BYTES,
    TV_N_COUNTERS
};

#define TV_MAX_STRATEGIES 8

/* Any thread may update a meter; do so once per batch, not per row. A zeroed one is ready. */
struct tv_meter {
    _Atomic uint64_t counters[TV_N_COUNTERS];
    const char *_Atomic strategies[TV_MAX_STRATEGIES];
    atomic_bool cut_short; /* a later step wanted no more rows, so the row counts vary between runs */
};

/* All take a NULL meter. */
void tv_meter_add(struct tv_meter *meter, enum tv_counter counter, uint64_t amount);
void tv_meter_raise(struct tv_meter *meter, enum tv_counter counter, uint64_t at_least);
/* Records, once, a kernel or strategy that really ran. The name must outlive the meter. */
void tv_meter_strategy(struct tv_meter *meter, const char *name);

uint64_t tv_clock_nanoseconds(void);

#endif
