/* What Parquet and Arrow have no place for, as their key-value metadata: a column's spelling, what its text
 * stands for, the scale of a time, and the levels of a factor. See tv-formats(7). */
#ifndef TV_FORMAT_COLUMNAR_TRAITS_H
#define TV_FORMAT_COLUMNAR_TRAITS_H

#include "base/bytes.h"
#include "format/columnar/stored.h"

struct tv_trait {
    const char *key;
    size_t n_key_bytes;
    const char *value;
    size_t n_value_bytes;
};

struct tv_traits {
    size_t count;
    struct tv_trait *at;
};

/* One entry, in the arena, for each column that needs one. */
TV_MUST_CHECK tv_status tv_traits_of(struct tv_arena *arena, const struct tv_schema *schema, bool with_levels,
                                     struct tv_traits *out, struct tv_error *err);
/* Applies an entry to the column that it names. One that is not ours, or does not suit, changes nothing. */
TV_MUST_CHECK tv_status tv_trait_apply(struct tv_arena *arena, const struct tv_trait *trait,
                                       struct tv_stored *columns, size_t n_columns, struct tv_error *err);

#endif
