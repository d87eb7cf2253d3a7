/* Batches in a spool. Threads may write and read at once. */
#ifndef TV_EXEC_SPILL_SPILL_H
#define TV_EXEC_SPILL_SPILL_H

#include "base/spool.h"
#include "exec/ops.h"

struct tv_extent {
    uint64_t offset;
    uint64_t n_bytes;
};

/* Writes the selected rows and their origins. */
TV_MUST_CHECK tv_status tv_spill_write(const struct tv_exec *exec, struct tv_spool *spool,
                                       const struct tv_schema *schema, struct tv_batch *batch,
                                       struct tv_extent *out, struct tv_error *err);
/* The vectors may be packed. */
TV_MUST_CHECK tv_status tv_spill_read(struct tv_spool *spool, const struct tv_schema *schema,
                                      struct tv_extent extent, struct tv_batch *out, struct tv_error *err);

#endif
