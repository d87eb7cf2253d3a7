/* A join's hash table, built from the right side, and the step that probes it with left rows. */
#ifndef TV_EXEC_JOIN_TABLE_H
#define TV_EXEC_JOIN_TABLE_H

#include "column/records.h"
#include "exec/join/asof.h"
#include "exec/join/range.h"
#include "keys/partition.h"

struct tv_residual {
    const struct tv_bound *predicate;      /* NULL if equal keys are enough */
    const struct tv_join_clauses *clauses; /* or NULL */
    size_t n_left;                         /* the columns that it was compiled against */
    size_t n_right;
    const bool *reads;
    size_t right_row_bytes; /* of the right columns that it reads */
    struct tv_deferred_error *deferred;
};

/* A request, with the pair of keys of an as-of join apart from those that must be equal. */
struct tv_join {
    const struct tv_exec *exec;
    const struct tv_schema *left;
    const struct tv_schema *right;
    struct tv_columns left_keys;
    struct tv_columns right_keys;
    const struct tv_asof_match *asof; /* or NULL */
    bool match_nulls;
    const bool *wanted_right;
    struct tv_residual residual;
};

struct tv_join_table {
    const struct tv_join *join;
    struct tv_records rows;
    size_t row_bytes;             /* on average, when flat */
    struct tv_batch dictionaries; /* of a small table: its wanted columns, so that results are mere codes */
    struct tv_batch residual_columns; /* those that the residual reads, flat */
    struct tv_key_table *keys;
    /* The rows of each key id, in table order. Zeroed if each key's id is its one row, or another index
     * serves. */
    struct tv_partitioning by_key;
    struct tv_asof_index by_time;
    struct tv_range_index *by_range; /* or NULL */
    atomic_uchar *matched; /* by key id, or with a residual by row; NULL unless the probe has to know */
};

/* What a table takes for each row, besides the row and a copy of its keys. */
size_t tv_join_index_row_bytes(const struct tv_join *join);

/* Takes over the rows. Release the table even if this fails. */
TV_MUST_CHECK tv_status tv_join_table_init(struct tv_join_table *table, const struct tv_join *join,
                                           struct tv_records *rows, struct tv_error *err);
void tv_join_table_release(struct tv_join_table *table); /* may be called again */
#define TV_AUTO_JOIN_TABLE __attribute__((cleanup(tv_join_table_release)))

/* Gives each left row its key's id or, in an as-of join, its right row; TV_NULL_ROW if there is none. */
TV_MUST_CHECK tv_status tv_join_table_find(const struct tv_join_table *table, struct tv_batch *left,
                                           uint32_t *found, struct tv_error *err);

/* Lists up to `most` of the right rows that may match a left row with this id, in table order and after the
 * first n_skipped. Returns their number. Not for a table that has `by_range`. */
static inline size_t tv_join_table_candidates(const struct tv_join_table *table, uint32_t id,
                                              size_t n_skipped, size_t most, uint32_t *rows)
{
    if (id == TV_NULL_ROW) return 0;
    const size_t n_all = table->by_key.starts ? tv_partition_size(&table->by_key, id) : 1;
    const uint32_t *const all = table->by_key.starts ? tv_partition_rows(&table->by_key, id) : &id;
    const size_t count = TV_MIN(most, n_all - n_skipped);
    memcpy(rows, all + n_skipped, count * sizeof *rows);
    return count;
}

static inline void tv_join_table_mark(const struct tv_join_table *table, uint32_t match)
{
    /* Reading first keeps threads from taking a cache line from each other. */
    if (table->matched && !atomic_load_explicit(&table->matched[match], memory_order_relaxed))
        atomic_store_explicit(&table->matched[match], 1, memory_order_relaxed);
}

/* How many pairs with rows of this batch make a batch. */
size_t tv_join_table_batch_pairs(const struct tv_join_table *table, const struct tv_batch *left);
/* Pushes these pairs of rows as one batch. `left` is unpacked; a right row may be TV_NULL_ROW. */
TV_MUST_CHECK tv_status tv_join_table_push_pairs(const struct tv_join_table *table,
                                                 const struct tv_batch *left, const uint32_t *left_rows,
                                                 const uint32_t *right_rows, size_t n_pairs,
                                                 struct tv_receiver *next, struct tv_error *err);

/* What a probe adds to the meter. */
enum tv_join_counts { TV_COUNT_NOTHING = 0, TV_COUNT_LEFT = 1, TV_COUNT_RIGHT = 2 };

struct tv_probe_request {
    enum tv_join_kind kind; /* never as-of: the table says how rows match */
    unsigned counts;
    bool last; /* release the table at the end */
    /* For a semi or anti join with clauses, when other tables may yet match a row: this is set in place of
     * an error. */
    atomic_bool *has_failed;
    const struct tv_schema *schema; /* of the result, if the caller has it */
};

TV_MUST_CHECK tv_status tv_flow_probe(struct tv_join_table *table, struct tv_flow **left,
                                      struct tv_probe_request request, struct tv_error *err);

static inline bool tv_join_only_filters(enum tv_join_kind kind)
{
    return kind == TV_JOIN_SEMI || kind == TV_JOIN_ANTI;
}

static inline bool tv_join_keeps_left(enum tv_join_kind kind)
{
    return kind == TV_JOIN_LEFT || kind == TV_JOIN_FULL;
}

static inline bool tv_join_keeps_right(enum tv_join_kind kind)
{
    return kind == TV_JOIN_RIGHT || kind == TV_JOIN_FULL;
}

/* The columns that such a join gives; NULL without memory. */
TV_MUST_CHECK const struct tv_schema *tv_join_schema(const struct tv_join *join, enum tv_join_kind kind);

#endif
