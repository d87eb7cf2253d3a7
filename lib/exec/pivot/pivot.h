/* Changes of shape between long and wide. */
#ifndef TV_EXEC_PIVOT_PIVOT_H
#define TV_EXEC_PIVOT_PIVOT_H

#include "exec/ops.h"

#define TV_WIDER_MAX_COLUMNS 10000

/* Gives a row for each of the columns after the first n_kept, of which there is at least one: the kept
 * columns, the column's name and its value. Rows keep their origins. */
TV_MUST_CHECK tv_status tv_flow_longer(const struct tv_exec *exec, struct tv_flow **flow, size_t n_kept,
                                       const char *names_to, const char *values_to, struct tv_error *err);

/* Gives a row for each part of a column's printed text. The separator is not empty. A null stays one row. */
TV_MUST_CHECK tv_status tv_flow_parts(const struct tv_exec *exec, struct tv_flow **flow, size_t column,
                                      const char *separator, struct tv_error *err);

/* The input has the ids, then the columns whose values make the new names, and last the values. */
struct tv_wider_request {
    size_t n_ids;
    const struct tv_function *aggregate; /* of each cell's rows; without it, a repeated cell is an error */
    const char *fill;                    /* for cells that no row has, read as an @argument is; or NULL */
};

/* A row for each combination of ids: the ids, then a column for each name. Both are in first-seen order. */
TV_MUST_CHECK tv_status tv_flow_wider(const struct tv_exec *exec, struct tv_flow **flow,
                                      const struct tv_wider_request *request, struct tv_error *err);

#endif
