/* The aggregates and windows taken out of some expressions: each distinct call once, as a named column. */
#ifndef TV_EXEC_CALLS_H
#define TV_EXEC_CALLS_H

#include "exec/ops.h"

struct tv_calls {
    const struct tv_exec *exec;
    struct tv_lookup beside; /* columns whose names the calls avoid */
    struct tv_name_index names;
    size_t count;
    size_t capacity;
    struct tv_lifted {
        const struct tv_expr *call;
        const struct tv_expr *column; /* named as the call is written, for the sake of messages */
    } * at;
};

void tv_calls_release(struct tv_calls *calls);
#define TV_AUTO_CALLS __attribute__((cleanup(tv_calls_release)))

/* Gives the column that will stand for a call. */
TV_MUST_CHECK tv_status tv_calls_add(struct tv_calls *calls, const struct tv_expr *call,
                                     const struct tv_expr **column, struct tv_error *err);

/* What has to be computed for each row before a call can be: its arguments, without any desc() that the
 * function allows around one, or those of expr/frame.h. The list is the caller's to change. */
TV_MUST_CHECK tv_status tv_call_operands(struct tv_arena *arena, const struct tv_expr *call,
                                         struct tv_exprs *out, struct tv_error *err);

/* Binds a call whose operands are row-local, or else are replaced by `args`. */
TV_MUST_CHECK tv_status tv_lifted_bind(const struct tv_exec *exec, struct tv_lifted lifted,
                                       const struct tv_expr *const *args, const struct tv_lookup *columns,
                                       struct tv_group_call *out, struct tv_error *err);

/* Collects the expressions that many calls need, so that one step computes them all. */
struct tv_provider {
    const struct tv_exec *exec;
    struct tv_flow **flow; /* which must stay as it is until the provider is finished */
    struct {
        const struct tv_bound **at;
        size_t count;
    } computed;
    struct {
        size_t *at;
        size_t count;
    } ordered_cuts; /* columns for exec/cut_order.h */
};

/* Finds a column for each expression, at the end of the flow unless it merely names one. */
TV_MUST_CHECK tv_status tv_provider_add(struct tv_provider *provider, const struct tv_bound *const *bounds,
                                        size_t n_bounds, const size_t **columns, struct tv_error *err);
/* Adds the step. The provider can then be used again. */
TV_MUST_CHECK tv_status tv_provider_finish(struct tv_provider *provider, struct tv_error *err);
/* Both at once. */
TV_MUST_CHECK tv_status tv_flow_provide(const struct tv_exec *exec, struct tv_flow **flow,
                                        const struct tv_bound *const *bounds, size_t n_bounds,
                                        const size_t **columns, struct tv_error *err);
/* Keeps the first n_kept columns, and adds `columns` after them. These get `fields`, unless that is NULL. */
TV_MUST_CHECK tv_status tv_flow_keep_then(const struct tv_exec *exec, struct tv_flow **flow, size_t n_kept,
                                          struct tv_columns columns, const struct tv_field *fields,
                                          struct tv_error *err);
/* Adds a column at the end for each aggregate, with the result of the row's group. */
TV_MUST_CHECK tv_status tv_flow_spread(const struct tv_exec *exec, struct tv_flow **flow,
                                       const struct tv_group_request *request, struct tv_error *err);

#endif
