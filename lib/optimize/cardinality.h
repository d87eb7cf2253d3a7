/* Guesses at how many rows a bound plan gives. They choose among plans with the same table, so they may be
 * far off. */
#ifndef TV_OPTIMIZE_CARDINALITY_H
#define TV_OPTIMIZE_CARDINALITY_H

#include "plan/node.h"

struct tv_cardinality {
    double n_rows;
    double share; /* of the rows that it would give without any filter */
};

struct tv_cardinality tv_node_cardinality(const struct tv_node *node);

#endif
