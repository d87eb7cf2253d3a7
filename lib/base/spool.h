/* Bytes kept for later: in memory up to a size, then in a file under TMPDIR that is unlinked from birth. */
#ifndef TV_BASE_SPOOL_H
#define TV_BASE_SPOOL_H

#include "base/context.h"

struct tv_spool;

/* Keeps up to memory_bytes in memory, as far as the memory manager grants them. NULL without memory. */
TV_MUST_CHECK struct tv_spool *tv_spool_new(const struct tv_context *context, size_t memory_bytes);
void tv_spool_free(struct tv_spool *spool); /* takes NULL */

/* Threads may append at once. `offset`, unless NULL, receives the place of these bytes. */
TV_MUST_CHECK tv_status tv_spool_append(struct tv_spool *spool, const void *bytes, size_t n_bytes,
                                        uint64_t *offset, struct tv_error *err);
/* Reads bytes whose append has returned. Threads may read at once. */
TV_MUST_CHECK tv_status tv_spool_read_at(struct tv_spool *spool, uint64_t offset, void *buffer,
                                         size_t n_bytes, struct tv_error *err);
uint64_t tv_spool_size(const struct tv_spool *spool);

#endif
