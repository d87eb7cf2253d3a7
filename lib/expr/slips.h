/* Expressions that are valid, but surely not what was meant: a column's name written as a literal, or a date
 * written as a subtraction. */
#ifndef TV_EXPR_SLIPS_H
#define TV_EXPR_SLIPS_H

#include "expr/ast.h"

struct tv_slip_check {
    /* The name of the column that a number or text literal spells, or NULL. */
    const char *(*find_column)(const void *scope, const struct tv_expr *literal);
    const void *scope;
    char name_quote; /* for the hint */
};

/* Each looks at one place, and not at the calls within it. `traits` are the function's. */
TV_MUST_CHECK tv_status tv_check_scalar_call(const struct tv_slip_check *check, unsigned traits,
                                             const struct tv_expr *const *args, size_t n_args,
                                             struct tv_error *err);
/* A value that means nothing unless it varies: a key, or what an aggregate or a window works on. */
TV_MUST_CHECK tv_status tv_check_varying(const struct tv_slip_check *check, const struct tv_expr *value,
                                         struct tv_error *err);
/* The whole expression of a new column, which may well be a bare literal. */
TV_MUST_CHECK tv_status tv_check_result(const struct tv_slip_check *check, const struct tv_expr *value,
                                        struct tv_error *err);

/* The length of a date without quotes at the start of the text, such as 2025-01-31, or 0. */
size_t tv_bare_date_span(const char *text);
/* The error for such a date, which stands at `at` in `text`. */
tv_status tv_fail_bare_date(const char *text, const char *at, bool is_sql, struct tv_error *err);

#endif
