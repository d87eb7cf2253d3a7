/* Filling and reading a store (exec/ops.h) batch by batch. */
#ifndef TV_EXEC_STORE_H
#define TV_EXEC_STORE_H

#include "exec/ops.h"

enum tv_store_place { TV_IN_MEMORY_FIRST, TV_ON_DISK };

/* Unlike that of tv_flow_store, this store is the caller's to free. Returns NULL without memory. */
TV_MUST_CHECK struct tv_store *tv_store_new(const struct tv_exec *exec, const struct tv_schema *schema,
                                            enum tv_store_place place);
void tv_store_free(struct tv_store *store); /* takes NULL */
void tv_store_free_at(struct tv_store **store);
#define TV_AUTO_STORE __attribute__((cleanup(tv_store_free_at)))

/* Adds the selected rows, and may empty the batch. Threads may add at once; batches are kept in the order of
 * their positions, and else as they came. */
TV_MUST_CHECK tv_status tv_store_add(struct tv_store *store, struct tv_batch *batch, struct tv_error *err);

TV_MUST_CHECK tv_status tv_store_fill(struct tv_store *store, struct tv_flow *flow, struct tv_error *err);

size_t tv_store_batches(const struct tv_store *store);
/* About what the rows take when they are flat. */
uint64_t tv_store_bytes(const struct tv_store *store);
/* One batch, unpacked and without a selection. Each can be taken once, unless the store is TV_ON_DISK. */
TV_MUST_CHECK tv_status tv_store_take(struct tv_store *store, size_t index, struct tv_batch *out,
                                      struct tv_error *err);
/* Replaces `out` by the last batch whose position is not past this one, as tv_store_take gives it but with
 * its position. Threads may call this at once. */
TV_MUST_CHECK tv_status tv_store_find(struct tv_store *store, uint64_t position, struct tv_batch *out,
                                      struct tv_error *err);

#endif
