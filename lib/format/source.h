/* Where batches come from. The driver calls a source from several threads, each with its own `local`. */
#ifndef TV_FORMAT_SOURCE_H
#define TV_FORMAT_SOURCE_H

#include "column/batch.h"

/* Takes batches onwards. The receiver may change or empty the batch; the sender releases it afterwards,
 * and passes on any status but TV_OK at once. */
struct tv_receiver {
    tv_status (*push)(struct tv_receiver *receiver, struct tv_batch *batch, struct tv_error *err);
};

struct tv_source;

struct tv_source_class {
    size_t local_size; /* zeroed for each thread */
    /* One thread at a time: describes the next piece in `local`, or leaves *found false. Keep it short. */
    tv_status (*next_piece)(struct tv_source *source, void *local, bool *found, struct tv_error *err);
    /* In parallel: pushes the piece's batches in order. At a bad row, push the rows before it, then fail. */
    tv_status (*decode)(struct tv_source *source, void *local, struct tv_receiver *next,
                        struct tv_error *err);
    void (*release_local)(void *local);        /* optional */
    void (*release)(struct tv_source *source); /* optional; a reader's source is released by its reader */
};

/* The first member of each kind of source. */
struct tv_source {
    const struct tv_source_class *class;
    bool is_live;  /* it may never end, and each row is wanted at once */
    bool is_large; /* known to be worth threads, so they start before the first batch */
};

/* Pushes all of a source's batches, on this thread. */
TV_MUST_CHECK tv_status tv_source_drain(struct tv_source *source, struct tv_receiver *next,
                                        struct tv_error *err);
/* Releases and frees a source's `local` that came from tv_alloc_zeroed. Takes a NULL local. */
void tv_source_free_local(const struct tv_source_class *class, void *local);

#endif
