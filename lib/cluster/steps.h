/* The nodes that only jobs have. */
#ifndef TV_CLUSTER_STEPS_H
#define TV_CLUSTER_STEPS_H

#include "plan/nodes.h"

/* The root of a job, which spares it the columns that no later round wants. Any that `names` lacks is wanted.
 */
struct tv_keep_spec {
    const struct tv_schema *names;
    const bool *wanted;
    struct tv_items keys; /* are needed too */
};
extern const struct tv_node_class tv_keep_node;

/* Merges inputs that a tv_sort_spec, its spec, has sorted. Ties go to the earlier input. */
extern const struct tv_node_class tv_merge_node;

#endif
