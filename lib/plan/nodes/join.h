/* What the files of the join node share. */
#ifndef TV_PLAN_NODES_JOIN_H
#define TV_PLAN_NODES_JOIN_H

#include "exec/join/clauses.h"
#include "plan/nodes.h"

static inline bool tv_join_gives_right_columns(const struct tv_join_spec *spec)
{
    return spec->kind != TV_JOIN_SEMI && spec->kind != TV_JOIN_ANTI;
}

static inline bool tv_join_keeps_all_right(const struct tv_join_spec *spec)
{
    return spec->kind == TV_JOIN_RIGHT || spec->kind == TV_JOIN_FULL;
}

/* As --direction takes them. */
extern const char *const tv_asof_direction_names[TV_ASOF_NEAREST + 1];

/* Tells apart the names that clash in a schema whose first n_left columns are the left ones. A left column
 * that stands for a pair of keys keeps its name. False without memory. */
TV_MUST_CHECK bool tv_join_add_suffixes(struct tv_arena *arena, const char *const suffixes[2],
                                        struct tv_schema *schema, size_t n_left, const bool *is_key);

/* Sets the request's residual and clauses. */
TV_MUST_CHECK tv_status tv_join_bind_residual(const struct tv_exec *exec, const struct tv_expr *condition,
                                              const struct tv_schema *const sides[2],
                                              struct tv_join_request *request, struct tv_error *err);

tv_status tv_join_bind(struct tv_plan *plan, struct tv_node *node, struct tv_error *err);
tv_status tv_join_build(const struct tv_node *node, const struct tv_build *build, struct tv_flow **out,
                        struct tv_error *err);

#endif
