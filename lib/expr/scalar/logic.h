/* Three-valued logic. */
#ifndef TV_EXPR_SCALAR_LOGIC_H
#define TV_EXPR_SCALAR_LOGIC_H

#include "expr/scalar.h"

/* The values of a predicate, flat or constant. It fails for just the rows for which tv_scope_select would:
 * once a term of && is null the row cannot be selected, so it reaches no later term that can fail. */
TV_MUST_CHECK tv_evaluation tv_evaluate_condition;

#endif
