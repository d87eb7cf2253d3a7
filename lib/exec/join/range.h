/* An index of right rows for a residual's clauses. Rows with equal keys are sorted by the first inequality,
 * so those that pass it are a prefix. A tree of minima over the second finds those that pass both, in
 * logarithmic time for each. That serves points in intervals, overlaps and bands alike. */
#ifndef TV_EXEC_JOIN_RANGE_H
#define TV_EXEC_JOIN_RANGE_H

#include "exec/join/clauses.h"
#include "exec/join/sorted.h"
#include "exec/join/words.h"
#include "keys/key_table.h"

struct tv_range_index;

size_t tv_range_index_row_bytes(const struct tv_join_clauses *clauses);

/* rows->groups are the ids of the join's own keys, below n_keys. Free *out either way. */
TV_MUST_CHECK tv_status tv_range_index_new(const struct tv_context *context,
                                           const struct tv_join_clauses *clauses, struct tv_clause_rows *rows,
                                           size_t n_keys, struct tv_range_index **out, struct tv_error *err);
void tv_range_index_free(struct tv_range_index *index); /* takes NULL */

/* The candidates of one left batch: the right rows that the clauses do not rule out. A zeroed one can be
 * released. */
struct tv_range_search {
    const struct tv_range_index *index;
    bool is_exact; /* each candidate passes the residual */
    size_t n_rows;
    const uint32_t *groups;
    uint32_t *ends;
    uint64_t *words; /* n_rows for each inequality */

    /* The candidates of one row, as a sorted list or, if they are many, a bitmap. */
    size_t row;
    uint32_t *list;
    size_t n_listed;
    uint64_t *bitmap;
    bool is_dense;
    size_t next;
};

/* rows->groups are key ids, and have to outlast the search. */
TV_MUST_CHECK tv_status tv_range_search_init(struct tv_range_search *search,
                                             const struct tv_range_index *index, struct tv_clause_rows *rows,
                                             struct tv_error *err);
void tv_range_search_release(struct tv_range_search *search);

/* Both list up to `most` further candidates of a row, and return their number. */

/* In no order. `progress` is the row's own, and starts at 0. */
size_t tv_range_search_any(const struct tv_range_search *search, size_t row, uint32_t *progress, size_t most,
                           uint32_t *out);
/* In table order, for one row after another. */
size_t tv_range_search_in_order(struct tv_range_search *search, size_t row, size_t most, uint32_t *out);

#endif
