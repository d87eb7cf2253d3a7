/* Numbers the keys of a live flow, whose rows can be neither held back nor spilled. */
#ifndef TV_EXEC_LIVE_KEYS_H
#define TV_EXEC_LIVE_KEYS_H

#include "exec/flow.h"
#include "keys/key_table.h"

/* Set the first members, and leave the rest zero. */
struct tv_live_keys {
    const struct tv_exec *exec;
    const struct tv_schema *schema;
    struct tv_columns columns;
    size_t state_bytes; /* what the caller keeps for each key */

    struct tv_key_table *table;
    size_t held_bytes;
};

/* Gives each row of a batch without a selection its key's id, or fails at the memory limit. */
TV_MUST_CHECK tv_status tv_live_keys_insert(struct tv_live_keys *keys, struct tv_batch *batch, uint32_t *ids,
                                            struct tv_error *err);

#endif
