/* Brings the groups of a few threads together without a shared table. */
#ifndef TV_EXEC_GROUP_DISJOIN_H
#define TV_EXEC_GROUP_DISJOIN_H

#include "exec/group/groups.h"

/* With more tables, each group would be looked up too often, and partitions cost less. */
#define TV_MAX_DISJOINED_TABLES 4

/* Whether each thread's groups can stay in its own table to the end. */
static inline bool tv_grouping_can_disjoin(const struct tv_grouping *grouping)
{
    return grouping->keys.count > 0 && !grouping->holds_rows &&
           grouping->exec->context->settings.n_threads <= TV_MAX_DISJOINED_TABLES;
}

/* Merges each group of `from` whose key `into` has into that, and marks it as merged. `into` has no such
 * marks, and `from` takes no more rows or states. */
TV_MUST_CHECK tv_status tv_groups_disjoin(const struct tv_grouping *grouping, struct tv_groups *from,
                                          struct tv_groups *into, struct tv_error *err);

#endif
