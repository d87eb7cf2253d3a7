/* What a plan needs of a table that another tool sends it. A demand is only a leave to send less: the whole
 * table always serves, since the plan still does all its own steps. */
#ifndef TV_PLAN_DEMAND_H
#define TV_PLAN_DEMAND_H

#include "plan/plan.h"

/* In this order: the rows that meet the conditions, and of those the first n_kept by `order`, in each group
 * of `keys`. All expressions are bound and row-local, and only the last condition of a demand without a limit
 * can fail. */
struct tv_row_demand {
    struct tv_exprs conditions;
    struct tv_count n_kept;
    struct tv_terms keys;
    struct tv_terms order;
};

/* A zeroed one asks for everything. */
struct tv_demand {
    const struct tv_schema *columns; /* some of the table's, in order; NULL for all */
    struct tv_row_demand rows;
    bool ignores_history; /* no one will see the row counts of the stages */
    bool ignores_origins;
    bool ignores_nullable;
    bool can_restart; /* so types may be guessed */
};

/* A demand as a message, about the columns of `table`. */
TV_MUST_CHECK tv_status tv_demand_print(struct tv_bytes *out, const struct tv_demand *demand,
                                        const struct tv_schema *table, struct tv_error *err);
/* Takes any bytes, and stops at the first word that it cannot use. Only memory can fail it. */
TV_MUST_CHECK tv_status tv_demand_parse(struct tv_plan *plan, const struct tv_bytes *message,
                                        const struct tv_schema *table, struct tv_demand *out,
                                        struct tv_error *err);

/* Puts steps on top of a bound plan that leave only what is demanded. Their stage is TV_DEMANDED. */
TV_MUST_CHECK tv_status tv_demand_apply(struct tv_plan *plan, const struct tv_demand *demand,
                                        const struct tv_node **root, struct tv_error *err);

#endif
