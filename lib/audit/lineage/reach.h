/* Which rows of its group a row's expressions read, as offsets from that row. */
#ifndef TV_AUDIT_LINEAGE_REACH_H
#define TV_AUDIT_LINEAGE_REACH_H

#include "base/bytes.h"
#include "column/schema.h"
#include "expr/ast.h"

#define TV_MAX_SPANS 16

/* A zeroed reach is the row alone, which every reach includes. */
struct tv_reach {
    size_t n_spans;
    struct tv_span {
        int64_t first;
        int64_t last;
    } spans[TV_MAX_SPANS];
};

/* Columns that the same list of expressions has made, and what each of them reads. */
struct tv_made_columns {
    const struct tv_schema *names;
    const struct tv_reach *reaches;
};

void tv_reach_add(struct tv_reach *reach, const struct tv_expr *expr, struct tv_made_columns made);

/* Appends a condition over a column `m` of 0 and 1. It holds for the rows that read a row with 1 or,
 * `backward`, that such a row reads. */
void tv_reach_print(struct tv_bytes *out, const struct tv_reach *reach, bool backward);

#endif
