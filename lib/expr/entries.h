/* An expression of one dictionary or factor column is computed once for each entry, and then looked up. */
#ifndef TV_EXPR_ENTRIES_H
#define TV_EXPR_ENTRIES_H

#include "expr/scalar.h"

/* A call's value for each entry of a column, and then for null if the column has any. It is valid until the
 * next tv_answers_find. */
struct tv_answers {
    struct tv_vector *values;     /* flat */
    struct tv_vector *dictionary; /* for text: the same values, with none null */
    struct tv_vector *column;
};

/* Leaves answers->values NULL where the call is better computed row by row, or fails for some entry. */
TV_MUST_CHECK tv_status tv_answers_find(const struct tv_bound *call, const struct tv_scope *scope,
                                        struct tv_answers *answers, struct tv_error *err);
/* A value for each row in scope, or NULL without memory. */
TV_MUST_CHECK struct tv_vector *tv_answers_expand(const struct tv_answers *answers,
                                                  const struct tv_scope *scope);
/* Lists the rows in scope whose answer is true, and returns their number. */
size_t tv_answers_select(const struct tv_answers *answers, const struct tv_scope *scope, uint32_t *kept);

#endif
