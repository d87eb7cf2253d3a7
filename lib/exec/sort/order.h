/* Batches in the order of some of their columns. */
#ifndef TV_EXEC_SORT_ORDER_H
#define TV_EXEC_SORT_ORDER_H

#include "column/records.h"
#include "exec/ops.h"
#include "keys/sort.h"

struct tv_sort_columns {
    size_t count;
    const struct tv_sort_column *at;
};

/* The keys of a batch whose key columns are flat, from tv_alloc; NULL without memory. */
TV_MUST_CHECK struct tv_sort_key *tv_batch_sort_keys(const struct tv_batch *batch,
                                                     struct tv_sort_columns keys);
/* Gives the rows of such a batch in sorted order, in a list from tv_alloc. A NULL context uses one thread. */
TV_MUST_CHECK tv_status tv_batch_order(const struct tv_context *context, const struct tv_batch *batch,
                                       struct tv_sort_columns keys, uint32_t **order, struct tv_error *err);
/* The same for records. */
TV_MUST_CHECK tv_status tv_records_order(const struct tv_context *context, const struct tv_records *records,
                                         struct tv_sort_columns keys, uint32_t **order, struct tv_error *err);

/* Drops rows that cannot be among the request's top ones. It may keep others, which vary between runs. */
TV_MUST_CHECK tv_status tv_flow_top_filter(const struct tv_exec *exec, struct tv_flow **flow,
                                           const struct tv_sort_request *request, struct tv_error *err);

#endif
