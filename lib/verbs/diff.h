/* The node of tv-diff. Its two inputs are the old table and the new, and its spec is the keys' struct
 * tv_items. */
#ifndef TV_VERBS_DIFF_H
#define TV_VERBS_DIFF_H

#include "plan/node.h"

extern const struct tv_node_class tv_diff_node;

#endif
