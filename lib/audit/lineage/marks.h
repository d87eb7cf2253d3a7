/* Rows under trace. Each table that makes new rows numbers them, and a row carries that id as its origin. */
#ifndef TV_AUDIT_LINEAGE_MARKS_H
#define TV_AUDIT_LINEAGE_MARKS_H

#include "exec/ops.h"

struct tv_numbered_table {
    uint64_t n_rows;
    uint64_t n_marks;        /* n_rows as it was when the marks were cleared */
    _Atomic uint64_t *marks; /* a bit for each row */
};

struct tv_marks {
    size_t n_tables;
    struct tv_numbered_table *tables;
};

/* Rows count from 1. An id of 0 is no row. */
uint64_t tv_row_id(size_t table, uint64_t row);
size_t tv_row_id_table(uint64_t id);

/* Unmarks every row, once all tables have been counted. */
TV_MUST_CHECK bool tv_marks_clear(struct tv_marks *marks);
void tv_marks_release(struct tv_marks *marks);

/* A row that its table lacks is never marked. */
void tv_mark(const struct tv_marks *marks, uint64_t id);
bool tv_is_marked(const struct tv_marks *marks, uint64_t id);
/* The first marked row in this range, or 0. */
uint64_t tv_next_marked(const struct tv_marks *marks, size_t table, uint64_t first_row, uint64_t last_row);

/* Gives the rows that pass the ids of this table as their origins, and counts them. */
TV_MUST_CHECK tv_status tv_flow_identify(const struct tv_exec *exec, struct tv_flow **flow,
                                         struct tv_marks *marks, size_t table, struct tv_error *err);

/* These look at an int column of ids. The first adds an int column of this name, with 1 for a marked row and
 * else 0; the last runs the flow. */
TV_MUST_CHECK tv_status tv_flow_add_marks(const struct tv_exec *exec, struct tv_flow **flow,
                                          const struct tv_marks *marks, size_t ids, const char *name,
                                          struct tv_error *err);
TV_MUST_CHECK tv_status tv_flow_keep_marked(const struct tv_exec *exec, struct tv_flow **flow,
                                            const struct tv_marks *marks, size_t ids, struct tv_error *err);
TV_MUST_CHECK tv_status tv_flow_mark_all(const struct tv_exec *exec, struct tv_flow *flow,
                                         const struct tv_marks *marks, size_t ids, struct tv_error *err);

#endif
