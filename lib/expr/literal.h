/* The values of literals and @arguments. tv_bound_beside in scalar.h gives them other types. */
#ifndef TV_EXPR_LITERAL_H
#define TV_EXPR_LITERAL_H

#include "expr/scalar.h"

/* `expr` is a leaf other than a column, or a minus before a number. */
TV_MUST_CHECK tv_status tv_bind_literal(struct tv_arena *arena, const struct tv_expr *expr,
                                        const struct tv_bound **out, struct tv_error *err);

struct tv_power_of_ten {
    int exponent;
    bool negative;
};

/* Whether this is a literal or an @argument such as 100, 0.01 or -10, without an exponent. */
bool tv_expr_power_of_ten(const struct tv_expr *expr, struct tv_power_of_ten *power);

#endif
