/* Finds the one right row of an as-of join. */
#ifndef TV_EXEC_JOIN_ASOF_H
#define TV_EXEC_JOIN_ASOF_H

#include "exec/join/sorted.h"
#include "exec/join/words.h"
#include "exec/ops.h"

/* What the index takes for each row. */
#define TV_ASOF_ROW_BYTES 48

/* The ordered pair of keys, and how they match. */
struct tv_asof_match {
    size_t left; /* columns */
    size_t right;
    enum tv_asof_direction direction;
    bool is_strict;
    bool has_limit;
    tv_u128 limit; /* in units of the keys, or the bits of a float */
};

/* Fills in all but the columns. Fails if a distance is needed, and keys like this one have none. */
TV_MUST_CHECK tv_status tv_asof_match_init(struct tv_asof_match *match, const struct tv_asof *options,
                                           const struct tv_field *key, struct tv_error *err);

/* Whether the search for a value ends after the right rows that equal it, and not before them. */
static inline bool tv_asof_passes_equals(const struct tv_asof_match *match)
{
    return (match->direction == TV_ASOF_FORWARD) == match->is_strict;
}

/* A zeroed one can be released. */
struct tv_asof_index {
    struct tv_vector *values; /* of the right key, flat */
    struct tv_word_scale scale;
    struct tv_sorted_rows sorted;
};

/* For an index whose `values` are set. It changes `ids`, which are those of the rows' equal keys. */
TV_MUST_CHECK tv_status tv_asof_index_init(struct tv_asof_index *index, const struct tv_context *context,
                                           uint32_t *ids, size_t n_keys, size_t n_rows, struct tv_error *err);
void tv_asof_index_release(struct tv_asof_index *index);

/* Replaces each left row's key id, which may be TV_NULL_ROW, by its right row or TV_NULL_ROW. */
TV_MUST_CHECK tv_status tv_asof_find(const struct tv_asof_index *index, const struct tv_asof_match *match,
                                     struct tv_batch *left, uint32_t *found, struct tv_error *err);

#endif
