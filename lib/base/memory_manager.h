/* Shares the memory limit among operators, readers and writers; nothing else looks at it. base/memory.h
 * counts what is allocated, and reservations add what is planned. An answer may change speed, but never a
 * result. */
#ifndef TV_BASE_MEMORY_MANAGER_H
#define TV_BASE_MEMORY_MANAGER_H

#include "base/context.h"

/* What the memory is for, which says how soon it has to give way. */
enum tv_memory_use {
    TV_MEMORY_WORK,       /* spilling it costs another pass: a sort's rows, a join's build side */
    TV_MEMORY_HASH_TABLE, /* the same, where the memory grows in many pieces */
    TV_MEMORY_CACHE,      /* bytes that are nearly as good on disk */
    TV_MEMORY_BUFFER,     /* collects small pieces into large ones */
    TV_MEMORY_QUEUE,      /* on its way from one step to the next */
    TV_MEMORY_WHOLE,      /* for work that cannot spill, or that starts when the rest has ended */
};

/* Whether a holder may keep the bytes that it has allocated, and allocate planned_bytes more. If not, it
 * should spill. One that holds little always may, since spilling it would free next to nothing. */
bool tv_memory_allows(const struct tv_context *context, enum tv_memory_use use, uint64_t held_bytes,
                      uint64_t planned_bytes);
/* For held_bytes, from a holder that does not know its size. */
#define TV_UNKNOWN_BYTES (UINT64_MAX / 2)

/* The size to choose now for something that is yet to be filled. Threads or partitions divide it. */
size_t tv_memory_grant(const struct tv_context *context, enum tv_memory_use use);

/* What a batch of so many columns should take at most, and its number of rows if each takes row_bytes. */
size_t tv_memory_batch_bytes(const struct tv_context *context, size_t n_columns);
size_t tv_memory_batch_rows(const struct tv_context *context, size_t n_columns, size_t row_bytes);

/* Memory that is promised and not yet allocated. A zeroed one is empty. One thread uses it at a time. */
struct tv_reservation {
    uint64_t planned_bytes;
};

/* As tv_memory_allows, but other holders cannot have the planned bytes until the next call or the release.
 * After a refusal the reservation is empty. */
TV_MUST_CHECK bool tv_reservation_resize(struct tv_reservation *reservation, const struct tv_context *context,
                                         enum tv_memory_use use, uint64_t held_bytes, uint64_t planned_bytes);
void tv_reservation_release(struct tv_reservation *reservation); /* may be called again */

/* The error for work that cannot go on within the limit; `work` is, say, "the sort". */
tv_status tv_fail_limit(const struct tv_context *context, const char *work, struct tv_error *err);

#endif
