/* The values of literals and @arguments. tv_bound_beside in scalar.h gives them other types. */
#ifndef TV_EXPR_LITERAL_H
#define TV_EXPR_LITERAL_H

#include "expr/scalar.h"

/* `expr` is a leaf other than a column, or a minus before a number. */
TV_MUST_CHECK tv_status tv_bind_literal(struct tv_arena *arena, const struct tv_expr *expr,
                                        const struct tv_bound **out, struct tv_error *err);

#endif
