/* Several values as one. */
#ifndef TV_EXPR_SCALAR_TUPLE_H
#define TV_EXPR_SCALAR_TUPLE_H

#include "expr/scalar.h"

/* Gives bytes that are equal where all the values are equal as keys, and null where any is. It is a part of
 * `call`, which errors will show. */
TV_MUST_CHECK tv_status tv_bind_tuple(struct tv_arena *arena, const struct tv_expr *call,
                                      const struct tv_bound *const *args, size_t n_args,
                                      const struct tv_bound **out, struct tv_error *err);

#endif
