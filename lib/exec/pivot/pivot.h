/* Changes of shape between long and wide. */
#ifndef TV_EXEC_PIVOT_PIVOT_H
#define TV_EXEC_PIVOT_PIVOT_H

#include "exec/ops.h"

#define TV_WIDER_MAX_COLUMNS 10000

/* Each input row gives n_rows rows, with some columns of names and then some of values. */
struct tv_longer_request {
    size_t n_rows;
    size_t n_names;
    size_t n_values;
    const char *const *names; /* n_rows for each column of names */
    const size_t
        *sources; /* n_rows for each column of values: a column after the kept ones, or TV_NO_COLUMN */
};

/* The first n_kept columns stay, and the new ones have no names yet. Rows keep their origins. */
TV_MUST_CHECK tv_status tv_flow_longer(const struct tv_exec *exec, struct tv_flow **flow, size_t n_kept,
                                       const struct tv_longer_request *request, struct tv_error *err);

/* Gives a row for each part of a column's printed text. The separator is not empty. A null stays one row. */
TV_MUST_CHECK tv_status tv_flow_parts(const struct tv_exec *exec, struct tv_flow **flow, size_t column,
                                      const char *separator, struct tv_error *err);
/* Repeats each row as often as the column says, which then numbers the copies from 1. */
TV_MUST_CHECK tv_status tv_flow_repeat(const struct tv_exec *exec, struct tv_flow **flow, size_t column,
                                       struct tv_error *err);

/* The input has the ids, then the columns whose values make the new names, and last n_values columns of
 * values. */
struct tv_wider_request {
    size_t n_ids;
    const struct tv_function *aggregate; /* of each cell's rows; without it, a repeated cell is an error */
    const char *fill;                    /* for cells that no row has, read as an @argument is; or NULL */
    size_t n_values;                     /* with several, each name starts with that of its values */
    const char *prefix;                  /* of the names */
    const char *separator;               /* between their parts */
    bool sorts_names;
};

/* A row for each combination of ids: the ids, then a column for each name. Both are in first-seen order. */
TV_MUST_CHECK tv_status tv_flow_wider(const struct tv_exec *exec, struct tv_flow **flow,
                                      const struct tv_wider_request *request, struct tv_error *err);

/* The input has the columns of groups, then the other keys, and then the rest. */
struct tv_complete_request {
    size_t n_by;
    size_t n_keys;    /* with those of groups */
    const char *step; /* by which the last key runs from its least value to its greatest, or NULL */
};

/* For each group, each combination of its keys' values: with its rows, or else with nulls. Values come in
 * first-seen order, and a factor's as its levels do. */
TV_MUST_CHECK tv_status tv_flow_complete(const struct tv_exec *exec, struct tv_flow **flow,
                                         const struct tv_complete_request *request, struct tv_error *err);

#endif
