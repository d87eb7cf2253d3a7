/* Which levels of a table's factors some row has. Levels that were found in the data and that no row has any
 * more are traces of dropped rows. Stated levels always count as used. */
#ifndef TV_COLUMN_USED_LEVELS_H
#define TV_COLUMN_USED_LEVELS_H

#include "column/batch.h"

/* It lives in an arena. */
struct tv_used_levels {
    const struct tv_schema *schema;
    _Atomic uint32_t **codes; /* by column and level: first whether it is used, then its new code; or NULL */
};

bool tv_schema_has_found_levels(const struct tv_schema *schema);

TV_MUST_CHECK bool tv_used_levels_init(struct tv_used_levels *used, struct tv_arena *arena,
                                       const struct tv_schema *schema);
/* Marks the levels of the selected rows. The vectors are unpacked. Threads may call it at once. */
TV_MUST_CHECK bool tv_used_levels_mark(const struct tv_used_levels *used, const struct tv_batch *batch);
/* Once, after the last mark: the schema without the other levels; NULL without memory. */
TV_MUST_CHECK const struct tv_schema *tv_used_levels_schema(const struct tv_used_levels *used,
                                                            struct tv_arena *arena);
/* Then takes a batch that was marked, and has no selection, to that schema. */
TV_MUST_CHECK bool tv_used_levels_recode(const struct tv_used_levels *used, struct tv_batch *batch);

#endif
