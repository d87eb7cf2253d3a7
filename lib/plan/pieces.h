/* Cutting a text into pieces, for tv-separate, and computing from the names of columns. */
#ifndef TV_PLAN_PIECES_H
#define TV_PLAN_PIECES_H

#include "expr/ast.h"
#include "plan/plan.h"

/* Exactly one of the first two is set. */
struct tv_splitting {
    const char *separator;
    const char *pattern; /* whose groups are the pieces */
    const char *too_few; /* as str_piece takes them, or NULL */
    const char *too_many;
};

/* The names in a list with commas. One may be empty. */
TV_MUST_CHECK tv_status tv_names_parse(struct tv_arena *arena, const char *list, struct tv_strings *out,
                                       struct tv_error *err);

/* The expression for one of `count` pieces of a text, from 0. */
TV_MUST_CHECK tv_status tv_piece_expr(struct tv_arena *arena, const struct tv_splitting *how,
                                      const struct tv_expr *text, size_t piece, size_t count,
                                      const struct tv_expr **out, struct tv_error *err);

/* The value of an expression over a column `name`, for the name of each of some columns: as text in the
 * plan's arena, or NULL for a null. */
TV_MUST_CHECK tv_status tv_names_compute(struct tv_plan *plan, const struct tv_expr *expr,
                                         const struct tv_schema *columns, const char ***out,
                                         struct tv_error *err);

#endif
