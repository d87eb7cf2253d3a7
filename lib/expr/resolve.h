/* What the literals of an expression mean among the columns of a table. */
#ifndef TV_EXPR_RESOLVE_H
#define TV_EXPR_RESOLVE_H

#include "column/schema.h"
#include "expr/ast.h"

/* A result may be a bare literal. In a key or a condition, one that spells a column is a slip. */
enum tv_expr_role { TV_AS_RESULT, TV_AS_KEY };

/* The columns that an expression can name: those of a table, and then any that its own list has made. */
struct tv_expr_names {
    const struct tv_name_index *input;
    const struct tv_name_index *made;
};

/* Replaces each word such as pi by the column of exactly that name, if there is one, and refuses the slips of
 * expr/slips.h. Both concern only literals that a user wrote. */
TV_MUST_CHECK tv_status tv_expr_resolve(struct tv_arena *arena, const struct tv_expr *expr,
                                        enum tv_expr_role role, struct tv_expr_names names,
                                        const struct tv_expr **out, struct tv_error *err);

/* Whether a resolved expression, also once printed, means the same among these columns. */
bool tv_expr_keeps_meaning(const struct tv_expr *expr, enum tv_expr_role role,
                           const struct tv_schema *schema);

#endif
