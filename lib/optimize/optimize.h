/* One optimizer for verbs, tv-plan, SQL and the C API. Where a plan succeeds, its optimized form gives the
 * same table. It looks at bound nodes and their traits, and opens no file. */
#ifndef TV_OPTIMIZE_OPTIMIZE_H
#define TV_OPTIMIZE_OPTIMIZE_H

#include "plan/execute.h"

/* Does what plan->optimizing allows, and adds to plan->log. */
TV_MUST_CHECK tv_status tv_plan_optimize(struct tv_plan *plan, const struct tv_node *root,
                                         const struct tv_node **out, struct tv_error *err);
/* Binds, then optimizes. */
TV_MUST_CHECK tv_plan_preparer tv_plan_prepare;

#endif
